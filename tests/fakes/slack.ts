import { type WebSocket, WebSocketServer } from 'ws';
import { type FailureOptions, type FakeResponse, startLoopbackServer } from './loopback.ts';

const BOT_TOKEN = 'xoxb-fake-bot-token';
const APP_TOKEN = 'xapp-fake-app-token';
const BOT_ID = 'U0BOT';
const OWNER_ID = 'U0ANN';
const USERS = [
  { id: OWNER_ID, name: 'ann', real_name: 'Ann Lee' },
  { id: 'U0BOB', name: 'bob', real_name: 'Bob Stone' },
  { id: 'U0BOBBY', name: 'bobby', real_name: 'Bob Marsh' },
  { id: 'U0GONE', name: 'gone', real_name: 'Gone Away', deleted: true },
];
const CHANNELS = [
  { id: 'C0GENERAL', name: 'general', is_member: true, num_members: 3, topic: { value: 'Everything' } },
  { id: 'C0OPS', name: 'ops', is_member: true, num_members: 2, topic: { value: '' } },
  { id: 'C0SALES', name: 'sales', is_member: false, num_members: 1, topic: { value: '' } },
];
/** Slack may return fewer items than `limit`, so a client must follow the cursor. */
const PAGE_SIZE = 2;

export interface SlackMessage {
  id: string;
  channel: string;
  thread?: string;
  /** The rendered text of the blocks. */
  text: string;
  buttons: string[];
  data: Record<string, string>;
  history: string[];
  previews: boolean;
  /** The message as the Web API returns it. */
  raw: any;
}

const createSuccess = (fields = {}): FakeResponse => ({ json: { ok: true, ...fields } });
export const createSlackError = (error: string): FakeResponse => ({ json: { ok: false, error } });
const toDirectChannelId = (id: string) => id.replace(/^U/, 'D');
const getInlineElements = (blocks: any[]) =>
  blocks.flatMap((block) =>
    block.type === 'rich_text' ? block.elements.flatMap((part: any) => part.elements) : [],
  );
const getButtons = (blocks: any[]) =>
  blocks.flatMap((block) => (block.type === 'actions' ? block.elements : []));

function createEventCallback(id: number, event: object) {
  return { type: 'event_callback', team_id: 'T0ACME', event_id: `Ev${id}`, event };
}

function validateMessage({ text = '', blocks = '[]' }): string | undefined {
  const parsedBlocks: any[] = JSON.parse(blocks);
  const buttons = getButtons(parsedBlocks);
  if (!text && parsedBlocks.length === 0) return 'no_text';
  if (text.length > 4000) return 'msg_too_long';
  const isValid =
    parsedBlocks.length <= 50 &&
    parsedBlocks.every(
      (block) => ['rich_text', 'actions'].includes(block.type) && block.elements.length > 0,
    ) &&
    getInlineElements(parsedBlocks).every(
      (part) => part.text && (part.type === 'text' || URL.canParse(part.url)),
    ) &&
    buttons.every((button) => button.text.text.length <= 75 && button.value.length <= 2000) &&
    new Set(buttons.map((button) => button.action_id)).size === buttons.length;
  return isValid ? undefined : 'invalid_blocks';
}

function createPageResponse(name: string, items: unknown[], { cursor = 0 }, size = PAGE_SIZE): FakeResponse {
  const next = Number(cursor) + size;
  const response_metadata = { next_cursor: next < items.length ? String(next) : '' };
  return createSuccess({ [name]: items.slice(Number(cursor), next), response_metadata });
}

