import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client, type WorkflowHandle } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { Worker } from '@temporalio/worker';
import { afterAll, expect, inject, onTestFinished } from 'vitest';
import {
  type CoreActivities,
  type ToolActivity,
  WORKFLOW_FORMAT,
} from '../../../domain/workflow-contract.ts';
import '../../support/temporal-runtime.ts';

export const workflowBundle = {
  codePath: fileURLToPath(new URL('../../../dist/workflows/bundle.js', import.meta.url)),
};
export const HISTORY_DIRECTORY = fileURLToPath(
  new URL(`../../histories/format-${WORKFLOW_FORMAT}`, import.meta.url),
);

/**
 * Starts a real Temporal server for one test file. The returned function starts a worker with the given
 * activities.
 */
export async function createWorkflowEnvironment() {
  const env = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path: inject('temporal') },
      extraArgs: [
        'history.transferProcessorMaxPollRPS=2000',
        'history.timerProcessorMaxTimeShift="100ms"',
        'frontend.enableServerVersionCheck=false',
      ].flatMap((value) => ['--dynamic-config-value', value]),
    },
  });
  afterAll(() => env.teardown());
  // The default identity contains the host name, which recorded histories must not contain.
  const client = new Client({ connection: env.connection, identity: 'test' });

  return async (activities: Partial<CoreActivities> & { default?: ToolActivity }) => {
    const taskQueue = crypto.randomUUID();
    const worker = await Worker.create({
      connection: env.nativeConnection,
      identity: 'test',
      taskQueue,
      workflowBundle,
      activities,
    });
    const running = worker.run();
    onTestFinished(() => {
      worker.shutdown();
      return running;
    });
    return {
      getHandle: (workflowId: string) => client.workflow.getHandle(workflowId),
      startWorkflow: (type: string, workflowId: string, ...args: object[]) =>
        client.workflow.start(type, { taskQueue, workflowId, args }),
    };
  };
}

async function hasPendingTask(handle: WorkflowHandle) {
  const { raw } = await handle.describe();
  return Boolean(raw.pendingWorkflowTask || raw.pendingActivities?.length);
}

/**
 * With `RECORD_HISTORIES=1`, saves the history of `handle` in `HISTORY_DIRECTORY`. An existing file is never
 * overwritten, because every later build of the same format must replay it.
 */
export async function recordHistory(name: string, handle: WorkflowHandle) {
  const path = join(HISTORY_DIRECTORY, `${name}.json`);
  if (process.env.RECORD_HISTORIES !== '1' || existsSync(path)) return;
  // Replay would execute a pending workflow task as new work, on a worker that has no activities.
  await expect.poll(() => hasPendingTask(handle)).toBe(false);
  const history = JSON.parse(historyToJSON(await handle.fetchHistory()));
  mkdirSync(HISTORY_DIRECTORY, { recursive: true });
  writeFileSync(path, JSON.stringify(history), { flag: 'wx' });
}
