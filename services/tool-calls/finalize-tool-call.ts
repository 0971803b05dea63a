import { isTerminalCallStatus, type ToolCall } from '../../domain/tool-calls/tool-call.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import { insertMessage } from '../../store/messages.ts';
import { getToolCall, updateToolCall } from '../../store/tool-calls.ts';
import { getTurn } from '../../store/turns.ts';
import { updateApprovalCards } from '../approvals/cards.ts';
import { finishTurn } from '../conversations/end-turn.ts';
import { eraseSecretArgs } from './erase-secret-args.ts';
import type { ToolExecutionContext } from './execute-tool-call.ts';

/** Publishes the terminal status of a call with its own workflow: to its approval cards, and to its turn. */
export async function finalizeToolCall(
  context: ToolExecutionContext,
  notifier: WorkflowNotifier,
  callId: string,
): Promise<void> {
  const { db, config } = context;
  const call = await getToolCall(db, callId);
  if (!isTerminalCallStatus(call.status)) return;
  const { id: turnId, conversationId } = await getTurn(db, call.turnId);
  const requiredApproval = call.verdict === 'ask';

  const cardConversationIds = await withTransaction(db, async (tx) => {
    if (conversationId) await reportCallToTurn(tx, call, conversationId);
    else await finalizeDirectCall(tx, call);
    return requiredApproval ? updateApprovalCards(tx, config.getSettings(), call) : [];
  });
  await eraseSecretArgs(db, await context.getCatalog(), await getTurn(db, turnId));
  if (conversationId && requiredApproval) await notifier.signalInbox(conversationId);
  await Promise.all(cardConversationIds.map((id) => notifier.signalOutbox(id)));
}

/** The outcome of a call that required approval reaches its turn as an unread message. */
async function reportCallToTurn(
  tx: Db,
  { id: callId, turnId, verdict }: ToolCall,
  conversationId: string,
): Promise<void> {
  await updateToolCall(tx, callId, { hasOwnWorkflow: false });
  if (verdict !== 'ask') return;
  await insertMessage(tx, {
    key: `outcome:${callId}`,
    conversationId,
    turnId,
    callId,
    role: 'outcome',
    text: '',
  });
}

/** Ends the turn of a completed direct call. */
export function finalizeDirectCall(db: Db, { id, turnId, status }: ToolCall): Promise<void> {
  return withTransaction(db, async (tx) => {
    await updateToolCall(tx, id, { hasOwnWorkflow: false });
    await finishTurn(tx, turnId, { status: status === 'done' ? 'done' : 'failed', text: '' });
  });
}
