import type { ChatService } from '../domain/channels/channel.ts';
import type { PlatformName } from '../domain/channels/registry.ts';
import { ConductorError } from '../domain/errors.ts';
import type { AppContext } from '../services/app-context.ts';
import { listPeople } from '../services/people/members.ts';
import { findOrCreateConversation } from '../store/conversations.ts';
import { insertMessage } from '../store/messages.ts';
import { ChatPlatforms } from './chat-platforms.ts';
import { loadSlackWebApi } from './slack/index.ts';

/** Gives the Slack and Telegram plugins access to their platforms. */
export function createChatService(context: AppContext): ChatService {
  const { db, config } = context;
  const platforms = new ChatPlatforms(context);
  return {
    getChannel: async (platform) => (await platforms.get(platform)) ?? throwMissingToken(platform),
    listAccounts: async (platform) =>
      (await listPeople(db, config.getSettings())).flatMap(({ id: personId, name, accounts }) =>
        accounts
          .filter(({ channel }) => channel === platform)
          .map(({ externalId }) => ({ personId, name, id: externalId })),
      ),
    async recordSentMessage(channel, { id: address, personId }, message) {
      const { id } = await findOrCreateConversation(db, { channel, address, audience: 'private', personId });
      await insertMessage(db, { ...message, conversationId: id, role: 'notice' });
    },
    callSlackApi: async (...request) =>
      ((await loadSlackWebApi(context)) ?? throwMissingToken('slack')).call(...request),
  };
}

function throwMissingToken(platform: PlatformName): never {
  throw new ConductorError('configuration', `There is no token for ${platform}.`, {
    hint: `Run \`conductor ${platform} setup\`.`,
  });
}
