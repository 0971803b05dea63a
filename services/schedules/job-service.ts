import { ConductorError } from '../../domain/errors.ts';
import {
  type Job,
  type JobService,
  type JobTiming,
  MAX_JOBS_PER_PERSON,
} from '../../domain/schedules/jobs.ts';
import { formatLocalTime } from '../../domain/text/format.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { withTransaction } from '../../store/database.ts';
import { findJob, insertJob, listJobRuns, listJobs, setJobStatus } from '../../store/jobs.ts';
import type { AppContext } from '../app-context.ts';

async function listTimesAfter(timing: JobTiming, after: number, count: number): Promise<number[]> {
  return (await import('../../domain/schedules/occurrences.ts')).listOccurrences(timing, after, count);
}

/** Without `notifier`, changes are only stored, and the hub's next recovery pass applies them. */
export function createJobService({ db, config }: AppContext, notifier?: WorkflowNotifier): JobService {
  return {
    parseSchedule: async (when, timezone, now) =>
      (await import('../../domain/schedules/parse-schedule.ts')).parseSchedule(when, timezone, now),
    formatNextOccurrences: async (timing, after, count) =>
      (await listTimesAfter(timing, after, count)).map((time) => formatLocalTime(time, timing.timezone)),
    list: (personId) => listJobs(db, personId),
    listRuns: (job, limit) => listJobRuns(db, job.id, limit),

    async add(spec, { id, personId, origin, hasUntrustedInput }, now) {
      const otherOpenJobs = (await listJobs(db, personId)).filter(
        (job) => job.id !== id && (job.status === 'active' || job.status === 'paused'),
      );
      if (otherOpenJobs.length >= MAX_JOBS_PER_PERSON) {
        throw new ConductorError('invalid', `A person can have ${MAX_JOBS_PER_PERSON} jobs.`, {
          hint: 'Cancel one first.',
        });
      }
      // A one-off job whose time passed while it awaited approval is due immediately.
      const [nextAt = null] =
        spec.schedule.kind === 'once' ? [spec.schedule.at] : await listTimesAfter(spec, now, 1);
      await insertJob(
        db,
        { id, personId, conversationId: origin.conversationId, nextAt, hasUntrustedInput },
        spec,
        now,
      );
      await notifier?.signalEntityChanged('scheduledTask', id);
      return (await findJob(db, id)) as Job;
    },

    async setStatus(job, status) {
      // Occurrences during a pause do not count as missed.
      const [resumeAt] =
        status === 'active' && job.status === 'paused' ? await listTimesAfter(job, Date.now(), 1) : [];
      await setJobStatus(db, job.id, status, resumeAt);
      await notifier?.signalEntityChanged('scheduledTask', job.id);
    },

    async runNow(job, id) {
      const { triggerJob } = await import('./trigger-job.ts');
      const now = Date.now();
      const conversationId = await withTransaction(db, (tx) =>
        triggerJob(tx, config.getSettings(), job, { id, dueAt: now, firedAt: now, missed: 0 }),
      );
      await (conversationId
        ? notifier?.signalOutbox(conversationId)
        : notifier?.signalEntityChanged('scheduledTask', job.id));
    },
  };
}
