import { homedir } from 'node:os';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import type { OAuthService } from '../../../domain/tools/oauth.ts';
import { getEnvSetting, toEnvVariableName } from '../../../infrastructure/config/environment.ts';
import { readGoogleClientFile } from '../../../services/oauth/google-client-file.ts';
import { findOAuthClient, type OAuthClient } from '../../../services/oauth/oauth-client.ts';
import { getOAuthEndpointUrl, OAUTH_PROVIDERS } from '../../../services/oauth/providers.ts';
import type { Cli } from '../cli.ts';
import { printToStdout } from '../output.ts';

export interface OAuthClientOptions {
  readonly file?: string;
  readonly clientId?: string;
}

const SETUP_INSTRUCTIONS: Readonly<Record<OAuthService, (redirectUrl: string) => string>> = {
  google:
    () => `1. At https://console.cloud.google.com, make a project and enable the Gmail, Calendar, Drive and Sheets APIs.
2. Set up its consent screen and publish the app. In Testing, a sign-in lasts only 7 days.
3. Create an OAuth client of type "Desktop app", and download its JSON file.`,
  spotify: (
    redirectUrl,
  ) => `1. At https://developer.spotify.com/dashboard, create an app for the Web API. This takes Premium.
2. Add the redirect URI ${redirectUrl}, and copy the client id.`,
  x: (
    redirectUrl,
  ) => `1. At https://console.x.com, create an app, and turn on OAuth 2.0 as a Native App that may read and write.
2. Add the callback URI ${redirectUrl}, and copy the client id.`,
};

/** Returns the OAuth client from the options, a previous sign-in or a prompt, in that order of precedence. */
export async function resolveOAuthClient(
  cli: Cli,
  account: OAuthService,
  { file, clientId }: OAuthClientOptions,
): Promise<OAuthClient> {
  const context = await cli.getContext();
  if (account === 'google' && clientId)
    throw new ConductorError('invalid', "Google's client also has a secret: give its file with -f.");
  const explicitClient = file ? readGoogleClientFile(file) : clientId ? { id: clientId.trim() } : undefined;
  const envClientId = getEnvSetting(cli.env, `${account}.clientId`);
  if (explicitClient && envClientId && explicitClient.id !== envClientId) {
    throw new ConductorError('invalid', `${toEnvVariableName(`${account}.clientId`)} names another client.`, {
      hint: 'Unset it first.',
    });
  }
  const client = explicitClient ?? (await findOAuthClient(context, account));
  if (client) return client;

  const instructions = SETUP_INSTRUCTIONS[account](
    getOAuthEndpointUrl(context.config, account, 'redirectUrl'),
  );
  const intro = `Conductor signs in to ${OAUTH_PROVIDERS[account].title} through an app of your own.\n${instructions}\n`;
  if (!cli.isInteractive) {
    throw new ConductorError(
      'configuration',
      `${intro}Then run \`conductor auth ${account} ${account === 'google' ? '-f FILE' : '--client-id ID'}\`.`,
    );
  }
  printToStdout(intro);
  return account === 'google'
    ? promptForClient('Where is the JSON file?', (input) => readGoogleClientFile(parseFilePath(input)))
    : promptForClient('Client id', parseClientId);
}

/** Prompts until `parseInput` accepts the input. */
async function promptForClient(
  message: string,
  parseInput: (input: string) => OAuthClient,
): Promise<OAuthClient> {
  const { isCancel, text } = await import('@clack/prompts');
  const answer = await text({
    message,
    validate(input = '') {
      try {
        return void parseInput(input.trim());
      } catch (error) {
        return toConductorError(error).messageWithHint;
      }
    },
  });
  if (isCancel(answer)) throw new ConductorError('failed', 'The sign-in was cancelled.');
  return parseInput(answer.trim());
}

function parseClientId(id: string): OAuthClient {
  if (/^\S+$/.test(id)) return { id };
  throw new ConductorError('invalid', 'Paste the client id alone.');
}

/** Expands `~` and removes the quotes or escapes that a terminal adds to a drag-and-dropped path. */
function parseFilePath(input: string): string {
  const unquoted = input.replace(/^(['"])(.*)\1$/, '$2').replace(/^~(?=[/\\])/, homedir);
  return process.platform === 'win32' ? unquoted : unquoted.replace(/\\(.)/g, '$1');
}
