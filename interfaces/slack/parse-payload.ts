import { z } from 'zod';
import type { InboundFile, InboundMessage } from '../../domain/channels/channel.ts';
import { UNKNOWN_SENDER_KEY_PREFIX } from '../../domain/conversations/outbox-message.ts';
import { findConversationByAddress, hasConversationActivity } from '../../store/conversations.ts';
import type { Db } from '../../store/database.ts';
import { fetchSlackHistory } from './history.ts';
import type { SlackWebApi } from './web-api.ts';

/** The maximum number of earlier replies quoted with the first mention of the bot in a thread. */
const MAX_THREAD_CONTEXT_MESSAGES = 30;

const fileSchema = z.object({
  name: z.string().nullish(),
  mimetype: z.string().default(''),
  size: z.number().default(0),
  url_private: z.string().optional(),
  subtype: z.string().optional(),
});

const messageSchema = z.object({
  type: z.enum(['message', 'app_mention']),
  subtype: z.enum(['file_share', 'thread_broadcast']).optional(),
  bot_id: z.null().optional(),
  channel: z.string(),
  user: z.string(),
  ts: z.string(),
  thread_ts: z.string().optional(),
  text: z.string().default(''),
  files: z.array(fileSchema).default([]),
  attachments: z
    .array(z.object({ is_share: z.boolean().optional(), text: z.string().optional() }))
    .default([]),
});

const blockActionSchema = z.object({
  type: z.literal('block_actions'),
  trigger_id: z.string(),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  message: z.object({ thread_ts: z.string().optional() }),
  actions: z.tuple([z.object({ value: z.string() })]),
});

const slashCommandSchema = z.object({
  command: z.string(),
  text: z.string(),
  user_id: z.string(),
  trigger_id: z.string(),
});
const payloadSchema = z.union([z.object({ event: messageSchema }), blockActionSchema, slashCommandSchema]);
const userInfoSchema = z.object({ user: z.object({ name: z.string(), real_name: z.string().optional() }) });

export interface SlackWorkspace {
  readonly api: SlackWebApi;
  readonly db: Db;
  readonly teamId: string;
  readonly botId: string;
  readonly userNames: Map<string, string>;
  readonly signal: AbortSignal;
}

/** Returns `undefined` unless `payload` is a message from a person to the bot. */
export async function parseSlackPayload(
  payload: unknown,
  workspace: SlackWorkspace,
): Promise<InboundMessage | undefined> {
  const { data } = payloadSchema.safeParse(payload);
  if (!data) return undefined;
  if ('event' in data) return parseMessageEvent(data.event, workspace);
  const key = `${workspace.teamId}:${data.trigger_id}`;
  if ('actions' in data) {
    const conversationAddress = toConversationAddress(data.channel.id, data.user.id, data.message.thread_ts);
    return {
      ...conversationAddress,
      key,
      sender: await resolveSender(data.user.id, workspace),
      text: data.actions[0].value,
    };
  }
  // A slash command has no thread, so the reply goes to the person's direct messages.
  const text = data.command === '/conductor' ? data.text.trim() || '/help' : `${data.command} ${data.text}`;
  const sender = await resolveSender(data.user_id, workspace);
  return {
    channel: 'slack',
    address: sender.id,
    audience: 'private',
    key,
    sender,
    text: unescapeSlackText(text),
  };
}

