import type { Generated } from 'kysely';
import type { MissionTask } from '../../domain/missions/mission.ts';
import {
  createTableWithSerialId,
  type MigrationDb,
  notNull,
  primaryKey,
  type SqlBoolean,
  type SqlDialect,
} from './columns.ts';

export interface MissionTables {
  /** A mission has the same ID as the turn that stores its status. */
  missions: {
    id: string;
    objective: string;
    tainted: SqlBoolean;
    lessons: string;
    score: number | null;
    recommendations: string;
  };
  tasks: Pick<MissionTask, 'role' | 'generation' | 'turnId' | 'status' | 'result'> & {
    id: Generated<number>;
    missionId: string;
    step: string;
    outside: SqlBoolean;
  };
  /** The result summary of each finished step. */
  commits: {
    id: string;
    missionId: string;
    parentId: string | null;
    step: string;
    summary: string;
    outside: SqlBoolean;
    createdAt: number;
  };
}

export async function createMissionTables(db: MigrationDb, dialect: SqlDialect): Promise<void> {
  await db.schema
    .createTable('missions')
    .addColumn('id', 'text', primaryKey)
    .addColumn('objective', 'text', notNull)
    .addColumn('tainted', 'integer', notNull)
    .addColumn('lessons', 'text', notNull)
    .addColumn('score', 'integer')
    .addColumn('recommendations', 'text', notNull)
    .execute();
  await createTableWithSerialId(db, 'tasks', dialect)
    .addColumn('missionId', 'text', notNull)
    .addColumn('role', 'text', notNull)
    .addColumn('generation', 'integer', notNull)
    .addColumn('step', 'text', notNull)
    .addColumn('turnId', 'text')
    .addColumn('status', 'text', notNull)
    .addColumn('result', 'text', notNull)
    .addColumn('outside', 'integer', notNull)
    .execute();
  await db.schema.createIndex('tasks_mission').on('tasks').column('missionId').execute();
  await db.schema
    .createTable('commits')
    .addColumn('id', 'text', primaryKey)
    .addColumn('missionId', 'text', notNull)
    .addColumn('parentId', 'text')
    .addColumn('step', 'text', notNull)
    .addColumn('summary', 'text', notNull)
    .addColumn('outside', 'integer', notNull)
    .addColumn('createdAt', 'bigint', notNull)
    .execute();
  await db.schema.createIndex('commits_mission').on('commits').column('missionId').execute();
}
