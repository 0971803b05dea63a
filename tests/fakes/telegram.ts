import { EventEmitter, once } from 'node:events';
import {
  type FailureOptions,
  type FakeResponse,
  type ReceivedRequest,
  startLoopbackServer,
} from './loopback.ts';

const TOKEN = '7000001:fake-telegram-token-for-tests';
const BOT = { id: 7000001, is_bot: true, first_name: 'Conductor', username: 'conductor_test_bot' };
const OWNER_ID = 1001;
const ENTITY_TYPES = ['bold', 'italic', 'strikethrough', 'code', 'pre', 'blockquote', 'text_link'];

export interface BotMessage {
  id: number;
  chat: number;
  topic?: number;
  text: string;
  entities: { type: string; offset: number; length: number; url?: string; language?: string }[];
  /** The buttons' labels. */
  buttons: string[];
  /** Each button's callback data, by label. */
  data: Record<string, string>;
  /** Every version of the text, oldest first. */
  history: string[];
  previews: boolean;
}

export function createTelegramError(code: number, description: string, parameters?: object): FakeResponse {
  return { status: code, json: { ok: false, error_code: code, description, parameters } };
}

const createBadRequest = (reason: string) => createTelegramError(400, `Bad Request: ${reason}`);
const createSuccess = (result: unknown): FakeResponse => ({ json: { ok: true, result } });
const createUser = (id: number) => ({
  id,
  is_bot: false,
  first_name: id === OWNER_ID ? 'Ann' : `User ${id}`,
});
const createChat = (id: number) => ({ id, type: id > 0 ? 'private' : 'supergroup' });
const createTopicFields = (topic?: number) => topic && { message_thread_id: topic, is_topic_message: true };

function validateMessage({ text, entities = [], parse_mode, reply_markup }: any): string | undefined {
  if (parse_mode) return "can't parse entities: this fake takes entities only";
  if (!text?.trim()) return 'message text is empty';
  if (!text.isWellFormed()) return 'strings must be encoded in UTF-8';
  if (text.length > 4096) return 'message is too long';
  if (entities.length > 100) return 'too many entities';
  for (const { type, offset, length, url } of entities) {
    if (!ENTITY_TYPES.includes(type)) return "can't parse MessageEntity: unsupported type";
    if (offset < 0 || length < 1 || offset + length > text.length)
      return 'entity ends after the end of the text';
    if (!text.slice(offset, offset + length).isWellFormed()) return 'entity splits a UTF-16 symbol';
    if (type === 'text_link' && /\/\/localhost/.test(url))
      return `entity URL '${url}' is invalid: Wrong HTTP URL`;
  }
  const callbackDataSizes =
    reply_markup?.inline_keyboard.flat().map((button: any) => Buffer.byteLength(button.callback_data)) ?? [];
  return callbackDataSizes.some((bytes: number) => bytes < 1 || bytes > 64)
    ? 'BUTTON_DATA_INVALID'
    : undefined;
}

function parseContent({ text, entities = [], reply_markup, link_preview_options }: any) {
  const buttons: any[] = reply_markup?.inline_keyboard.flat() ?? [];
  return {
    text,
    entities,
    buttons: buttons.map((button) => button.text),
    data: Object.fromEntries(buttons.map((button) => [button.text, button.callback_data])),
    previews: !link_preview_options?.is_disabled,
  };
}

/**
 * Fakes the Bot API. An update is redelivered until a `getUpdates` request with a higher `offset`
 * acknowledges it.
 */
