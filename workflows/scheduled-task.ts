import { condition, continueAsNew, defineSignal, setHandler, workflowInfo } from '@temporalio/workflow';
import { type EntityRef, SIGNAL_NAMES } from '../domain/workflow-contract.ts';
import { advanceJob } from './activities.ts';
import { startBackgroundRun } from './background-run.ts';

const MAX_HISTORY_LENGTH = 200;

/**
 * Runs one job: sleeps until it is due, and completes when the job ends or is paused. Uses a timer because
 * Temporal Schedules skip or repeat a daily job at daylight saving transitions.
 */
export async function scheduledTask(job: EntityRef): Promise<void> {
  let hasChanged = false;
  setHandler(defineSignal(SIGNAL_NAMES.changed), () => {
    hasChanged = true;
  });

  while (workflowInfo().historyLength < MAX_HISTORY_LENGTH) {
    hasChanged = false;
    const { sleepMs, conversationId } = await advanceJob(job);
    if (conversationId) await startBackgroundRun(conversationId);
    if (sleepMs !== undefined) await condition(() => hasChanged, Math.max(1, sleepMs));
    else if (!hasChanged) return;
  }
  await continueAsNew<typeof scheduledTask>(job);
}
