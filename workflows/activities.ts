import {
  type ActivityOptions,
  isCancellation,
  type LocalActivityOptions,
  proxyActivities,
  proxyLocalActivities,
} from '@temporalio/workflow';
import {
  type CoreActivities,
  type CycleRequest,
  HUB_TASK_QUEUE,
  type HubRedirect,
  type PendingRun,
  type PlannedCall,
  type ToolActivity,
} from '../domain/workflow-contract.ts';

/**
 * For activities that do I/O. `heartbeatTimeout` bounds crash recovery; activities enforce their own retry
 * limits.
 */
const REMOTE_OPTIONS = {
  startToCloseTimeout: '30 minutes',
  heartbeatTimeout: '5s',
  cancellationType: 'TRY_CANCEL',
  retry: { initialInterval: '100ms', maximumInterval: '1 minute' },
} as const satisfies ActivityOptions;

/** For short store operations, which run within the workflow task and save a server round trip. */
const LOCAL_OPTIONS = {
  startToCloseTimeout: '2 minutes',
  localRetryThreshold: '1s',
  retry: { initialInterval: '100ms', maximumInterval: '1 minute' },
} as const satisfies LocalActivityOptions;

export const { callModel, sendApprovalRequest, endTurn, advanceJob, advanceMission } =
  proxyActivities<CoreActivities>(REMOTE_OPTIONS);
export const { claimNextTurn, pauseTurn, getToolCallState, finalizeToolCall, hasPendingApproval } =
  proxyLocalActivities<CoreActivities>(LOCAL_OPTIONS);

/**
 * Retries are limited so that a platform outage cannot keep a workflow open. Recovery or a later turn resumes
 * the work.
 */
export const { deliverReplies, compactWindow } = proxyActivities<CoreActivities>({
  ...REMOTE_OPTIONS,
  retry: { ...REMOTE_OPTIONS.retry, maximumAttempts: 10 },
});

type Activity<Input, Result> = (input: Input) => Promise<Result>;

/** Calls `runOnAnyWorker`, then `runOnHub` if the result is a `HubRedirect`. */
function withHubFallback<Input, Result extends object>(
  runOnAnyWorker: Activity<Input, Result | HubRedirect>,
  runOnHub: Activity<Input, Result | HubRedirect>,
): Activity<Input, Result> {
  return async (input) => {
    const result = await runOnAnyWorker(input);
    return ('redirectToHub' in result ? await runOnHub(input) : result) as Result;
  };
}

const HUB_OPTIONS = { ...REMOTE_OPTIONS, taskQueue: HUB_TASK_QUEUE };

export const beginCycle = withHubFallback<CycleRequest, PendingRun>(
  proxyActivities<CoreActivities>(REMOTE_OPTIONS).beginCycle,
  proxyActivities<CoreActivities>(HUB_OPTIONS).beginCycle,
);

const remoteTools = proxyActivities<Record<string, ToolActivity>>(REMOTE_OPTIONS);
const localTools = proxyLocalActivities<Record<string, ToolActivity>>({
  startToCloseTimeout: '1s',
  retry: { maximumAttempts: 1 },
});
const hubTools = proxyActivities<Record<string, ToolActivity>>(HUB_OPTIONS);

/**
 * A local activity delays signal handling, so the tool gets one short local attempt before a regular
 * activity.
 */
function withLocalActivityFirst(activityName: string): ToolActivity {
  return (request) =>
    (localTools[activityName] as ToolActivity)(request).catch((error: unknown) => {
      if (isCancellation(error)) throw error;
      return (remoteTools[activityName] as ToolActivity)(request);
    });
}

/**
 * Selects how a planned call runs: on the hub's task queue, as a local activity, or as a regular activity.
 * Workflows run every tool through the returned function, and each route ends in the same `runTool`.
 */
export function getToolActivity({ activity: activityName, mode, taskQueue }: PlannedCall): ToolActivity {
  const runOnHub = hubTools[activityName] as ToolActivity;
  if (taskQueue === HUB_TASK_QUEUE) return runOnHub;
  return withHubFallback(
    mode === 'local' ? withLocalActivityFirst(activityName) : (remoteTools[activityName] as ToolActivity),
    runOnHub,
  );
}
