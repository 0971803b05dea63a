import { EventEmitter, once } from 'node:events';
import { type ReceivedRequest, startLoopbackServer } from '../../fakes/loopback.ts';

export interface Chat {
  user: number;
  topic?: number;
}

const BOT = { id: 7000001, is_bot: true, first_name: 'Bench', username: 'bench_bot' };
export const BOT_TOKEN = '7000001:fake-telegram-token-for-benchmarks';

/**
 * Starts a fake Bot API. Unlike the strict fake of the tests, it accepts any bot's requests and records none.
 */
export async function startBotApi(onText: (text: string) => void) {
  const updateEmitter = new EventEmitter().setMaxListeners(0);
  let pendingUpdates: { update_id: number }[] = [];
  let lastId = 100;

  async function getUpdates({ body = {}, response }: ReceivedRequest) {
    pendingUpdates = pendingUpdates.filter((update) => update.update_id >= (body.offset ?? 0));
    if (pendingUpdates.length === 0 && body.timeout > 0) {
      const controller = new AbortController();
      const timer = setTimeout(() => updateEmitter.emit('update'), body.timeout * 1000).unref();
      await Promise.race([once(updateEmitter, 'update', controller), once(response, 'close', controller)]);
      controller.abort();
      clearTimeout(timer);
    }
    return pendingUpdates.slice(0, body.limit ?? 100);
  }

  function handleBotMessage({ body }: ReceivedRequest) {
    onText(body.text);
    const chat = { id: Number(body.chat_id), type: 'private' };
    return { message_id: body.message_id ?? ++lastId, chat, from: BOT, date: 1, text: body.text };
  }

  const methods: Record<string, (request: ReceivedRequest) => unknown> = {
    getUpdates,
    getMe: () => BOT,
    getWebhookInfo: () => ({ url: '', pending_update_count: 0 }),
    sendMessage: handleBotMessage,
    editMessageText: handleBotMessage,
  };
  const server = await startLoopbackServer(async (request) => {
    server.requests.length = 0;
    const result = (await methods[request.path.split('/').at(-1)!]?.(request)) ?? true;
    return { json: { ok: true, result } };
  });

  function sendMessage({ user, topic }: Chat, text: string) {
    const message = {
      message_id: ++lastId,
      date: Math.floor(Date.now() / 1000),
      from: { id: user, is_bot: false, first_name: `User ${user}` },
      chat: { id: user, type: 'private' },
      ...(topic && { message_thread_id: topic, is_topic_message: true }),
      text,
    };
    const update = { update_id: ++lastId, message };
    pendingUpdates.push(update);
    updateEmitter.emit('update');
  }

  return { url: server.url, close: server.close, sendMessage };
}
