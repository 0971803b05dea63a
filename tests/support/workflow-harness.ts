import { fileURLToPath } from 'node:url';
import { Context } from '@temporalio/activity';
import { msToTs } from '@temporalio/common';
import { NativeConnection, Worker } from '@temporalio/worker';
import { inject, onTestFinished } from 'vitest';
import type { ActivityContext } from '../../activities/activity-context.ts';
import { createActivities } from '../../activities/index.ts';
import type { Logger } from '../../domain/ports.ts';
import { getConversationWorkflowId, TASK_QUEUE } from '../../domain/workflow-contract.ts';
import { connectTemporal } from '../../infrastructure/temporal/client.ts';
import { ChatPlatforms } from '../../interfaces/chat-platforms.ts';
import type { AppContext } from '../../services/app-context.ts';
import { createActivityContext } from '../../workers/contexts.ts';
import { createWorkflowTracker } from './workflow-tracker.ts';
import './temporal-runtime.ts';

const BUNDLE_PATH = fileURLToPath(new URL('../../dist/workflows/bundle.js', import.meta.url));

/** Callbacks around the activities that one conversation's workflow runs. */
export interface ActivityHooks {
  /** The number of compactions that ran. */
  compactionCount: number;
  /** Runs before each attempt at a tool call of a turn. An approved call has its own workflow, and no hook. */
  beforeTool(): Promise<void>;
  /** Returning `false` skips the compaction. */
  beforeCompaction(): Promise<boolean>;
}

/** The production activities with the hooks applied. No other harness names an activity. */
function createHookedActivities(
  activityContext: ActivityContext,
  hooksByWorkflowId: Map<string, ActivityHooks>,
) {
  const activities = createActivities(activityContext);
  const findHooks = () => hooksByWorkflowId.get(Context.current().info.workflowExecution!.workflowId);
  return {
    ...activities,
    async default(request) {
      await findHooks()?.beforeTool();
      return activities.default(request);
    },
    async compactWindow(turn) {
      const hooks = findHooks();
      if (hooks && !(await hooks.beforeCompaction())) return;
      if (hooks) hooks.compactionCount++;
      await activities.compactWindow(turn);
    },
  } satisfies typeof activities;
}

/** Aborts `controller` when an activity logs a stack trace, which marks a bug that Temporal would retry for minutes. */
function createFailFastLog(controller: AbortController): Logger {
  function checkEntry(fields: object) {
    const { stack } = fields as { stack?: string };
    if (stack && !/^(CancelledFailure|AbortError)/.test(stack))
      controller.abort(new Error(`An activity threw an unexpected error: ${stack}`));
  }
  return { info() {}, warn: checkEntry, error: checkEntry };
}

/**
 * The production activities and workflow bundle for `context`, in a Temporal namespace dedicated to this
 * test.
 */
export async function createWorkflowHarness(context: AppContext) {
  const namespace = `test-${crypto.randomUUID()}`;
  const address = { namespace, connection: { address: inject('temporalAddress') } };
  const failureController = new AbortController();
  const temporal = await connectTemporal(address);
  onTestFinished(() => temporal[Symbol.asyncDispose]());
  const activityContext = createActivityContext(context, {
    log: createFailFastLog(failureController),
    temporal,
    platforms: new ChatPlatforms(context),
    role: 'alone',
  });
  const { client } = temporal;
  await client.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod: msToTs('1 day'),
  });
  const tracker = createWorkflowTracker(client);
  const hooksByWorkflowId = new Map<string, ActivityHooks>();

  async function runWorker() {
    const connection = await NativeConnection.connect(address.connection);
    const worker = await Worker.create({
      connection,
      namespace,
      taskQueue: TASK_QUEUE,
      workflowBundle: { codePath: BUNDLE_PATH },
      activities: createHookedActivities(activityContext, hooksByWorkflowId),
      interceptors: { activity: [tracker.activityInterceptor] },
      maxHeartbeatThrottleInterval: '1s',
    });
    const { promise: testFinished, resolve: finishTest } = Promise.withResolvers<void>();
    const stopped = worker.runUntil(testFinished).finally(() => connection.close());
    stopped.catch((error) => failureController.abort(error));
    onTestFinished(() => {
      finishTest();
      return stopped;
    });
  }

  let workerStarted: Promise<void> | undefined;
  /** Idempotent. Until it is called no workflow runs, so a test can call an activity's function without a race. */
  const startWorker = () => (workerStarted ??= runWorker());

  return {
    activityContext,
    startWorker,
    /** Starts the worker, and waits until every workflow is closed or blocked on a signal or a timer. */
    async waitUntilIdle() {
      await startWorker();
      await tracker.waitUntilIdle(failureController.signal);
    },
    getHooks(conversationId: string): ActivityHooks {
      return hooksByWorkflowId.getOrInsert(getConversationWorkflowId(conversationId), {
        compactionCount: 0,
        beforeTool: async () => {},
        beforeCompaction: async () => true,
      });
    },
  };
}
