import { z } from 'zod';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import { SLACK_APP_MANIFEST, SLACK_BOT_SCOPES } from '../../slack/manifest.ts';
import { createSlackWebApi } from '../../slack/web-api.ts';
import type { Cli } from '../cli.ts';
import { printToStderr, printToStdout } from '../output.ts';
import { pairOwner, resolveChannelToken, startChannel } from './channels.ts';

const SETUP_INSTRUCTIONS = `1. At https://api.slack.com/apps choose Create New App, then From a manifest, and paste the manifest above.
2. Under Install App, install it. That gives the bot token (xoxb-…).
3. Under Basic Information, generate an app-level token (xapp-…) with the scope connections:write.`;

const authTestSchema = z.object({
  team: z.string(),
  user: z.string(),
  response_metadata: z.object({ scopes: z.array(z.string()).optional() }),
});

/** Prints the app manifest, validates and stores both tokens, starts the channel and pairs the owner. */
export async function setUpSlack(cli: Cli, options: { manifest?: boolean } = {}): Promise<void> {
  printToStdout(JSON.stringify(SLACK_APP_MANIFEST, null, 2));
  if (options.manifest) return;
  printToStderr(SETUP_INSTRUCTIONS);
  const { config, secrets } = await cli.getContext();

  async function validateToken<T>(
    token: string,
    prefix: string,
    method: string,
    responseSchema: z.ZodType<T>,
  ): Promise<T> {
    if (!token.startsWith(prefix))
      throw new ConductorError('invalid', `That token should begin with ${prefix}.`);
    try {
      return await createSlackWebApi(token, config.getSettings().slack.api_url).call(
        method,
        {},
        responseSchema,
        new AbortController().signal,
      );
    } catch (error) {
      const { code, message } = toConductorError(error);
      throw new ConductorError(code, `The ${prefix} token could not be used. ${message} Nothing was stored.`);
    }
  }

  const botToken = await resolveChannelToken(cli, 'slack.botToken', 'The bot token', 'SLACK_BOT_TOKEN');
  const bot = await validateToken(botToken, 'xoxb-', 'auth.test', authTestSchema);
  const missingScopes = SLACK_BOT_SCOPES.filter(
    (scope) => bot.response_metadata.scopes?.includes(scope) === false,
  );
  if (missingScopes.length > 0)
    printToStderr(`The app lacks ${missingScopes.join(', ')}. Give it the manifest above, and reinstall it.`);
  const appToken = await resolveChannelToken(cli, 'slack.appToken', 'The app-level token', 'SLACK_APP_TOKEN');
  await validateToken(appToken, 'xapp-', 'apps.connections.open', z.unknown());
  await secrets.set('slack.botToken', botToken);
  await secrets.set('slack.appToken', appToken);
  printToStdout(`The tokens are @${bot.user}'s, in ${bot.team}.`);
  await startChannel(cli, 'slack');
  await pairOwner(cli, 'slack', (code) => `Send @${bot.user} this direct message: pair ${code}`);
}
