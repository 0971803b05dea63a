// Migration 1 is released: the schema that it creates must equal the one in the version-1 fixtures.
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import pg from 'pg';
import { expect, inject, test } from 'vitest';
import { openDatabase } from '../../store/database.ts';
import { createDatabase } from '../support/postgres.ts';
import { createTempDirectory } from '../support/temp-context.ts';
import { extractHome, loadPostgresDump } from './fixture.ts';

const POSTGRES_SCHEMA_QUERIES = {
  columns: `
    select table_name, column_name, ordinal_position, data_type, character_maximum_length, is_nullable,
      column_default, collation_name, identity_generation, generation_expression
    from information_schema.columns where table_schema = 'public' order by 1, 3`,
  constraints: `
    select conrelid::regclass::text, conname, pg_get_constraintdef(oid)
    from pg_constraint where connamespace = 'public'::regnamespace order by 1, 2`,
  indexes: `select indexname, indexdef from pg_indexes where schemaname = 'public' order by 1`,
  sequences: `
    select sequencename, data_type::text, start_value, increment_by
    from pg_sequences where schemaname = 'public' order by 1`,
  triggers: `select tgname, pg_get_triggerdef(oid) from pg_trigger where not tgisinternal order by 1`,
};

async function runFirstMigration(homeDirectory: string, env: Record<string, string> = {}) {
  await (await openDatabase({ homeDirectory, env }, { to: 1 })).destroy();
}

function readSqliteSchema(homeDirectory: string) {
  using database = new DatabaseSync(join(homeDirectory, 'conductor.db'));
  return database.prepare('select type, name, tbl_name, sql from sqlite_schema order by type, name').all();
}

async function readPostgresSchema(databaseUrl: string) {
  await using stack = new AsyncDisposableStack();
  const client = stack.adopt(new pg.Client(databaseUrl), (client) => client.end());
  await client.connect();
  const schema: Record<string, unknown[]> = {};
  for (const [name, query] of Object.entries(POSTGRES_SCHEMA_QUERIES))
    schema[name] = (await client.query(query)).rows;
  return schema;
}

test('migration 1 creates the released schema on SQLite', async () => {
  const [releasedHomeDirectory, migratedHomeDirectory] = [createTempDirectory(), createTempDirectory()];
  await extractHome('version-1', 'sqlite', releasedHomeDirectory);
  await runFirstMigration(migratedHomeDirectory);

  const expected = readSqliteSchema(releasedHomeDirectory);
  expect(expected).toContainEqual(expect.objectContaining({ type: 'table', name: 'turns' }));
  expect(readSqliteSchema(migratedHomeDirectory)).toEqual(expected);
});

test.runIf(inject('postgres'))('migration 1 creates the released schema on PostgreSQL', async () => {
  const releasedUrl = await createDatabase(inject('postgres')!);
  const migratedUrl = await createDatabase(inject('postgres')!);
  await loadPostgresDump('version-1', releasedUrl);
  await runFirstMigration(createTempDirectory(), { CONDUCTOR_DATABASE_URL: migratedUrl });

  const expected = await readPostgresSchema(releasedUrl);
  expect(expected.columns).toContainEqual(expect.objectContaining({ table_name: 'turns' }));
  expect(await readPostgresSchema(migratedUrl)).toEqual(expected);
});
