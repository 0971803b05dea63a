import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, WorkflowClientInterceptor } from '@temporalio/client';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';

const POLL_INTERVAL_MS = 25;
/** Detects a hang. It is below the test timeout so that the error can name the busy workflows. */
const IDLE_TIMEOUT_MS = 150_000;

/** Without `runId`, the latest run of `workflowId`. */
interface Execution {
  workflowId: string;
  runId?: string;
}

/**
 * Detects when every workflow of a namespace is closed, or blocked on a signal or a timer. It reads only
 * Temporal's state, so a signal that the product fails to send leaves the work undone, as in production.
 * Temporal's workflow list is eventually consistent, so executions are discovered by interceptors instead.
 */
export function createWorkflowTracker(client: Client) {
  /** Executions that may have changed since they were last found idle. */
  const dirtyExecutions = new Map<string, Execution>();
  const knownChildRunIds = new Set<string>();
  let runningActivityCount = 0;

  function markDirty({ workflowId, runId }: Execution) {
    dirtyExecutions.set(`${workflowId}/${runId ?? 'latest'}`, { workflowId, runId });
  }

  function trackChild(workflowId: string, runId: string) {
    if (!knownChildRunIds.has(runId)) markDirty({ workflowId, runId });
    knownChildRunIds.add(runId);
  }

  const clientInterceptor: WorkflowClientInterceptor = {
    startWithDetails: (input, next) =>
      next(input).finally(() => markDirty({ workflowId: input.options.workflowId })),
    signalWithStart: (input, next) =>
      next(input).finally(() => markDirty({ workflowId: input.options.workflowId })),
    signal: (input, next) => next(input).then(() => markDirty(input.workflowExecution)),
  };
  (client.workflow.options.interceptors as WorkflowClientInterceptor[]).push(clientInterceptor);

  const activityInterceptor: ActivityInterceptorsFactory = ({ info }) => ({
    inbound: {
      async execute(input, next) {
        runningActivityCount++;
        try {
          return await next(input);
        } finally {
          markDirty(info.workflowExecution!);
          runningActivityCount--;
        }
      },
    },
  });

  /** Also marks the execution's new children and its successor as dirty. */
  async function isIdle({ workflowId, runId }: Execution) {
    const {
      status,
      historyLength,
      raw,
      runId: describedRunId,
    } = await client.workflow.getHandle(workflowId, runId).describe();
    if (status.name !== 'RUNNING') {
      const { events } = await client.workflow.getHandle(workflowId, describedRunId).fetchHistory();
      for (const event of events ?? []) {
        const child = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution;
        if (child) trackChild(child.workflowId!, child.runId!);
      }
      if (status.name === 'CONTINUED_AS_NEW') markDirty({ workflowId });
      return true;
    }
    const children = raw.pendingChildren ?? [];
    for (const child of children) if (child.runId) trackChild(child.workflowId!, child.runId);
    // A child's first workflow task is scheduled only after its parent has recorded the start.
    const awaitsFirstTask = historyLength < 3;
    const isStartingChild = children.some((child) => !child.runId);
    return !(awaitsFirstTask || isStartingChild || raw.pendingWorkflowTask || raw.pendingActivities?.length);
  }

  /** Rejects with the reason of `signal` once it aborts. */
  async function waitUntilIdle(signal: AbortSignal) {
    const deadline = performance.now() + IDLE_TIMEOUT_MS;
    while (runningActivityCount > 0 || dirtyExecutions.size > 0) {
      if (performance.now() > deadline) {
        const ids = [...dirtyExecutions.keys()].join(', ');
        throw new Error(
          `Workflows are not idle after ${IDLE_TIMEOUT_MS} ms (runningActivityCount=${runningActivityCount}, executions=${ids}).`,
        );
      }
      await sleep(POLL_INTERVAL_MS);
      signal.throwIfAborted();
      for (const [key, execution] of Array.from(dirtyExecutions)) {
        if (runningActivityCount > 0) break;
        dirtyExecutions.delete(key);
        if (await isIdle(execution)) continue;
        markDirty(execution);
        break;
      }
    }
  }

  return { activityInterceptor, waitUntilIdle };
}