async function parseMessageEvent(
  event: z.infer<typeof messageSchema>,
  workspace: SlackWorkspace,
): Promise<InboundMessage | undefined> {
  const { channel, user, ts, thread_ts } = event;
  const isDirectMessage = isDirectChannel(channel);
  const conversationAddress = toConversationAddress(
    channel,
    user,
    isDirectMessage ? thread_ts : (thread_ts ?? ts),
  );
  const textWithoutMention = event.text.replaceAll(
    new RegExp(`<@${workspace.botId}(\\|[^>]*)?>[:,]? ?`, 'g'),
    '',
  );
  const joined =
    thread_ts !== undefined && (await hasJoinedThread(workspace.db, conversationAddress.address));
  const isThreadFollowUp = !isDirectMessage && textWithoutMention === event.text;
  // A follow-up that starts by mentioning another user is not addressed to the bot.
  if (user === workspace.botId || (isThreadFollowUp && (!joined || textWithoutMention.startsWith('<@'))))
    return undefined;

  const sharedTexts = event.attachments.filter(({ is_share }) => is_share).map(({ text }) => text);
  const threadContext = thread_ts && !joined ? await fetchThreadContext(event, workspace) : [];
  const quote = unescapeSlackText([...threadContext, ...sharedTexts].join('\n')) || undefined;
  return {
    ...conversationAddress,
    // Keyed by `ts`, because a mention also arrives as a `message` event with a different event ID.
    key: `${workspace.teamId}:${channel}:${ts}`,
    sender: await resolveSender(user, workspace),
    text: unescapeSlackText(textWithoutMention),
    quote,
    files: event.files.map((file) => toInboundFile(file, workspace.api)),
    untrusted: quote !== undefined,
    isThreadFollowUp,
  };
}

function isDirectChannel(channel: string): boolean {
  return channel.startsWith('D');
}

function toConversationAddress(
  channel: string,
  user: string,
  thread?: string,
): Pick<InboundMessage, 'channel' | 'address' | 'audience'> {
  const root = isDirectChannel(channel) ? user : channel;
  const audience = isDirectChannel(channel) ? 'private' : 'group';
  return { channel: 'slack', address: thread ? `${root}:${thread}` : root, audience };
}

async function fetchThreadContext(
  event: z.infer<typeof messageSchema>,
  { api, signal }: SlackWorkspace,
): Promise<string[]> {
  const thread = await fetchSlackHistory(
    api,
    { channel: event.channel, thread: event.thread_ts },
    signal,
  ).catch(() => [{ ts: '0', text: '(The earlier messages of this thread could not be read.)' }]);
  const [rootMessage, ...replies] = thread
    .filter(({ ts }) => Number(ts) < Number(event.ts))
    .map(({ text }) => text);
  return rootMessage === undefined ? [] : [rootMessage, ...replies.slice(-MAX_THREAD_CONTEXT_MESSAGES)];
}

async function resolveSender(
  id: string,
  { api, userNames, signal }: SlackWorkspace,
): Promise<InboundMessage['sender']> {
  if (!userNames.has(id)) {
    const userInfo = await api
      .call('users.info', { user: id }, userInfoSchema, signal)
      .catch(() => undefined);
    if (userInfo) userNames.set(id, userInfo.user.real_name || userInfo.user.name);
  }
  return { id, name: userNames.get(id) ?? id };
}

function toInboundFile(
  { name, mimetype, size, url_private, subtype }: z.infer<typeof fileSchema>,
  api: SlackWebApi,
): InboundFile {
  const metadata = {
    name: name ?? 'file',
    mediaType: mimetype,
    size,
    isVoiceNote: subtype === 'slack_audio',
  };
  return url_private
    ? { ...metadata, download: (signal) => api.downloadFile(url_private, signal) }
    : metadata;
}

/** Reverses Slack's encoding of links, email addresses and mentions, and returns the text as typed. */
function unescapeSlackText(text: string): string {
  return text
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => {
      if (/^[@#!]/.test(target))
        return `${target[0] === '#' ? '#' : '@'}${(label || target).replace(/^[@#!]/, '')}`;
      if (!label) return target;
      return target.endsWith(label) ? label : `${label} (${target})`;
    })
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&')
    .trim();
}

/** Whether an authorized person has used the assistant at `address`. Replies to unknown senders do not count. */
async function hasJoinedThread(db: Db, address: string): Promise<boolean> {
  const conversation = await findConversationByAddress(db, 'slack', address);
  return (
    conversation !== undefined && hasConversationActivity(db, conversation.id, UNKNOWN_SENDER_KEY_PREFIX)
  );
}
