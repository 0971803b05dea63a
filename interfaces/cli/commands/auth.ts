import { createInterface } from 'node:readline';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import type { OAuthService } from '../../../domain/tools/oauth.ts';
import { beginSignIn, type PendingSignIn } from '../../../services/oauth/begin-sign-in.ts';
import { GEMINI_SCOPES, OAUTH_PROVIDERS } from '../../../services/oauth/providers.ts';
import type { Cli } from '../cli.ts';
import { printToStderr, printToStdout } from '../output.ts';
import { type OAuthClientOptions, resolveOAuthClient } from '../terminal/oauth-client-prompt.ts';

const SIGN_IN_TIMEOUT_MS = 15 * 60_000;

interface SignInOptions extends OAuthClientOptions {
  readonly gemini?: boolean;
  readonly browser?: boolean;
}

/** Signs in to `account`, prompting for missing values. Returns the names of the plugins that it enabled. */
export async function signInToAccount(
  cli: Cli,
  account: OAuthService,
  options: SignInOptions = {},
): Promise<readonly string[]> {
  const { title, expiryHint, warning } = OAUTH_PROVIDERS[account];
  if (account !== 'google' && (options.file || options.gemini)) {
    throw new ConductorError('invalid', '--file and --gemini are for Google only.');
  }
  const client = await resolveOAuthClient(cli, account, options);
  const pending = await beginSignIn(
    await cli.getContext(),
    account,
    client,
    options.gemini ? GEMINI_SCOPES : [],
  );
  try {
    if (warning) printToStderr(warning);
    printToStdout(`Open this address to sign in to ${title}:\n\n${pending.url}\n`);
    printToStdout('A browser on another machine ends on a page that does not load. Paste its address here.');
    if (cli.isInteractive && options.browser !== false) {
      // If no browser opens, the user can open the printed URL.
      await (await import('open')).default(pending.url).catch(() => {});
    }
    const { enabledPlugins, deniedPlugins } = await pending.finish(
      await waitForAuthorizationResponse(pending),
    );
    printToStdout(
      `Signed in to ${title}.${enabledPlugins.length > 0 ? ` Turned on: ${enabledPlugins.join(', ')}.` : ''}`,
    );
    if (deniedPlugins.length > 0)
      printToStdout(`Access was not granted for ${deniedPlugins.join(', ')}. Sign in again to add it.`);
    printToStderr(expiryHint);
    return enabledPlugins;
  } finally {
    pending.close();
  }
}

/** Returns the query parameters of the browser redirect or of a pasted URL, whichever arrives first. */
async function waitForAuthorizationResponse(pending: PendingSignIn): Promise<URLSearchParams> {
  const readline = createInterface({ input: process.stdin, output: process.stdout, prompt: '' });
  let timer: NodeJS.Timeout | undefined;
  const pastedResponse = new Promise<URLSearchParams>((resolve, reject) => {
    timer = setTimeout(
      () => reject(new ConductorError('failed', 'Nobody signed in within 15 minutes.')),
      SIGN_IN_TIMEOUT_MS,
    );
    readline.on('SIGINT', () => reject(new ConductorError('failed', 'The sign-in was cancelled.')));
    readline.on('line', (line) => {
      try {
        if (line.trim()) resolve(pending.parseCallbackUrl(line));
      } catch (error) {
        printToStderr(toConductorError(error).messageWithHint);
      }
    });
  });
  try {
    return await Promise.race([pending.callbackParams, pastedResponse]);
  } finally {
    clearTimeout(timer);
    readline.close();
  }
}
