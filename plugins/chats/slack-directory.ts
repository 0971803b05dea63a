import { z } from 'zod';
import type { ChatService } from '../../domain/channels/channel.ts';
import { ConductorError } from '../../domain/errors.ts';
import {
  collectPages,
  type PageRange,
  type PaginatedResult,
  UNLIMITED_RANGE,
} from '../../domain/tools/pagination.ts';

const channelSchema = z.object({
  id: z.string(),
  name: z.string(),
  is_member: z.boolean().optional(),
  is_private: z.boolean().optional(),
  topic: z.object({ value: z.string() }).optional(),
});
const userSchema = z.object({
  id: z.string(),
  name: z.string(),
  real_name: z.string().optional(),
  deleted: z.boolean().optional(),
});
export const cursorSchema = z.object({ next_cursor: z.string().optional() }).optional();

type SlackChannel = z.infer<typeof channelSchema>;
type SlackUser = z.infer<typeof userSchema>;

/** Looks up the workspace's channels and users. */
export class SlackDirectory {
  readonly #chats: ChatService;
  readonly #signal: AbortSignal;

  constructor(chats: ChatService, signal: AbortSignal) {
    this.#chats = chats;
    this.#signal = signal;
  }

  listChannels(
    range: PageRange,
    predicate: (channel: SlackChannel) => boolean = () => true,
  ): Promise<PaginatedResult<SlackChannel>> {
    const responseSchema = z.object({
      channels: z.array(channelSchema),
      response_metadata: cursorSchema,
    });
    return collectPages(range, async (_, next) => {
      const args = {
        types: 'public_channel,private_channel',
        exclude_archived: true,
        limit: 500,
        cursor: next,
      };
      const page = await this.#chats.callSlackApi('conversations.list', args, responseSchema, this.#signal);
      return { items: page.channels.filter(predicate), nextCursor: page.response_metadata?.next_cursor };
    });
  }

  listUsers(range: PageRange, query = ''): Promise<PaginatedResult<SlackUser>> {
    const responseSchema = z.object({ members: z.array(userSchema), response_metadata: cursorSchema });
    const normalizedQuery = query.replace(/^@/, '').toLowerCase();
    const matchesQuery = ({ id, name, real_name = '', deleted }: SlackUser): boolean =>
      !deleted && `${id}\n${name}\n${real_name}`.toLowerCase().includes(normalizedQuery);
    return collectPages(range, async (_, next) => {
      const page = await this.#chats.callSlackApi(
        'users.list',
        { limit: 500, cursor: next },
        responseSchema,
        this.#signal,
      );
      return { items: page.members.filter(matchesQuery), nextCursor: page.response_metadata?.next_cursor };
    });
  }

  /** Never returns a direct conversation, which is a user's private chat with the assistant. */
  async findChannel(nameOrId: string): Promise<SlackChannel | undefined> {
    const name = nameOrId.replace(/^#/, '').toLowerCase();
    return (
      await this.listChannels({ limit: 1 }, (channel) => channel.id === nameOrId || channel.name === name)
    ).items[0];
  }

  /**
   * Finds a user by id, handle or full name. A partial match is rejected because it could be the wrong user.
   */
  async findUser(nameOrId: string): Promise<SlackUser> {
    const { items } = await this.listUsers(UNLIMITED_RANGE, nameOrId);
    const normalizedName = nameOrId.replace(/^@/, '').toLowerCase();
    const [exactMatch, ...otherMatches] = items.filter(({ id, name, real_name }) =>
      [id, name, real_name].some((identifier) => identifier?.toLowerCase() === normalizedName),
    );
    if (exactMatch && otherMatches.length === 0) return exactMatch;
    const suggestions = items.slice(0, 10).map(({ id, name, real_name }) => `${real_name ?? name} (${id})`);
    throw new ConductorError('not-found', `"${nameOrId}" is not exactly one channel or person in Slack.`, {
      hint:
        suggestions.length > 0
          ? `Use an id: ${suggestions.join(', ')}.`
          : 'Look with slack_channels or slack_users.',
    });
  }
}

export function createChannelNotFoundError(nameOrId: string): ConductorError {
  return new ConductorError('not-found', `Slack has no channel "${nameOrId}" that the app can see.`, {
    hint: 'slack_channels lists them.',
  });
}
