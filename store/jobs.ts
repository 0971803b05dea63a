import type { Selectable } from 'kysely';
import type { Job, JobRun, JobSpec, JobStatus } from '../domain/schedules/jobs.ts';
import type { Db } from './database.ts';
import { toSqlBoolean } from './schema/columns.ts';
import type { Tables } from './schema/index.ts';

function toJob(row: Selectable<Tables['jobs']>): Job {
  const { id, personId, conversationId, status, nextAt } = row;
  const spec: JobSpec = JSON.parse(row.spec);
  return {
    ...spec,
    id,
    personId,
    conversationId,
    status,
    nextAt,
    runCount: row.runs,
    isFailing: row.failing === 1,
    hasUntrustedInput: row.tainted === 1,
  };
}

export type NewJob = Pick<Job, 'id' | 'personId' | 'conversationId' | 'nextAt' | 'hasUntrustedInput'>;

/** Stores an active job, unless its ID exists. */
export async function insertJob(
  db: Db,
  { hasUntrustedInput, ...job }: NewJob,
  spec: JobSpec,
  createdAt: number,
): Promise<void> {
  await db
    .insertInto('jobs')
    .values({
      ...job,
      spec: JSON.stringify(spec),
      tainted: toSqlBoolean(hasUntrustedInput),
      status: 'active',
      createdAt,
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Sets the status of an active or paused job, and `nextAt` if given. */
export async function setJobStatus(db: Db, id: string, status: JobStatus, nextAt?: number): Promise<void> {
  await db
    .updateTable('jobs')
    .set({ status, nextAt })
    .where('id', '=', id)
    .where('status', 'in', ['active', 'paused'])
    .execute();
}

export async function setJobFailing(db: Db, id: string, isFailing: boolean): Promise<void> {
  await db
    .updateTable('jobs')
    .set({ failing: toSqlBoolean(isFailing) })
    .where('id', '=', id)
    .execute();
}

/** Compare-and-set on `dueAt`: only one of several concurrent workers claims an occurrence. */
export async function tryClaimOccurrence(
  db: Db,
  id: string,
  dueAt: number,
  { status, nextAt, runCount }: Pick<Job, 'status' | 'nextAt' | 'runCount'>,
): Promise<boolean> {
  const update = db
    .updateTable('jobs')
    .set({ status, nextAt, runs: runCount })
    .where('id', '=', id)
    .where('status', '=', 'active')
    .where('nextAt', '=', dueAt);
  return (await update.executeTakeFirst()).numUpdatedRows > 0;
}

export function listActiveJobTimes(db: Db): Promise<Pick<Job, 'id' | 'nextAt'>[]> {
  return db.selectFrom('jobs').select(['id', 'nextAt']).where('status', '=', 'active').execute();
}

/** Lists everyone's active jobs by next run time. */
export async function listUpcomingJobs(db: Db, limit: number): Promise<Job[]> {
  const rows = await db
    .selectFrom('jobs')
    .selectAll()
    .where('status', '=', 'active')
    .where('nextAt', 'is not', null)
    .orderBy('nextAt')
    .limit(limit)
    .execute();
  return rows.map(toJob);
}

export async function findJob(db: Db, id: string): Promise<Job | undefined> {
  const row = await db.selectFrom('jobs').selectAll().where('id', '=', id).executeTakeFirst();
  return row && toJob(row);
}

/** Lists a person's open jobs by next run time, followed by the most recently created ended jobs. */
export async function listJobs(db: Db, personId: string): Promise<Job[]> {
  const query = db.selectFrom('jobs').selectAll().where('personId', '=', personId);
  const openJobs = await query.where('status', 'in', ['active', 'paused']).orderBy('nextAt').execute();
  const endedJobs = await query
    .where('status', 'in', ['finished', 'cancelled'])
    .orderBy('createdAt', 'desc')
    .limit(100)
    .execute();
  return [...openJobs, ...endedJobs].map(toJob);
}

export interface StoredJobRun extends JobRun {
  /** The conversation of the run's turn, for a prompt job. */
  readonly conversationId: string | null;
}

/** Newest first. */
export async function listJobRuns(db: Db, jobId: string, limit: number): Promise<StoredJobRun[]> {
  const runs = await db
    .selectFrom('jobRuns')
    .leftJoin('turns', 'turns.id', 'jobRuns.id')
    .select(['jobRuns.id', 'dueAt', 'firedAt', 'missed', 'status', 'conversationId'])
    .where('jobId', '=', jobId)
    .orderBy('firedAt', 'desc')
    .limit(limit)
    .execute();
  return runs.map((run) => ({ ...run, status: run.status ?? 'skipped' }));
}

/** Returns the conversation ID of the job's running turn, if any. */
export async function findRunningJobConversationId(db: Db, jobId: string): Promise<string | undefined> {
  const running = db
    .selectFrom('turns')
    .innerJoin('jobRuns', 'jobRuns.id', 'turns.id')
    .select('conversationId');
  return (
    (await running.where('status', '=', 'running').where('jobId', '=', jobId).executeTakeFirst())
      ?.conversationId ?? undefined
  );
}

/** A run without its status, which is that of the turn with the same ID. */
export interface JobOccurrence extends Omit<JobRun, 'status'> {
  readonly jobId: string;
}

/** Returns false if the ID exists. */
export async function tryInsertJobOccurrence(db: Db, occurrence: JobOccurrence): Promise<boolean> {
  const insert = db
    .insertInto('jobRuns')
    .values(occurrence)
    .onConflict((conflict) => conflict.doNothing());
  return Boolean((await insert.executeTakeFirst()).numInsertedOrUpdatedRows);
}

export function findJobOccurrence(db: Db, id: string): Promise<JobOccurrence | undefined> {
  return db.selectFrom('jobRuns').selectAll().where('id', '=', id).executeTakeFirst();
}

/** Lists the conversations with an undelivered message from one of the job's runs. */
export async function listConversationsWithPendingOutbox(db: Db, jobId: string): Promise<string[]> {
  const rows = await db
    .selectFrom('outbox')
    .innerJoin('jobRuns', 'jobRuns.id', 'outbox.turnId')
    .select('outbox.conversationId')
    .distinct()
    .where('outbox.status', '=', 'pending')
    .where('jobId', '=', jobId)
    .execute();
  return rows.map(({ conversationId }) => conversationId);
}
