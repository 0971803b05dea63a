import { ScheduleAlreadyRunning, type ScheduleDescription, ScheduleNotFoundError } from '@temporalio/client';
import type { Settings } from '../../domain/settings/settings.ts';
import { TASK_QUEUE } from '../../domain/workflow-contract.ts';
import { type TemporalClient, WORKFLOW_START_OPTIONS } from './client.ts';

const SCHEDULE_ID = 'proactive';

export async function describeProactiveSchedule({
  client,
}: TemporalClient): Promise<ScheduleDescription | undefined> {
  try {
    return await client.schedule.getHandle(SCHEDULE_ID).describe();
  } catch (error) {
    if (error instanceof ScheduleNotFoundError) return undefined;
    throw error;
  }
}

/**
 * Creates, replaces or deletes the Temporal Schedule to match the settings, which are the source of truth.
 */
export async function syncProactiveSchedule(
  temporal: TemporalClient,
  { enabled, interval_minutes }: Settings['proactive'],
): Promise<void> {
  const { schedule } = temporal.client;
  const existing = await describeProactiveSchedule(temporal);
  const intervalMs = Math.round(interval_minutes * 60) * 1000;
  // The task queue differs if a build with an older workflow format created the Schedule.
  const isCurrent =
    existing?.spec.intervals?.[0]?.every === intervalMs && existing.action.taskQueue === TASK_QUEUE;
  if (enabled && isCurrent) return;
  if (existing) await schedule.getHandle(SCHEDULE_ID).delete();
  if (!enabled) return;
  try {
    await schedule.create({
      scheduleId: SCHEDULE_ID,
      spec: { intervals: [{ every: intervalMs }] },
      // Missed cycles need no backfill: the first cycle after downtime covers the whole gap.
      policies: { overlap: 'SKIP', catchupWindow: Math.max(intervalMs, 10_000) },
      action: {
        ...WORKFLOW_START_OPTIONS,
        type: 'startWorkflow',
        workflowType: 'proactiveCycle',
        workflowId: 'cycle',
        args: [],
      },
    });
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
  }
}
