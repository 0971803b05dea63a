import { join } from 'node:path';
import { Kysely, sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { acquireHubLock, HUB_ALREADY_RUNNING_MESSAGE } from '../../../infrastructure/processes/hub-lock.ts';
import { createSqliteDialect } from '../../../store/sqlite.ts';
import { createTempDirectory } from '../../support/temp-context.ts';

function openTempDatabase() {
  const db = new Kysely({ dialect: createSqliteDialect(join(createTempDirectory(), 'test.db')) });
  onTestFinished(() => db.destroy());
  return db;
}

test.each([
  ['journal_mode', 'wal'],
  ['synchronous', 2],
  ['busy_timeout', 10_000],
  ['foreign_keys', 1],
  ['secure_delete', 1],
  ['temp_store', 2],
])('a connection has pragma %s = %s', async (pragma, expected) => {
  const { rows } = await sql<object>`pragma ${sql.raw(pragma)}`.execute(openTempDatabase());
  expect(rows.flatMap(Object.values)).toEqual([expected]);
});

test('rows are plain objects, and integers of any size are numbers', async () => {
  const { rows } = await sql`select 1 as small, 1 << 60 as large`.execute(openTempDatabase());
  expect(rows).toStrictEqual([{ small: 1, large: 2 ** 60 }]);
  expect(Object.getPrototypeOf(rows[0])).toBe(Object.prototype);
});

test('an object parameter is rejected', async () => {
  await expect(sql`select ${{}}, ${1}`.execute(openTempDatabase())).rejects.toThrow('SQL parameter 1');
});

test('a transaction that SQLite rolls back automatically rejects with the original error', async () => {
  const db = openTempDatabase();
  await sql`create table items (id integer primary key on conflict rollback)`.execute(db);
  const insertion = db.transaction().execute((tx) => sql`insert into items values (1), (1)`.execute(tx));
  await expect(insertion).rejects.toThrow('UNIQUE constraint failed');
});

test('the hub lock is exclusive until it is released, and releasing is idempotent', () => {
  const homeDirectory = createTempDirectory();
  const lock = acquireHubLock(homeDirectory);
  expect(() => acquireHubLock(homeDirectory)).toThrow(HUB_ALREADY_RUNNING_MESSAGE);
  lock[Symbol.dispose]();
  lock[Symbol.dispose]();
  acquireHubLock(homeDirectory)[Symbol.dispose]();
});
