import type { ChatPlatform } from '../../domain/channels/channel.ts';
import type { AppContext } from '../../services/app-context.ts';
import type { SlackWebApi } from './web-api.ts';

/**
 * Returns `undefined` if no bot token is set. Sending needs only that token; listening also needs the app
 * token.
 */
export async function createChatPlatform(context: AppContext): Promise<ChatPlatform | undefined> {
  const api = await loadSlackWebApi(context);
  if (!api) return undefined;
  return {
    ...(await import('./channel.ts')).createSlackChannel(api),
    listen: async (options) =>
      (await import('./socket-listener.ts')).runSocketListener(context, api, options),
  };
}

export async function loadSlackWebApi({ secrets, config }: AppContext): Promise<SlackWebApi | undefined> {
  const token = await secrets.get('slack.botToken');
  return token
    ? (await import('./web-api.ts')).createSlackWebApi(token, config.getSettings().slack.api_url)
    : undefined;
}
