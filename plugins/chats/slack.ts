import { z } from 'zod';
import type { ChatService } from '../../domain/channels/channel.ts';
import { truncateText } from '../../domain/text/format.ts';
import { collectPages, type PageRange, pageRangeFields } from '../../domain/tools/pagination.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool, type ToolContext } from '../../domain/tools/tool.ts';
import {
  createSendHandlers,
  findSelfRecipient,
  type Recipient,
  type ResolvedMessage,
} from './send-message.ts';
import { createChannelNotFoundError, cursorSchema, SlackDirectory } from './slack-directory.ts';

const sendInputSchema = z.object({
  channel: z.string().trim().min(1).describe('"me", #channel, @person or an id'),
  text: z.string().min(1).max(20_000).describe('Markdown'),
  thread_ts: z
    .string()
    .regex(/^\d+\.\d+$/)
    .optional(),
});

const historySchema = z.object({
  messages: z.array(
    z.object({
      ts: z.string(),
      user: z.string().optional(),
      username: z.string().optional(),
      text: z.string().default(''),
      reply_count: z.number().optional(),
    }),
  ),
  response_metadata: cursorSchema,
});
const profileSchema = z.object({ user: z.object({ name: z.string(), real_name: z.string().optional() }) });

async function resolveRecipient(
  chats: ChatService,
  nameOrId: string,
  context: ToolContext,
): Promise<Recipient> {
  await chats.getChannel('slack');
  const accounts = await chats.listAccounts('slack');
  const selfRecipient = findSelfRecipient('slack', nameOrId, accounts, context);
  if (selfRecipient) return selfRecipient;
  const directory = new SlackDirectory(chats, context.signal);
  const channel = /^(@|[UW][A-Z\d]+$)/.test(nameOrId) ? undefined : await directory.findChannel(nameOrId);
  if (channel) return { to: `#${channel.name}`, address: channel.id };
  if (nameOrId.startsWith('#')) throw createChannelNotFoundError(nameOrId);
  const { id, name, real_name } = await directory.findUser(nameOrId);
  return (
    findSelfRecipient('slack', id, accounts, context) ?? {
      to: `${real_name ?? name} (@${name})`,
      address: id,
    }
  );
}

async function readChannel(
  chats: ChatService,
  nameOrId: string,
  range: PageRange,
  { signal }: ToolContext,
): Promise<object> {
  const channel = await new SlackDirectory(chats, signal).findChannel(nameOrId);
  if (!channel) throw createChannelNotFoundError(nameOrId);
  const { items, more } = await collectPages(range, async (limit, next) => {
    const page = await chats.callSlackApi(
      'conversations.history',
      { channel: channel.id, limit, cursor: next },
      historySchema,
      signal,
    );
    return { items: page.messages, nextCursor: page.response_metadata?.next_cursor };
  });
  const userNames = new Map<string | undefined, string>();
  await Promise.all(
    [...new Set(items.flatMap(({ user }) => user ?? []))].map(async (user) => {
      const profile = await chats
        .callSlackApi('users.info', { user }, profileSchema, signal)
        .catch(() => undefined);
      userNames.set(user, profile?.user.real_name ?? profile?.user.name ?? user);
    }),
  );
  const messages = items.map(({ ts, user, username, text, reply_count }) => ({
    ts,
    at: new Date(Number(ts) * 1000).toISOString(),
    from: userNames.get(user) ?? username,
    text: truncateText(text, 2000),
    replies: reply_count,
  }));
  return { channel: `#${channel.name}`, messages, more };
}

export function createSlackPlugin(chats: ChatService): Plugin {
  return {
    name: 'slack',
    description: 'Send and read Slack messages',
    hints:
      `slack, on slack, slack channel, workspace, dm, direct message, message the team, tell the team, post in,
      ping, thread, teammates, coworkers, what did I miss, catch me up, announce, standup, #general, canal, mensaje al equipo,
      message à l'équipe, kanal, nachricht ans team, mensagem para a equipe, слак, канал, 频道, 发消息, スラック, チャンネル`.split(
        /,\s+/,
      ),
    access: 'granted',
    enabledByDefault: false,
    isImplicitlyEnabled: (settings) => settings.slack.owner_id !== undefined,
    tools: [
      defineTool<z.infer<typeof sendInputSchema>, ResolvedMessage>({
        name: 'slack_send_message',
        description: 'Send a Slack message as the app. Not for answering in the present chat.',
        input: sendInputSchema,
        ...createSendHandlers('slack', chats),
        async prepare({ channel, text, thread_ts }, context) {
          const { to, address, own } = await resolveRecipient(chats, channel, context);
          if (!thread_ts) return { to, address, own, text };
          return { to: `${to}, in a thread`, address: `${address}:${thread_ts}`, own, text };
        },
      }),
      defineTool({
        name: 'slack_channels',
        description: 'List Slack channels. The app can read and post in those that it has joined.',
        input: z.object(pageRangeFields),
        effect: 'read',
        outside: true,
        async run(range, { signal }) {
          const { items, more } = await new SlackDirectory(chats, signal).listChannels(range);
          const channels = items.map(({ id, name, is_member, is_private, topic }) => ({
            id,
            name,
            joined: is_member,
            private: is_private,
            topic: topic?.value || undefined,
          }));
          return { channels, more };
        },
      }),
      defineTool({
        name: 'slack_read_channel',
        description: "Read a Slack channel's latest messages, newest first.",
        input: z.object({ channel: z.string().trim().min(1), ...pageRangeFields }),
        effect: 'read',
        outside: true,
        run: ({ channel, ...range }, context) => readChannel(chats, channel, range, context),
      }),
      defineTool({
        name: 'slack_users',
        description: 'Find people in the Slack workspace by name.',
        input: z.object({ query: z.string().trim().optional(), ...pageRangeFields }),
        effect: 'read',
        outside: true,
        async run({ query, ...range }, { signal }) {
          const { items, more } = await new SlackDirectory(chats, signal).listUsers(range, query);
          return {
            users: items.map(({ id, name, real_name }) => ({ id, handle: name, name: real_name })),
            more,
          };
        },
      }),
    ],
  };
}
