import { type Kysely, sql } from 'kysely';
import { ConductorError } from '../domain/errors.ts';
import type { SqlDialect } from './schema/columns.ts';
import { MIGRATIONS, type Tables } from './schema/index.ts';

const MIGRATION_LOCK_ID = 0x636f6e64;

export interface MigrateOptions {
  /** The target schema version. Defaults to the latest. */
  readonly to?: number;
  /** Runs before an existing store is migrated. If it throws, the store is unchanged. */
  beforeUpgrade?(this: void, db: Kysely<Tables>): Promise<unknown>;
}

/** Applies the pending migrations in one transaction, under a cross-process lock. */
export async function migrateDatabase(
  db: Kysely<Tables>,
  dialect: SqlDialect,
  { to: targetVersion = MIGRATIONS.length, beforeUpgrade }: MigrateOptions = {},
): Promise<void> {
  const initialVersion = await getSchemaVersion(db).catch(() => 0);
  if (initialVersion === targetVersion) return;
  if (initialVersion > 0 && initialVersion < targetVersion) await beforeUpgrade?.(db);
  await db.transaction().execute(async (tx) => {
    if (dialect === 'postgres') await sql`select pg_advisory_xact_lock(${MIGRATION_LOCK_ID})`.execute(tx);
    await tx.schema.createTable('versions').ifNotExists().addColumn('version', 'integer').execute();
    const version = await getSchemaVersion(tx);
    if (version > targetVersion) {
      throw new ConductorError(
        'configuration',
        'The store was written by a newer Conductor, and is untouched.',
        {
          hint: 'Upgrade Conductor to open it.',
        },
      );
    }
    for (const steps of MIGRATIONS.slice(version, targetVersion))
      for (const step of steps) await step(tx, dialect);
    await tx.insertInto('versions').values({ version: targetVersion }).execute();
  });
}

export async function getSchemaVersion(db: Kysely<Tables>): Promise<number> {
  const row = await db.selectFrom('versions').select('version').orderBy('version', 'desc').executeTakeFirst();
  return row?.version ?? 0;
}
