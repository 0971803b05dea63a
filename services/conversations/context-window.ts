import type { WindowUpdate } from '../../domain/conversations/conversation.ts';
import {
  advanceWindowStart,
  clearSummaries,
  getConversation,
  lockConversation,
  setActiveTools,
} from '../../store/conversations.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import { patchMessageMetadata } from '../../store/messages.ts';
import { findRunningTurn } from '../../store/turns.ts';

/** Empties the model's context window. Returns false if a turn is running, because it would lose its request. */
export function clearWindow(db: Db, conversationId: string): Promise<boolean> {
  return withTransaction(db, async (tx) => {
    await lockConversation(tx, conversationId);
    if (await findRunningTurn(tx, conversationId)) return false;
    const { lastSeq } = await getConversation(tx, conversationId);
    await advanceWindowStart(tx, conversationId, lastSeq + 1);
    await setActiveTools(tx, conversationId, []);
    await clearSummaries(tx, 'id', conversationId);
    return true;
  });
}

export async function applyWindowUpdate(
  tx: Db,
  conversationId: string,
  { patches, activeTools, startSeq }: WindowUpdate,
): Promise<void> {
  if (activeTools) await setActiveTools(tx, conversationId, activeTools);
  if (startSeq) await advanceWindowStart(tx, conversationId, startSeq);
  for (const patch of patches) await patchMessageMetadata(tx, conversationId, patch);
}
