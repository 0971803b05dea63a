import { type Generated, sql } from 'kysely';
import {
  createTableWithSerialId,
  type MigrationDb,
  notNull,
  primaryKey,
  type SqlBoolean,
  type SqlDialect,
} from './columns.ts';

export interface MemoryTables {
  memories: {
    id: Generated<number>;
    personId: string;
    text: string;
    /** Hash of `text`, for deduplication per person. */
    digest: string;
    category: string;
    importance: number;
    tags: string;
    outside: SqlBoolean;
    terms: string;
    createdAt: number;
  };
  /** The calls that contain a copy of a memory. A row outlives its memory, so a retry cannot recreate it. */
  memoryCalls: { memoryId: number; callId: string; stored: SqlBoolean };
  /** One row per indexed message. `id` is the message ID. */
  messageTerms: { id: number; conversationId: string; seq: number; terms: string };
}

/**
 * Tables with a `terms` column, which is identical on both databases and is the source of the search index.
 */
export type SearchableTable = 'memories' | 'messageTerms';

function buildIndexStatements(table: SearchableTable, dialect: SqlDialect): string[] {
  const index = `"${table}Index"`;
  if (dialect === 'postgres') {
    const vector = `array_to_tsvector(string_to_array(terms, ' '))`;
    return [`create index ${index} on "${table}" using gin (${vector}) with (fastupdate = off)`];
  }
  const insertEntry = `insert into ${index} (rowid, terms) values (new.id, new.terms);`;
  const deleteEntry = `insert into ${index} (${index}, rowid, terms) values ('delete', old.id, old.terms);`;
  return [
    `create virtual table ${index} using fts5
      (terms, content = '${table}', content_rowid = 'id', tokenize = 'ascii', detail = none, columnsize = 0)`,
    `create trigger ${table}_added after insert on "${table}" begin ${insertEntry} end`,
    `create trigger ${table}_removed after delete on "${table}" begin ${deleteEntry} end`,
    `create trigger ${table}_changed after update of terms on "${table}" begin ${deleteEntry} ${insertEntry} end`,
  ];
}

export async function createMemoryTables(db: MigrationDb, dialect: SqlDialect): Promise<void> {
  await createTableWithSerialId(db, 'memories', dialect)
    .addColumn('personId', 'text', notNull)
    .addColumn('text', 'text', notNull)
    .addColumn('digest', 'text', notNull)
    .addColumn('category', 'text', notNull)
    .addColumn('importance', 'double precision', notNull)
    .addColumn('tags', 'text', notNull)
    .addColumn('outside', 'integer', notNull)
    .addColumn('terms', 'text', notNull)
    .addColumn('createdAt', 'bigint', notNull)
    .addUniqueConstraint('memories_text', ['personId', 'digest'])
    .execute();
  await db.schema.createIndex('memories_person').on('memories').columns(['personId', 'id']).execute();

  await db.schema
    .createTable('memoryCalls')
    .addColumn('memoryId', 'bigint', notNull)
    .addColumn('callId', 'text', (column) => column.notNull().references('calls.id').onDelete('cascade'))
    .addColumn('stored', 'integer', notNull)
    .addPrimaryKeyConstraint('memoryCalls_key', ['callId', 'memoryId'])
    .execute();
  await db.schema.createIndex('memoryCalls_memory').on('memoryCalls').column('memoryId').execute();

  await db.schema
    .createTable('messageTerms')
    .addColumn('id', dialect === 'sqlite' ? 'integer' : 'bigint', (column) =>
      primaryKey(column).references('messages.id').onDelete('cascade'),
    )
    .addColumn('conversationId', 'text', notNull)
    .addColumn('seq', 'integer', notNull)
    .addColumn('terms', 'text', notNull)
    .execute();
  await db.schema
    .createIndex('messageTerms_order')
    .on('messageTerms')
    .columns(['conversationId', 'seq'])
    .execute();
  await db.schema.createIndex('conversations_person').on('conversations').column('personId').execute();

  for (const table of ['memories', 'messageTerms'] as const) {
    for (const statement of buildIndexStatements(table, dialect)) await sql.raw(statement).execute(db);
  }
}