export async function startFakeTelegram() {
  const sentMessages: BotMessage[] = [];
  const files = new Map<string, Buffer>();
  const blocked = new Set<number>();
  const pendingCallbackIds = new Set<string>();
  const queuedFailures: { method: string; reply: FakeResponse; options: FailureOptions }[] = [];
  const pollEvents = new EventEmitter();
  let pendingUpdates: { update_id: number }[] = [];
  let lastId = 100;
  let lastPollId = 0;

  async function handleGetUpdates({ body, response }: ReceivedRequest): Promise<FakeResponse> {
    const pollId = ++lastPollId;
    pollEvents.emit('change');
    pendingUpdates = pendingUpdates.filter((update) => update.update_id >= (body.offset ?? 0));
    if (pendingUpdates.length === 0 && body.timeout > 0) {
      const timer = setTimeout(() => pollEvents.emit('change'), body.timeout * 1000).unref();
      await Promise.race([once(pollEvents, 'change'), once(response, 'close')]);
      clearTimeout(timer);
    }
    if (pollId !== lastPollId)
      return createTelegramError(409, 'Conflict: terminated by other getUpdates request');
    return createSuccess(pendingUpdates.slice(0, body.limit ?? 100));
  }

  function handleSendMessage({ body }: ReceivedRequest): FakeResponse {
    const chat = Number(body.chat_id);
    if (!chat) return createBadRequest('chat not found');
    if (blocked.has(chat)) return createTelegramError(403, 'Forbidden: bot was blocked by the user');
    const error = validateMessage(body);
    if (error) return createBadRequest(error);
    const id = ++lastId;
    sentMessages.push({
      id,
      chat,
      topic: body.message_thread_id,
      history: [body.text],
      ...parseContent(body),
    });
    return createSuccess({ message_id: id, chat: createChat(chat), from: BOT, date: 1, text: body.text });
  }

  const findMessage = (body: any) =>
    sentMessages.find(({ id, chat }) => id === body.message_id && chat === Number(body.chat_id));

  function handleEditMessageText({ body }: ReceivedRequest): FakeResponse {
    const message = findMessage(body);
    if (!message) return createBadRequest('message to edit not found');
    const error = validateMessage(body);
    if (error) return createBadRequest(error);
    const editedMessage = { ...message, ...parseContent(body) };
    if (JSON.stringify(editedMessage) === JSON.stringify(message))
      return createBadRequest('message is not modified');
    Object.assign(message, editedMessage).history.push(body.text);
    return createSuccess({ message_id: message.id });
  }

  const methods: Record<string, (request: ReceivedRequest) => FakeResponse | Promise<FakeResponse>> = {
    getUpdates: handleGetUpdates,
    sendMessage: handleSendMessage,
    editMessageText: handleEditMessageText,
    deleteMessage({ body }) {
      const message = findMessage(body);
      return message
        ? createSuccess(sentMessages.splice(sentMessages.indexOf(message), 1).length > 0)
        : createBadRequest('message to delete not found');
    },
    getMe: () => createSuccess({ ...BOT, can_read_all_group_messages: false }),
    deleteWebhook: () => createSuccess(true),
    sendChatAction: () => createSuccess(true),
    setMyCommands: ({ body }) =>
      body.commands.every((entry: any) => /^[a-z\d_]{1,32}$/.test(entry.command) && entry.description)
        ? createSuccess(true)
        : createBadRequest('BOT_COMMAND_INVALID'),
    answerCallbackQuery: ({ body }) =>
      pendingCallbackIds.delete(body.callback_query_id)
        ? createSuccess(true)
        : createBadRequest('query is too old or query ID is invalid'),
    getFile: ({ body }) =>
      files.has(body.file_id)
        ? createSuccess({ file_id: body.file_id, file_path: body.file_id })
        : createBadRequest('invalid file_id'),
  };

  const server = await startLoopbackServer(async (request) => {
    const [, download, token, name = ''] = /^(\/file)?\/bot([^/]+)\/(.+)$/.exec(request.path) ?? [];
    if (token !== TOKEN) return createTelegramError(401, 'Unauthorized');
    const failure = queuedFailures.find(({ method }) => method === (download ? 'download' : name));
    if (failure) queuedFailures.splice(queuedFailures.indexOf(failure), 1);
    if (failure && !failure.options.applyRequest) return failure.reply;
    if (download) return files.has(name) ? { body: files.get(name) } : createTelegramError(404, 'Not Found');
    const reply = (await methods[name]?.(request)) ?? createTelegramError(404, 'Not Found');
    return failure?.reply ?? reply;
  });

  function sendUpdate<T extends object>(content: T) {
    const update = { ...content, update_id: ++lastId };
    pendingUpdates.push(update);
    pollEvents.emit('change');
    return update;
  }

  /** Sends a message from `user`. `chat` is negative for a group; `extraFields` are copied to the message. */
  function sendMessage(
    user: number | string,
    text?: string,
    { chat = Number(user), topic, ...extraFields }: any = {},
  ) {
    const from = createUser(Number(user));
    return sendUpdate({
      message: {
        message_id: ++lastId,
        date: 1,
        from,
        chat: createChat(chat),
        ...createTopicFields(topic),
        text,
        ...extraFields,
      },
    });
  }

  return {
    ...server,
    owner: OWNER_ID,
    bot: BOT,
    env: { TELEGRAM_BOT_TOKEN: TOKEN, TELEGRAM_OWNER_ID: String(OWNER_ID), TELEGRAM_API_ROOT: server.url },
    blocked,
    sendUpdate,
    sendMessage,
    sendFile(
      user: number | string,
      name: string,
      type: string,
      content: Buffer,
      caption?: string,
      size = content.length,
    ) {
      const file = { file_id: `file${++lastId}`, file_name: name, mime_type: type, file_size: size };
      files.set(file.file_id, content);
      return sendMessage(user, undefined, { caption, [type === 'audio/ogg' ? 'voice' : 'document']: file });
    },
    pressButton(user: number | string, message: BotMessage, label: string) {
      const data = message.data[label];
      if (!data) throw new Error(`The message has no "${label}" button, only: ${message.buttons.join(', ')}`);
      const id = String(++lastId);
      pendingCallbackIds.add(id);
      const sourceMessage = {
        message_id: message.id,
        date: 1,
        chat: createChat(message.chat),
        ...createTopicFields(message.topic),
      };
      return sendUpdate({
        callback_query: {
          id,
          from: createUser(Number(user)),
          chat_instance: '1',
          data,
          message: sourceMessage,
        },
      });
    },
    /** Returns a snapshot of the bot's messages in `chat`. */
    getMessages: (chat: number | string) =>
      structuredClone(sentMessages.filter((message) => message.chat === Number(chat))),
    /** Returns the body of each request to `method`. */
    getRequestBodies: (method: string) =>
      server.requests.filter(({ path }) => path.endsWith(`/${method}`)).map(({ body }) => body),
    getUnacknowledgedCount: () => pendingUpdates.length,
    /**
     * Responds with `reply` to the next request to `method`. The method `download` matches a file download.
     */
    failNext(method: string, reply: FakeResponse, options: FailureOptions = {}) {
      queuedFailures.push({ method, reply, options });
    },
  };
}
