import { setTimeout as sleep } from 'node:timers/promises';
import type { Update } from 'telegraf/types';
import type { InboundMessage, ListenerOptions } from '../../domain/channels/channel.ts';
import { runWithReconnect } from '../run-with-reconnect.ts';
import type { TelegramBotApi } from './bot-api.ts';
import { parseTelegramUpdate } from './parse-update.ts';

const POLL_TIMEOUT_SECONDS = 25;
/** Delay between polls while an update is unacknowledged, because every poll then returns immediately. */
const REPOLL_DELAY_MS = 750;

/**
 * Polling with a higher `offset` is Telegram's only acknowledgement, so `offset` advances past an update only
 * after it and all earlier updates are handled. Telegraf's polling loop advances it before handling.
 */
export function pollUpdates(api: TelegramBotApi, options: ListenerOptions): Promise<void> {
  const { signal, onMessage } = options;
  let offset: number | undefined;
  /** Handled updates that `offset` has not passed yet, which Telegram therefore redelivers. */
  const handledIds = new Set<number>();

  async function handleUpdate(update: Update, message: InboundMessage | undefined): Promise<void> {
    signal.throwIfAborted();
    if (message) await onMessage(message);
    handledIds.add(update.update_id);
    if (!('callback_query' in update)) return;
    // This only stops the button's spinner, and Telegram rejects it for an expired callback query.
    api.call('answerCallbackQuery', { callback_query_id: update.callback_query.id }, signal).catch(() => {});
  }

  return runWithReconnect(options, async (onHeartbeat) => {
    const bot = await api.call('getMe', {}, signal);
    const startedIds = new Set(handledIds);
    /** One queue per chat: its updates are handled in order, and chats do not block each other. */
    const queuesByAddress = new Map<string | undefined, Promise<void>>();
    try {
      // The first poll has a timeout of 0, so that health is reported immediately.
      for (let timeout = 0; ; timeout = POLL_TIMEOUT_SECONDS) {
        const allowed_updates = ['message', 'callback_query'] as const;
        const updates = await api.call('getUpdates', { offset, timeout, allowed_updates }, signal);
        // After a week without updates, IDs restart at a random value, possibly below an acknowledged offset.
        offset = undefined;
        for (const update of updates.filter(({ update_id }) => !startedIds.has(update_id))) {
          const message = parseTelegramUpdate(update, bot, api);
          const previous = queuesByAddress.get(message?.address) ?? Promise.resolve();
          startedIds.add(update.update_id);
          queuesByAddress.set(
            message?.address,
            previous.then(() => handleUpdate(update, message)),
          );
        }
        await Promise.race([
          Promise.all(queuesByAddress.values()),
          sleep(REPOLL_DELAY_MS, undefined, { ref: false }),
        ]);
        for (const { update_id } of updates) {
          if (!handledIds.delete(update_id)) break;
          startedIds.delete(update_id);
          offset = update_id + 1;
        }
        if (startedIds.size === 0) queuesByAddress.clear();
        onHeartbeat();
      }
    } finally {
      await Promise.allSettled(queuesByAddress.values());
    }
  });
}
