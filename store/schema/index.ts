import { sql } from 'kysely';
import type { MigrationDb, MigrationStep } from './columns.ts';
import { type ConversationTables, createConversationTables } from './conversations.ts';
import { createHomeTables, createLeaseTables, type HomeTables, type LeaseTables } from './home.ts';
import { createJobTables, type JobTables } from './jobs.ts';
import { createMemoryTables, type MemoryTables } from './memories.ts';
import { createMissionTables, type MissionTables } from './missions.ts';
import { createPairingTables, createPeopleTables, type PairingTables, type PeopleTables } from './people.ts';
import { createTurnTables, type TurnTables } from './turns.ts';
import { createUsageTables, type UsageTables } from './usage.ts';

/** Times are epoch milliseconds, and structured values are JSON text. */
export type Tables = { versions: { version: number } } & HomeTables &
  LeaseTables &
  JobTables &
  MissionTables &
  MemoryTables &
  UsageTables &
  PairingTables &
  PeopleTables &
  ConversationTables &
  TurnTables;

/** One entry per version of the store. A released entry never changes. */
export const MIGRATIONS: readonly (readonly MigrationStep[])[] = [
  [
    createHomeTables,
    createLeaseTables,
    createPeopleTables,
    createPairingTables,
    createConversationTables,
    createTurnTables,
    createMemoryTables,
    createUsageTables,
    createJobTables,
    createMissionTables,
  ],
  [recordInitialWorkflowFormat],
];

/**
 * Version 2 stores the workflow format. Version 1 did not, and its workflows are of format 1. A store
 * without turns has no workflows yet, and takes the format of the first hub that runs on it.
 */
async function recordInitialWorkflowFormat(db: MigrationDb): Promise<void> {
  await sql`insert into state select 'workflowFormat', '1' where exists (select 1 from turns)`.execute(db);
}
