import { join } from 'node:path';
import { Kysely, SqliteAdapter, sql } from 'kysely';
import { ConductorError, toConductorError } from '../domain/errors.ts';
import type { Config } from '../domain/ports.ts';
import { type MigrateOptions, migrateDatabase } from './migrate.ts';
import type { Tables } from './schema/index.ts';

export type Db = Kysely<Tables>;

/** Opens and migrates the store: PostgreSQL if `CONDUCTOR_DATABASE_URL` is set, otherwise SQLite. */
export async function openDatabase(
  config: Pick<Config, 'homeDirectory' | 'env'>,
  options?: MigrateOptions,
): Promise<Db> {
  const url = config.env.CONDUCTOR_DATABASE_URL;
  const dialect = url
    ? (await import('./postgres.ts')).createPostgresDialect(url)
    : (await import('./sqlite.ts')).createSqliteDialect(join(config.homeDirectory, 'conductor.db'));
  const db = new Kysely<Tables>({ dialect });
  try {
    await migrateDatabase(db, isSqlite(db) ? 'sqlite' : 'postgres', options);
  } catch (error) {
    await db.destroy();
    if (!url || error instanceof ConductorError) throw error;
    throw new ConductorError(
      'configuration',
      `PostgreSQL cannot be used. ${toConductorError(error).message}`,
      {
        hint: 'Check CONDUCTOR_DATABASE_URL, and that the server is up.',
        cause: error,
      },
    );
  }
  return db;
}

export function isSqlite(db: Db): boolean {
  return db.getExecutor().adapter instanceof SqliteAdapter;
}

/** Runs `callback` in a new transaction, or in `db` if it is already a transaction. */
export function withTransaction<T>(db: Db, callback: (db: Db) => Promise<T>): Promise<T> {
  return db.isTransaction ? callback(db) : db.transaction().execute(callback);
}

/** Locks the row `id` of `table` until `tx` ends. On SQLite, a transaction already excludes every other writer. */
export async function lockRow(
  tx: Db,
  table: 'conversations' | 'turns' | 'missions' | 'people',
  id: string,
): Promise<void> {
  if (!isSqlite(tx)) await tx.selectFrom(table).select('id').where('id', '=', id).forNoKeyUpdate().execute();
}

/** Returns the first problem that SQLite's integrity check finds, or `undefined` if there is none. */
export async function findSqliteCorruption(db: Db): Promise<string | undefined> {
  const { rows } = await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(db);
  return rows.find((row) => row.quick_check !== 'ok')?.quick_check;
}

/** Removes old page images from SQLite's write-ahead log, so that deleted content cannot be recovered from it. */
export async function purgeDeletedContent(db: Db): Promise<void> {
  if (isSqlite(db)) await sql`pragma wal_checkpoint(truncate)`.execute(db);
}
