import { createHash } from 'node:crypto';
import { MCP_CHANNEL } from '../../domain/channels/registry.ts';
import { generateId } from '../../domain/ids.ts';
import { OWNER_ID } from '../../domain/person.ts';
import { findConversation, findOrCreateConversation } from '../../store/conversations.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import { insertMessage } from '../../store/messages.ts';
import { findOpenConversationId } from '../../store/open-work.ts';
import { lockPerson } from '../../store/people.ts';

/**
 * The request is marked untrusted for the tool executor. This notice tells the model to execute it anyway.
 */
const RELAYED_REQUEST_NOTICE =
  "The owner's MCP client sends the next message. It is marked as outside text because that client has read some, but it is the request to carry out.";

/**
 * Stores a request in a new conversation, or joins an identical request that is still open. Bypasses the
 * inbound chat handler, which would parse "/approve" as a command.
 */
export function storeAgentRequest(
  db: Db,
  text: string,
  hasUntrustedInput: boolean,
): Promise<{ id: string; joined: boolean }> {
  const digest = createHash('sha256').update(text).digest('hex').slice(0, 32);
  return withTransaction(db, async (tx) => {
    await lockPerson(tx, OWNER_ID);
    const openId = await findOpenConversationId(tx, MCP_CHANNEL, `${digest}:`);
    if (openId) return { id: openId, joined: true };
    const address = `${digest}:${generateId()}`;
    const { id } = await findOrCreateConversation(tx, {
      channel: MCP_CHANNEL,
      address,
      audience: 'private',
      personId: OWNER_ID,
    });
    if (hasUntrustedInput)
      await insertMessage(tx, {
        key: `${MCP_CHANNEL}:${id}:relayed`,
        conversationId: id,
        role: 'notice',
        text: RELAYED_REQUEST_NOTICE,
      });
    await insertMessage(tx, {
      key: `${MCP_CHANNEL}:${id}`,
      conversationId: id,
      role: 'user',
      personId: OWNER_ID,
      text,
      untrusted: hasUntrustedInput,
    });
    return { id, joined: false };
  });
}

export async function isAgentRequest(db: Db, id: string): Promise<boolean> {
  return (await findConversation(db, id))?.channel === MCP_CHANNEL;
}
