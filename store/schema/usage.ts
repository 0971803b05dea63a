import type { CreateTableBuilder, Generated } from 'kysely';
import type { DailyUsage, ModelCall } from '../../domain/models/usage.ts';
import { createTableWithSerialId, type MigrationDb, notNull, type SqlDialect } from './columns.ts';

export interface UsageTables {
  /** One row per model call that returned a response. */
  modelCalls: ModelCall & {
    id: Generated<number>;
    turnId: string;
    /** Null for an auxiliary call, which is not a step of the turn. */
    round: number | null;
    /** `step`, or the purpose of an auxiliary call, such as `routing` or `summary`. */
    purpose: string;
  };
  /** Daily totals. They keep the cost of a budget check constant, and outlive the `modelCalls` rows. */
  dailyUsage: DailyUsage;
}

function addTokenColumns(table: CreateTableBuilder<string, string>): CreateTableBuilder<string, string> {
  return table
    .addColumn('provider', 'text', notNull)
    .addColumn('model', 'text', notNull)
    .addColumn('input', 'bigint', notNull)
    .addColumn('cacheRead', 'bigint', notNull)
    .addColumn('cacheWrite', 'bigint', notNull)
    .addColumn('output', 'bigint', notNull);
}

export async function createUsageTables(db: MigrationDb, dialect: SqlDialect): Promise<void> {
  await addTokenColumns(createTableWithSerialId(db, 'modelCalls', dialect))
    .addColumn('turnId', 'text', notNull)
    .addColumn('round', 'integer')
    .addColumn('purpose', 'text', notNull)
    .addColumn('startedAt', 'bigint', notNull)
    .addColumn('durationMs', 'integer', notNull)
    .execute();
  await db.schema.createIndex('modelCalls_turn').on('modelCalls').column('turnId').execute();

  await addTokenColumns(db.schema.createTable('dailyUsage'))
    .addColumn('day', 'text', notNull)
    .addColumn('personId', 'text', notNull)
    .addColumn('kind', 'text', notNull)
    .addColumn('calls', 'integer', notNull)
    .addPrimaryKeyConstraint('dailyUsage_key', ['day', 'personId', 'kind', 'provider', 'model'])
    .execute();
}