/** Fakes the Web API and Socket Mode. An unacknowledged envelope is redelivered on the next connection. */
export async function startFakeSlack() {
  const storedMessages: any[] = [];
  const files = new Map<string, Buffer>();
  const blocked = new Set<string>();
  const unacknowledgedEnvelopes = new Map<string, any>();
  const queuedFailures: { method: string; reply: FakeResponse; options: FailureOptions }[] = [];
  let socket: WebSocket | undefined;
  let lastId = 0;

  const createTimestamp = () => `${Math.floor(Date.now() / 1000)}.${String(++lastId).padStart(6, '0')}`;

  function validateChannelAccess(channel: string): string | undefined {
    if (channel.startsWith('D')) return blocked.has(channel.replace('D', 'U')) ? 'user_disabled' : undefined;
    const channelInfo = CHANNELS.find(({ id }) => id === channel);
    if (!channelInfo) return 'channel_not_found';
    return channelInfo.is_member ? undefined : 'not_in_channel';
  }

  function listMessages(
    args: any,
    predicate: (message: any) => boolean,
    order: 'toReversed' | 'slice',
  ): FakeResponse {
    const error = validateChannelAccess(args.channel);
    if (error) return createSlackError(error);
    const matchingMessages = storedMessages
      .filter(
        (message) =>
          message.channel === args.channel &&
          predicate(message) &&
          Number(message.ts) > Number(args.oldest ?? 0),
      )
      .map(({ metadata, channel: _, ...message }) => ({
        ...message,
        ...(args.include_all_metadata === 'true' && { metadata }),
      }));
    return createPageResponse(
      'messages',
      matchingMessages[order](),
      args,
      Math.min(Number(args.limit ?? 100), 15),
    );
  }

  const methods: Record<string, (args: any) => FakeResponse> = {
    'auth.test': () =>
      createSuccess({ team_id: 'T0ACME', team: 'Acme', user_id: BOT_ID, user: 'conductor', bot_id: 'B0BOT' }),
    'apps.connections.open': () => createSuccess({ url: server.url.replace('http', 'ws') }),
    'assistant.threads.setStatus': (args) =>
      args.thread_ts ? createSuccess() : createSlackError('invalid_arguments'),
    'conversations.open': ({ users }) => createSuccess({ channel: { id: toDirectChannelId(users) } }),
    'conversations.list': (args) => createPageResponse('channels', CHANNELS, args),
    'conversations.history': (args) => listMessages(args, (message) => !message.thread_ts, 'toReversed'),
    'conversations.replies': (args) =>
      listMessages(args, (message) => [message.ts, message.thread_ts].includes(args.ts), 'slice'),
    'conversations.info': (args) => {
      const channel = CHANNELS.find(({ id }) => id === args.channel);
      return channel ? createSuccess({ channel }) : createSlackError('channel_not_found');
    },
    'users.list': (args) => createPageResponse('members', USERS, args),
    'users.info': (args) => {
      const user = USERS.find(({ id }) => id === args.user);
      return user ? createSuccess({ user }) : createSlackError('user_not_found');
    },
    'chat.postMessage': (args) => {
      const error = validateChannelAccess(args.channel) ?? validateMessage(args);
      if (error) return createSlackError(error);
      const [blocks, metadata] = [JSON.parse(args.blocks ?? '[]'), JSON.parse(args.metadata ?? 'null')];
      const { channel, thread_ts, text } = args;
      const previews = args.unfurl_links !== 'false' || args.unfurl_media !== 'false';
      const message = {
        type: 'message',
        user: BOT_ID,
        bot_id: 'B0BOT',
        ts: createTimestamp(),
        channel,
        thread_ts,
        text,
        blocks,
      };
      storedMessages.push({ ...message, metadata, previews, versions: [blocks] });
      // Slack sends the bot an event for its own messages.
      if (socket) sendEvent(message);
      return createSuccess({ channel, ts: message.ts });
    },
    'chat.update': (args) => {
      const message = storedMessages.find(({ channel, ts }) => channel === args.channel && ts === args.ts);
      const error = message ? validateMessage(args) : 'message_not_found';
      if (error) return createSlackError(error);
      Object.assign(message, { text: args.text, blocks: JSON.parse(args.blocks) }).versions.push(
        message.blocks,
      );
      if (socket)
        sendEvent({
          type: 'message',
          subtype: 'message_changed',
          channel: args.channel,
          ts: createTimestamp(),
          message,
        });
      return createSuccess({ channel: args.channel, ts: args.ts });
    },
    'chat.delete': (args) => {
      const index = storedMessages.findIndex(({ channel, ts }) => channel === args.channel && ts === args.ts);
      return index >= 0 && storedMessages.splice(index, 1)
        ? createSuccess()
        : createSlackError('message_not_found');
    },
  };

  const server = await startLoopbackServer(({ path, headers, body }) => {
    const name = path.replace('/api/', '');
    const token = name === 'apps.connections.open' ? APP_TOKEN : BOT_TOKEN;
    if (headers.authorization !== `Bearer ${token}`) return createSlackError('invalid_auth');
    const failure = queuedFailures.find(({ method }) => method === (files.has(path) ? 'download' : name));
    if (failure) queuedFailures.splice(queuedFailures.indexOf(failure), 1);
    if (failure && !failure.options.applyRequest) return failure.reply;
    if (files.has(path)) return { body: files.get(path) };
    const reply = methods[name]?.(body ?? {}) ?? createSlackError('unknown_method');
    return failure?.reply ?? reply;
  });

  const sockets = new WebSocketServer({ server: server.server }).on('connection', (connection) => {
    socket = connection;
    connection.on('error', () => {});
    connection.on('close', () => socket === connection && (socket = undefined));
    connection.on('message', (frame: Buffer) =>
      unacknowledgedEnvelopes.delete(JSON.parse(frame.toString()).envelope_id),
    );
    connection.send(JSON.stringify({ type: 'hello' }));
    for (const envelope of unacknowledgedEnvelopes.values())
      connection.send(JSON.stringify({ ...envelope, retry_attempt: 1 }));
  });

  function sendEnvelope(type: string, payload: object) {
    const envelope = { type, envelope_id: `envelope-${++lastId}`, payload, retry_attempt: 0 };
    unacknowledgedEnvelopes.set(envelope.envelope_id, envelope);
    socket?.send(JSON.stringify(envelope));
  }

  function sendEvent(content: object) {
    sendEnvelope('events_api', createEventCallback(++lastId, content));
  }

  /**
   * Sends a message from `user`; a direct message if `channel` is omitted. With `lost`, the message is stored
   * in the history but no event is sent, as after a long outage.
   */
  function sendMessage(
    user: string,
    text: string,
    { channel = toDirectChannelId(user), thread, lost, ...extraFields }: any = {},
  ) {
    const message = {
      type: 'message',
      user,
      channel,
      ts: createTimestamp(),
      thread_ts: thread,
      text,
      ...extraFields,
    };
    storedMessages.push(message);
    if (!lost) sendEvent(message);
    if (!lost && text.includes(`<@${BOT_ID}>`)) sendEvent({ ...message, type: 'app_mention' });
    return message;
  }

  const getVisibleText = (blocks: any[]) =>
    getInlineElements(blocks)
      .map((part) => part.text)
      .join('');

  return {
    ...server,
    owner: OWNER_ID,
    bot: BOT_ID,
    env: {
      SLACK_BOT_TOKEN: BOT_TOKEN,
      SLACK_APP_TOKEN: APP_TOKEN,
      SLACK_OWNER_ID: OWNER_ID,
      SLACK_API_URL: `${server.url}/api/`,
    },
    blocked,
    sendEvent,
    sendMessage,
    sendFile(
      user: string,
      name: string,
      mimetype: string,
      content: Buffer,
      caption = '',
      size = content.length,
    ) {
      const path = `/files/${++lastId}`;
      files.set(path, content);
      return sendMessage(user, caption, {
        subtype: 'file_share',
        files: [{ name, mimetype, size, url_private: server.url + path }],
      });
    },
    sendSlashCommand: (user_id: string, command: string, text: string) =>
      sendEnvelope('slash_commands', {
        command,
        text,
        user_id,
        channel_id: 'C0GENERAL',
        trigger_id: createTimestamp(),
      }),
    pressButton(id: string, message: SlackMessage, label: string) {
      const value = message.data[label];
      if (!value)
        throw new Error(`The message has no "${label}" button, only: ${message.buttons.join(', ')}`);
      const sourceFields = { channel: { id: message.channel }, message: message.raw };
      sendEnvelope('interactive', {
        type: 'block_actions',
        trigger_id: createTimestamp(),
        user: { id },
        ...sourceFields,
        actions: [{ value }],
      });
    },
    /** Returns a snapshot of the bot's messages to a user or in a channel. */
    getMessages: (userOrChannelId: string): SlackMessage[] =>
      structuredClone(
        storedMessages.filter(
          ({ user, channel }) => user === BOT_ID && channel === toDirectChannelId(userOrChannelId),
        ),
      ).map((raw) => ({
        id: raw.ts,
        channel: raw.channel,
        thread: raw.thread_ts,
        text: getVisibleText(raw.blocks),
        buttons: getButtons(raw.blocks).map((button) => button.text.text),
        data: Object.fromEntries(getButtons(raw.blocks).map((button) => [button.text.text, button.value])),
        history: raw.versions.map(getVisibleText),
        previews: raw.previews,
        raw,
      })),
    getRequestBodies: (method: string) =>
      server.requests.filter(({ path }) => path === `/api/${method}`).map(({ body }) => body),
    getUnacknowledgedCount: () => unacknowledgedEnvelopes.size,
    /**
     * Responds with `reply` to the next request to `method`. The method `download` matches a file download.
     */
    failNext(method: string, reply: FakeResponse, options: FailureOptions = {}) {
      queuedFailures.push({ method, reply, options });
    },
    terminateSocket: () => socket?.terminate(),
    requestReconnect: () => socket?.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' })),
    close(this: void) {
      for (const client of sockets.clients) client.terminate();
      server.close();
    },
  };
}
