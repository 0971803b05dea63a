import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { lockConversation } from '../../store/conversations.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import { appendToTranscript, insertMessage, listUnreadMessages } from '../../store/messages.ts';
import { finalizeDraft } from '../../store/outbox.ts';
import { lockOpenTurns, transitionTurn } from '../../store/turns.ts';
import { skipTurnCalls } from './end-turn.ts';

export type StopNotifier = Pick<WorkflowNotifier, 'signalStopTurn' | 'signalToolCall'>;

export interface StopResult {
  readonly conversationId: string;
  readonly turnIds: readonly string[];
  /** Calls that were waiting for approval. */
  readonly cancelledCallIds: readonly string[];
  /** The number of user messages discarded before any turn consumed them. */
  readonly discardedMessageCount: number;
}

/**
 * Stops the open turns of the conversations that `selectIds` returns, only those of `personId` if given. None
 * of their tools starts afterwards. `selectIds` runs in the same transaction, so it may make related changes.
 * The store is authoritative: without `notifier`, the workflows only take longer to end.
 */
export async function stopConversations(
  db: Db,
  notifier: StopNotifier | undefined,
  selectIds: (tx: Db) => Promise<readonly string[]>,
  personId?: string,
): Promise<StopResult[]> {
  const results: StopResult[] = [];
  await withTransaction(db, async (tx) => {
    for (const id of await selectIds(tx)) results.push(await stopTurns(tx, id, personId));
  });
  for (const { conversationId, turnIds, cancelledCallIds } of results) {
    for (const turnId of turnIds) await notifier?.signalStopTurn(conversationId, turnId);
    for (const callId of cancelledCallIds) await notifier?.signalToolCall(callId, 'approval');
  }
  return results;
}

/** `stopConversations` for one conversation. */
export async function stopConversation(
  db: Db,
  notifier: StopNotifier | undefined,
  conversationId: string,
  personId?: string,
): Promise<StopResult> {
  const [result] = await stopConversations(db, notifier, async () => [conversationId], personId);
  return result as StopResult;
}

async function stopTurns(tx: Db, conversationId: string, personId?: string): Promise<StopResult> {
  await lockConversation(tx, conversationId);
  const turns = await lockOpenTurns(tx, conversationId, personId);
  const cancelledCallIds: string[] = [];
  for (const { id, status } of turns) {
    if (status !== 'stopped')
      await transitionTurn(tx, id, [status], { status: 'stopped', finishedAt: Date.now() });
    const result = 'Not run: the person stopped the turn.';
    // In lifecycle order. Otherwise, on PostgreSQL, a call under evaluation escapes both updates.
    await skipTurnCalls(tx, id, 'proposed', result);
    for (const call of await skipTurnCalls(tx, id, 'waiting', result)) cancelledCallIds.push(call.id);
    await finalizeDraft(tx, id, { key: `stopped:${id}` });
  }

  const discardedMessages = (await listUnreadMessages(tx, conversationId)).filter(
    (message) => message.role === 'user' && (personId === undefined || message.personId === personId),
  );
  await appendToTranscript(tx, conversationId, discardedMessages, null);

  const keySuffix = turns[0]?.id ?? discardedMessages[0]?.id;
  if (keySuffix !== undefined) {
    const text = 'The person stopped the request above. Do not carry on with it unless asked.';
    await insertMessage(tx, { key: `stopped:${keySuffix}`, conversationId, role: 'notice', text });
  }
  const turnIds = turns.map(({ id }) => id);
  return { conversationId, turnIds, cancelledCallIds, discardedMessageCount: discardedMessages.length };
}
