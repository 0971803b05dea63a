import { generateId } from '../../domain/ids.ts';
import type { Job } from '../../domain/schedules/jobs.ts';
import type { JobState } from '../../domain/workflow-contract.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { withTransaction } from '../../store/database.ts';
import {
  findJob,
  findRunningJobConversationId,
  listConversationsWithPendingOutbox,
  tryClaimOccurrence,
} from '../../store/jobs.ts';
import type { AppContext } from '../app-context.ts';
import { findPerson } from '../people/people.ts';
import { triggerJob } from './trigger-job.ts';

/** Caps the count of missed occurrences, so that recovery from a long outage stays fast. */
const MAX_MISSED_OCCURRENCES = 1000;

/** Triggers the job if it is due, and returns the state that determines its workflow's next step. */
export async function advanceJob(
  context: AppContext,
  notifier: WorkflowNotifier,
  id: string,
): Promise<JobState> {
  const { db } = context;
  const initialJob = await findJob(db, id);
  if (initialJob?.status === 'active' && initialJob.nextAt !== null && initialJob.nextAt <= Date.now())
    await triggerDueJob(context, initialJob, initialJob.nextAt);
  // Read from the store, because the attempt that triggered the job may have crashed before signaling.
  for (const conversationId of await listConversationsWithPendingOutbox(db, id))
    await notifier.signalOutbox(conversationId);
  const job = await findJob(db, id);
  const sleepMs = job?.status === 'active' && job.nextAt !== null ? job.nextAt - Date.now() : undefined;
  return { sleepMs, conversationId: await findRunningJobConversationId(db, id) };
}

async function triggerDueJob({ db, config }: AppContext, job: Job, dueAt: number): Promise<void> {
  const { getNextOccurrence, listOccurrences } = await import('../../domain/schedules/occurrences.ts');
  const firedAt = Date.now();
  const person = await findPerson(db, config.getSettings(), job.personId);
  const runCount = job.runCount + 1;
  const nextAt = (person && runCount !== job.maxRuns && getNextOccurrence(job, firedAt)) || null;
  const missedCount = listOccurrences(job, dueAt, MAX_MISSED_OCCURRENCES, firedAt).length;

  await withTransaction(db, async (tx) => {
    const isClaimed = await tryClaimOccurrence(tx, job.id, dueAt, {
      status: nextAt ? 'active' : 'finished',
      nextAt,
      runCount,
    });
    if (isClaimed && person)
      await triggerJob(tx, config.getSettings(), job, {
        id: generateId(),
        dueAt,
        firedAt,
        missed: missedCount,
      });
  });
}
