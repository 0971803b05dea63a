import { isBackgroundTurn } from '../../domain/conversations/turn.ts';
import { ConductorError } from '../../domain/errors.ts';
import { formatApprovalStatus } from '../../domain/tool-calls/approval-card.ts';
import { getApprovalDetails, type ToolCall } from '../../domain/tool-calls/tool-call.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { insertAllowance } from '../../store/approvals.ts';
import { withTransaction } from '../../store/database.ts';
import { hasOutboxKey, recordIdempotencyKey } from '../../store/outbox.ts';
import { findToolCall, getToolCall, transitionToolCall } from '../../store/tool-calls.ts';
import { getTurn } from '../../store/turns.ts';
import type { AppContext } from '../app-context.ts';
import { loadApprovalCardData, updateApprovalCards } from './cards.ts';

export interface ApprovalDecision {
  readonly callId: string;
  /** The authenticated person who decides. */
  readonly personId: string;
  readonly choice: 'approve' | 'always' | 'deny';
  readonly reason?: string;
  /** The chat message that contains the decision. Its redelivery does not count as a second decision. */
  readonly message?: { readonly key: string; readonly conversationId: string };
}

export interface ApprovalDecisionResult {
  readonly call: ToolCall;
  /** Set if the call was already decided: a user-facing description of the earlier decision. */
  readonly alreadyDecidedText?: string;
}

const getDecisionKey = (messageKey: string): string => `decided:${messageKey}`;

/** Stores the approver's first decision, then signals the workflow. Used by every interface. */
export async function submitApprovalDecision(
  { db, config }: AppContext,
  notifier: WorkflowNotifier,
  decision: ApprovalDecision,
): Promise<ApprovalDecisionResult> {
  const { personId, choice, message } = decision;
  const id = decision.callId.trim().toLowerCase();
  const pendingCall = await findToolCall(db, id);
  if (pendingCall?.approverId !== personId)
    throw new ConductorError('not-found', 'You have no request with that id to decide.');
  if (choice === 'always' && !getApprovalDetails(pendingCall).offerAlways) {
    throw new ConductorError('invalid', 'This request can only be approved once, or denied.');
  }

  const turn = await getTurn(db, pendingCall.turnId);

  const conversationIds = await withTransaction(db, async (tx) => {
    const decisionFields = { decidedBy: personId, decidedAt: Date.now() };
    const result = `Denied. ${decision.reason ? `The reason given: ${decision.reason}` : 'No reason was given.'}`;
    const update =
      choice === 'deny'
        ? { status: 'denied' as const, result, finishedAt: Date.now() }
        : { status: 'ready' as const };
    const call = await transitionToolCall(tx, id, ['waiting'], { ...decisionFields, ...update });
    if (call && choice === 'always') {
      // The allowance is granted to the requester, which is not the approver when a member made the request.
      await insertAllowance(tx, turn.personId, call.tool);
    }
    if (call && message) await recordIdempotencyKey(tx, getDecisionKey(message.key), message.conversationId);
    return call && updateApprovalCards(tx, config.getSettings(), call);
  });

  const call = await getToolCall(db, id);
  if (call.hasOwnWorkflow) await notifier.signalToolCall(id, 'approval', isBackgroundTurn(turn.kind));
  await Promise.all((conversationIds ?? []).map((conversationId) => notifier.signalOutbox(conversationId)));
  if (conversationIds || (message && (await hasOutboxKey(db, getDecisionKey(message.key))))) return { call };
  return {
    call,
    alreadyDecidedText: `That was already decided. ${formatApprovalStatus(await loadApprovalCardData(db, config.getSettings(), call))}.`,
  };
}
