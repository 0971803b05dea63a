import { NativeConnection, Worker, type WorkerOptions } from '@temporalio/worker';
import type { ActivityContext } from '../activities/activity-context.ts';
import { createActivities } from '../activities/index.ts';
import { HUB_TASK_QUEUE, TASK_QUEUE } from '../domain/workflow-contract.ts';
import type { TemporalAddress } from '../infrastructure/temporal/address.ts';
import { installTemporalRuntime, WORKFLOW_BUNDLE_PATH } from '../infrastructure/temporal/runtime.ts';

/** Runs workflows and activities until `signal` aborts, then drains in-flight work. */
export async function startWorker(
  services: ActivityContext,
  address: TemporalAddress,
  signal: AbortSignal,
): Promise<{ readonly stopped: Promise<void> }> {
  installTemporalRuntime(services.log, { onCluster: services.role !== 'alone' });
  const connection = await NativeConnection.connect(address.connection);
  const commonOptions = {
    connection,
    namespace: address.namespace,
    activities: createActivities(services),
    maxConcurrentActivityTaskExecutions: 500,
    // Cancellation is delivered in heartbeat responses, so this bounds its latency.
    maxHeartbeatThrottleInterval: '1s',
    // After the grace time, reads and model calls are cancelled and later retried. Writes get their full 60
    // s.
    shutdownGraceTime: '10s',
    shutdownForceTime: '65s',
  } as const satisfies Partial<WorkerOptions>;
  const workers = [
    await Worker.create({
      ...commonOptions,
      taskQueue: TASK_QUEUE,
      workflowBundle: { codePath: WORKFLOW_BUNDLE_PATH },
      maxCachedWorkflows: 200,
      // After a crash, tasks leave the dead worker's sticky queue quickly.
      stickyQueueScheduleToStartTimeout: '1s',
    }),
    ...(services.role === 'hub'
      ? [await Worker.create({ ...commonOptions, taskQueue: HUB_TASK_QUEUE })]
      : []),
  ];
  const stopped = Promise.all(workers.map((worker) => worker.runUntil(waitForAbort(signal)))).then(() =>
    connection.close(),
  );
  return { stopped };
}

function waitForAbort(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) =>
    signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve()),
  );
}
