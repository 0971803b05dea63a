import { MCP_CHANNEL, TERMINAL_CHANNEL } from '../../domain/channels/registry.ts';
import { isBackgroundTurn, type Turn } from '../../domain/conversations/turn.ts';
import { OWNER_ID } from '../../domain/person.ts';
import { escapeMarkdown } from '../../domain/text/format.ts';
import type { ToolCall } from '../../domain/tool-calls/tool-call.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { withTransaction } from '../../store/database.ts';
import { enqueueOutboxMessage } from '../../store/outbox.ts';
import { getToolCall, updateToolCall } from '../../store/tool-calls.ts';
import { getTurn } from '../../store/turns.ts';
import type { AppContext } from '../app-context.ts';
import { getTerminalConversation } from '../conversations/delivery-targets.ts';
import { listPrivateConversations } from '../people/people.ts';
import { loadApprovalCard } from './cards.ts';

const DAY_MS = 24 * 60 * 60_000;

/** Sends the approval card to the approver: immediately, again after one day, and then weekly. */
export async function sendApprovalRequest(
  context: AppContext,
  notifier: WorkflowNotifier,
  callId: string,
): Promise<void> {
  const { db, config } = context;
  const call = await getToolCall(db, callId);
  const turn = await getTurn(db, call.turnId);
  const approverConversationIds = await listApproverConversationIds(context, call, turn);
  const card = await loadApprovalCard(db, config.getSettings(), call);
  const observerConversationIds =
    turn.kind === 'chat' && turn.replyTo && !approverConversationIds.includes(turn.replyTo)
      ? [turn.replyTo]
      : [];

  if ((call.remindAt ?? 0) <= Date.now()) {
    await withTransaction(db, async (tx) => {
      const isReminder = Date.now() - call.createdAt >= DAY_MS;
      const remindAt = Date.now() + (isReminder ? 7 : 1) * DAY_MS;
      if (!(await updateToolCall(tx, callId, { remindAt }, 'waiting'))) return;
      const turnId = turn.id;
      for (const conversationId of approverConversationIds) {
        const key = `card:${callId}:${conversationId}:${call.remindAt}`;
        await enqueueOutboxMessage(tx, { ...card, key, conversationId, callId, turnId, kind: 'card' });
      }
      for (const conversationId of observerConversationIds) {
        const key = `asked:${callId}`;
        const text = `${escapeMarkdown(call.tool)} needs approval, which was asked for in private.`;
        await enqueueOutboxMessage(tx, { key, conversationId, text, turnId, kind: 'notice' });
      }
    });
  }
  await Promise.all(
    [...approverConversationIds, ...observerConversationIds].map((id) => notifier.signalOutbox(id)),
  );
}

/**
 * Returns the originating conversation if it is the approver's private one and is attended, otherwise all of
 * the approver's private conversations.
 */
async function listApproverConversationIds(
  { db, config }: AppContext,
  call: ToolCall,
  turn: Turn,
): Promise<string[]> {
  const approverId = call.approverId ?? OWNER_ID;
  const isApproverConversation =
    turn.kind === 'chat' && turn.audience === 'private' && turn.personId === approverId;
  const isOverdue = Date.now() - call.createdAt >= DAY_MS;
  const isUnattended = turn.channel === MCP_CHANNEL || (isOverdue && turn.channel === TERMINAL_CHANNEL);
  if (isApproverConversation && turn.replyTo && !isUnattended) return [turn.replyTo];
  const conversations = await listPrivateConversations(db, config.getSettings(), approverId);
  if (isBackgroundTurn(turn.kind) && turn.channel === TERMINAL_CHANNEL)
    conversations.push(await getTerminalConversation(db));
  return conversations.map((conversation) => conversation.id);
}
