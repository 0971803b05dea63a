import type { ActivityAttempt, CoreActivities, ToolActivityInput } from '../domain/workflow-contract.ts';
import { sendApprovalRequest } from '../services/approvals/request-approval.ts';
import { claimNextTurn } from '../services/conversations/claim-turn.ts';
import { pauseTurn } from '../services/conversations/end-turn.ts';
import { advanceMission } from '../services/missions/advance-mission.ts';
import { beginCycle } from '../services/proactive/begin-cycle.ts';
import { advanceJob } from '../services/schedules/advance-job.ts';
import { finalizeToolCall } from '../services/tool-calls/finalize-tool-call.ts';
import { hasPendingApproval } from '../store/open-work.ts';
import type { ActivityContext } from './activity-context.ts';
import { deliverReplies } from './delivery/deliver-replies.ts';
import { endTurn } from './end-turn.ts';
import { callModel } from './model/call-model.ts';
import { compactWindow } from './model/compact-window.ts';
import { getToolCallState, runTool } from './tool-calls.ts';
import { wrapActivity } from './wrap-activity.ts';

/** Temporal dispatches unregistered activity types to `default`, so each tool runs under its own name. */
type Activities = CoreActivities & {
  readonly default: (request: ToolActivityInput) => ReturnType<typeof runTool>;
};

export function createActivities(context: ActivityContext): Activities {
  const { db, temporal } = context;
  /** For an activity that needs the attempt number or its abort signal. */
  const withAttempt = <Args extends unknown[], Result>(
    handler: (context: ActivityContext, attempt: ActivityAttempt, ...args: Args) => Promise<Result>,
  ): ((...args: Args) => Promise<Result>) => wrapActivity(context, handler);
  /** For an activity that only calls a service. */
  const delegateTo = <Input, Result>(
    service: (input: Input) => Promise<Result>,
  ): ((input: Input) => Promise<Result>) => withAttempt((_context, _attempt, input: Input) => service(input));

  return {
    default: withAttempt(runTool),
    callModel: withAttempt(callModel),
    compactWindow: withAttempt(compactWindow),
    deliverReplies: withAttempt(deliverReplies),
    endTurn: withAttempt(endTurn),
    getToolCallState: withAttempt(getToolCallState),
    claimNextTurn: delegateTo(({ conversationId }) => claimNextTurn(db, conversationId)),
    pauseTurn: delegateTo((turn) => pauseTurn(db, turn)),
    hasPendingApproval: delegateTo(({ conversationId }) => hasPendingApproval(db, conversationId)),
    sendApprovalRequest: delegateTo(({ callId }) => sendApprovalRequest(context, temporal, callId)),
    finalizeToolCall: delegateTo(({ callId }) => finalizeToolCall(context, temporal, callId)),
    advanceJob: delegateTo(({ id }) => advanceJob(context, temporal, id)),
    advanceMission: delegateTo(({ id }) => advanceMission(context, temporal, id)),
    // A cycle must run on the hub: it observes that machine and reads instructions from its home directory.
    beginCycle: withAttempt(async (_context, { signal }, request) =>
      context.role === 'worker' ? { redirectToHub: true } : beginCycle(context, request, signal),
    ),
  };
}
