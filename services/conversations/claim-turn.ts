import type { Turn } from '../../domain/conversations/turn.ts';
import { generateId } from '../../domain/ids.ts';
import type { TurnClaim } from '../../domain/workflow-contract.ts';
import { getConversation, lockConversation } from '../../store/conversations.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import { appendToTranscript, listUnreadMessages, type UnreadMessage } from '../../store/messages.ts';
import { createTurn, findRunningTurn, getTurn, transitionTurn } from '../../store/turns.ts';

/** A turn consumes its caller's messages, the outcomes of its own calls, and notices. */
function belongsToTurn(turn: Pick<Turn, 'id' | 'personId'>, message: UnreadMessage): boolean {
  if (message.role === 'user') return message.personId === turn.personId;
  return message.role !== 'outcome' || message.turnId === turn.id;
}

/**
 * Returns the running turn if there is one; otherwise starts or resumes the turn for the oldest unread
 * message.
 */
export function claimNextTurn(db: Db, conversationId: string): Promise<TurnClaim> {
  return withTransaction(db, async (tx) => {
    await lockConversation(tx, conversationId);
    const running = await findRunningTurn(tx, conversationId);
    if (running) return { turn: { turnId: running.id, round: running.round }, hasMore: true };

    const unread = await listUnreadMessages(tx, conversationId);
    const first = unread.find((message) => message.role !== 'notice');
    if (!first) return { hasMore: false };
    const turn = first.turnId
      ? await resumeTurn(tx, first.turnId)
      : await startChatTurn(tx, conversationId, first);
    if (turn.status === 'stopped') {
      await appendToTranscript(tx, conversationId, [first], turn.id);
      return { hasMore: true };
    }
    const consumed = unread.filter((message) => belongsToTurn(turn, message));
    await appendToTranscript(tx, conversationId, consumed, turn.id);
    return { turn: { turnId: turn.id, round: turn.round }, hasMore: consumed.length < unread.length };
  });
}

type ClaimedTurn = Pick<Turn, 'id' | 'personId' | 'round' | 'status'>;

async function startChatTurn(
  tx: Db,
  conversationId: string,
  { personId }: UnreadMessage,
): Promise<ClaimedTurn> {
  const { channel, audience } = await getConversation(tx, conversationId);
  const turn = { id: generateId(), personId: personId ?? '' };
  await createTurn(tx, { ...turn, kind: 'chat', channel, audience, conversationId, replyTo: conversationId });
  return { ...turn, round: 1, status: 'running' };
}

/** Resumes the turn that an approval outcome belongs to, unless it was stopped. */
async function resumeTurn(tx: Db, turnId: string): Promise<ClaimedTurn> {
  const resumed = await transitionTurn(tx, turnId, ['paused', 'done', 'halted', 'failed'], {
    status: 'running',
    finishedAt: null,
  });
  return resumed ?? getTurn(tx, turnId);
}

/** Appends to `turn` the messages that arrived for it since the last round. */
export async function appendPendingMessages(db: Db, conversationId: string, turn: Turn): Promise<void> {
  const pending = (await listUnreadMessages(db, conversationId)).filter((message) =>
    belongsToTurn(turn, message),
  );
  if (pending.length === 0) return;
  await withTransaction(db, async (tx) => {
    await lockConversation(tx, conversationId);
    // Another attempt may have ended the turn, in which case the appended messages would get no reply.
    if ((await getTurn(tx, turn.id)).status === 'running')
      await appendToTranscript(tx, conversationId, pending, turn.id);
  });
}
