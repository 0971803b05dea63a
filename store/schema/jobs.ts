import type { Generated } from 'kysely';
import type { JobStatus } from '../../domain/schedules/jobs.ts';
import { defaultZero, type MigrationDb, notNull, primaryKey, type SqlBoolean } from './columns.ts';

export interface JobTables {
  jobs: {
    id: string;
    personId: string;
    conversationId: string | null;
    spec: string;
    tainted: SqlBoolean;
    status: JobStatus;
    nextAt: number | null;
    runs: Generated<number>;
    /** Whether the last run failed. Suppresses the report of the next failure. */
    failing: Generated<SqlBoolean>;
    createdAt: number;
  };
  /** One occurrence of a job. It has the same ID as its turn; a skipped occurrence has no turn. */
  jobRuns: { id: string; jobId: string; dueAt: number; firedAt: number; missed: number };
  /** A proactive cycle. It has the same ID as its turn. */
  cycles: {
    id: string;
    outcome: 'reasoned' | 'unchanged' | 'quiet' | 'busy';
    /** The keys of the new observations. */
    news: string;
    /** The sources that failed, with their errors. */
    problems: string;
    createdAt: number;
  };
}

export async function createJobTables(db: MigrationDb): Promise<void> {
  await db.schema
    .createTable('jobs')
    .addColumn('id', 'text', primaryKey)
    .addColumn('personId', 'text', notNull)
    .addColumn('conversationId', 'text')
    .addColumn('spec', 'text', notNull)
    .addColumn('tainted', 'integer', notNull)
    .addColumn('status', 'text', notNull)
    .addColumn('nextAt', 'bigint')
    .addColumn('runs', 'integer', defaultZero)
    .addColumn('failing', 'integer', defaultZero)
    .addColumn('createdAt', 'bigint', notNull)
    .execute();
  await db.schema.createIndex('jobs_status').on('jobs').columns(['status', 'personId']).execute();
  await db.schema
    .createTable('jobRuns')
    .addColumn('id', 'text', primaryKey)
    .addColumn('jobId', 'text', notNull)
    .addColumn('dueAt', 'bigint', notNull)
    .addColumn('firedAt', 'bigint', notNull)
    .addColumn('missed', 'integer', notNull)
    .execute();
  await db.schema.createIndex('job_runs_job').on('jobRuns').columns(['jobId', 'firedAt']).execute();
  await db.schema
    .createTable('cycles')
    .addColumn('id', 'text', primaryKey)
    .addColumn('outcome', 'text', notNull)
    .addColumn('news', 'text', notNull)
    .addColumn('problems', 'text', notNull)
    .addColumn('createdAt', 'bigint', notNull)
    .execute();
  await db.schema.createIndex('cycles_time').on('cycles').column('createdAt').execute();
}
