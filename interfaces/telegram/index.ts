import type { ChatPlatform } from '../../domain/channels/channel.ts';
import type { AppContext } from '../../services/app-context.ts';

/** Returns `undefined` if no bot token is set. */
export async function createChatPlatform(context: AppContext): Promise<ChatPlatform | undefined> {
  const token = await context.secrets.get('telegram.token');
  if (!token) return undefined;
  const [{ createTelegramBotApi }, { createTelegramChannel }, { pollUpdates }] = await Promise.all([
    import('./bot-api.ts'),
    import('./channel.ts'),
    import('./poll-updates.ts'),
  ]);
  const api = createTelegramBotApi(token, context.config.getSettings().telegram.api_url);
  return { ...createTelegramChannel(api), listen: (options) => pollUpdates(api, options) };
}
