// A backup holds the store as an SQLite file for either source dialect, so backup and restore share this code.
import { Kysely, sql } from 'kysely';
import { type Db, isSqlite } from './database.ts';
import { getSchemaVersion, migrateDatabase } from './migrate.ts';
import type { Tables } from './schema/index.ts';
import { createSqliteDialect } from './sqlite.ts';

/** Rows per batch. Small, because one row can hold a tool result of several megabytes. */
const BATCH_SIZE = 100;

type Row = Record<string, unknown>;

/** Opens the SQLite database `file`, runs `callback`, checkpoints the WAL and closes the database. */
export async function withStoreFile<T>(file: string, callback: (db: Db) => Promise<T>): Promise<T> {
  await using db = new Kysely<Tables>({ dialect: createSqliteDialect(file) });
  const result = await callback(db);
  await sql`pragma wal_checkpoint(truncate)`.execute(db);
  return result;
}

/** Copies a consistent snapshot of `source` into the empty SQLite database `target`, without blocking writers. */
export function snapshotStore(source: Db, target: Db): Promise<void> {
  return source.connection().execute(async (reader) => {
    const beginStatement = isSqlite(source) ? 'begin' : 'begin isolation level repeatable read read only';
    await sql.raw(beginStatement).execute(reader);
    try {
      await migrateDatabase(target, 'sqlite', { to: await getSchemaVersion(reader) });
      const tables = await listStoreTables(target);
      await target.transaction().execute((tx) => replaceRows(tables, reader, tx));
    } finally {
      await sql`rollback`.execute(reader);
    }
  });
}

/**
 * Lists the tables of `sqliteDb` in creation order, so referenced tables come first. Excludes the full-text
 * indexes, which triggers populate.
 */
export async function listStoreTables(sqliteDb: Db): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`
    select name from sqlite_schema
    where name in (select name from pragma_table_list where type = 'table')
      and name not like 'sqlite%' and name != 'versions'
    order by rowid`.execute(sqliteDb);
  return rows.map(({ name }) => name);
}

/** Replaces the rows of `tables` in `target` with those in `source`. `target` must be a transaction. */
export async function replaceRows(tables: readonly string[], source: Db, target: Db): Promise<void> {
  for (const table of tables.toReversed()) await sql`delete from ${sql.table(table)}`.execute(target);
  for (const table of tables) {
    for await (const rows of readBatches(source, table))
      await (target as unknown as Kysely<Record<string, Row>>).insertInto(table).values(rows).execute();
    // The id of a deleted row must not be reused, because other rows can still reference it.
    const lastId = await getSequenceValue(source, table);
    if (lastId) await advanceSequence(target, table, lastId);
  }
}

async function* readBatches(db: Db, table: string): AsyncGenerator<Row[]> {
  if (isSqlite(db)) {
    for (let lastRowId: unknown = Number.MIN_SAFE_INTEGER; ;) {
      const { rows } = await sql<Row>`select rowid as "_rowId", * from ${sql.table(table)}
        where rowid > ${lastRowId} order by rowid limit ${BATCH_SIZE}`.execute(db);
      if (rows.length === 0) return;
      lastRowId = rows.at(-1)?._rowId;
      yield rows.map(({ _rowId, ...row }) => row);
    }
  }
  await sql`declare copy_cursor no scroll cursor for select * from ${sql.table(table)}`.execute(db);
  for (;;) {
    const { rows } = await sql<Row>`fetch ${sql.lit(BATCH_SIZE)} from copy_cursor`.execute(db);
    if (rows.length === 0) break;
    yield rows;
  }
  await sql`close copy_cursor`.execute(db);
}

async function getSequenceValue(db: Db, table: string): Promise<number | undefined> {
  const query = isSqlite(db)
    ? sql<{ value: number }>`select seq as value from sqlite_sequence where name = ${table}`
    : sql<{ value: number }>`select last_value as value from pg_sequences
        where schemaname = current_schema() and sequencename = ${`${table}_id_seq`}`;
  return (await query.execute(db)).rows[0]?.value;
}

/** Raises the id sequence of `table` to `minValue`. Never lowers it, because PostgreSQL does not roll back `setval`. */
async function advanceSequence(db: Db, table: string, minValue: number): Promise<void> {
  const value = Math.max(minValue, (await getSequenceValue(db, table)) ?? 0);
  if (isSqlite(db)) {
    await sql`delete from sqlite_sequence where name = ${table}`.execute(db);
    await sql`insert into sqlite_sequence values (${table}, ${sql.lit(value)})`.execute(db);
  } else await sql`select setval(pg_get_serial_sequence(${`"${table}"`}, 'id'), ${value})`.execute(db);
}
