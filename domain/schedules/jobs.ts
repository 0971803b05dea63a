import { formatLocalTime } from '../text/format.ts';
import type { CallOrigin } from '../tools/tool.ts';

export const MAX_JOBS_PER_PERSON = 200;
export const MIN_JOB_INTERVAL_MS = 60_000;

/** When a job is due. Times are epoch milliseconds. */
export type Schedule =
  | { readonly kind: 'once'; readonly at: number }
  /** A fixed duration, unaffected by daylight saving transitions. */
  | { readonly kind: 'interval'; readonly from: number; readonly everyMs: number }
  /** The same wall-clock time every `everyDays` days. */
  | { readonly kind: 'days'; readonly from: number; readonly everyDays: number }
  | { readonly kind: 'cron'; readonly expressions: readonly string[] };

export interface JobTiming {
  readonly schedule: Schedule;
  readonly timezone: string;
  /** Human-readable description of `schedule`. */
  readonly words: string;
}

export interface JobSpec extends JobTiming {
  readonly name: string;
  /** A `message` is delivered verbatim; a `prompt` is run as a turn. */
  readonly action: 'message' | 'prompt';
  readonly text: string;
  readonly maxRuns: number | null;
  readonly tags: readonly string[];
}

export type JobStatus = 'active' | 'paused' | 'finished' | 'cancelled';

export interface Job extends JobSpec {
  readonly id: string;
  readonly personId: string;
  /** The conversation in which the job was created, if any. */
  readonly conversationId: string | null;
  /** Whether the request that created the job contained untrusted content. */
  readonly hasUntrustedInput: boolean;
  readonly status: JobStatus;
  readonly nextAt: number | null;
  readonly runCount: number;
  /** Whether the last run failed, so that the next failure is not reported again. */
  readonly isFailing: boolean;
}

export interface JobRun {
  readonly id: string;
  readonly dueAt: number;
  readonly firedAt: number;
  /** Number of missed occurrences coalesced into this run. */
  readonly missed: number;
  /** The status of the run's turn, or `skipped` if the previous run was still in progress. */
  readonly status: string;
}

interface JobOwner {
  readonly id: string;
  readonly personId: string;
  readonly origin: CallOrigin;
  readonly hasUntrustedInput: boolean;
}

/** The scheduling API of the cron plugin. Every method is idempotent. */
export interface JobService {
  /** Throws an error that asks for clarification if `expression` is ambiguous or in the past. */
  parseSchedule(expression: string, timezone: string, now: number): Promise<JobTiming>;
  /** Returns the first `count` occurrences later than `after`, formatted as local times. */
  formatNextOccurrences(timing: JobTiming, after: number, count: number): Promise<string[]>;
  add(spec: JobSpec, owner: JobOwner, now: number): Promise<Job>;
  list(personId: string): Promise<Job[]>;
  setStatus(job: Job, status: Exclude<JobStatus, 'finished'>): Promise<void>;
  runNow(job: Job, runId: string): Promise<void>;
  listRuns(job: Job, limit: number): Promise<JobRun[]>;
}

const DELAY_THRESHOLD_MS = 60_000;

/** Returns the suffix for a delayed run, or '' if the delay is below `DELAY_THRESHOLD_MS`. */
export function formatDelayNote(
  { dueAt, firedAt, missed }: Pick<JobRun, 'dueAt' | 'firedAt' | 'missed'>,
  timezone: string,
): string {
  if (firedAt - dueAt < DELAY_THRESHOLD_MS) return '';
  return ` (late: it was due ${formatLocalTime(dueAt, timezone)}${missed > 0 ? `, and stands for ${missed + 1} runs` : ''})`;
}
