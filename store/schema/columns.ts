import type { ColumnDefinitionBuilder, CreateTableBuilder, Kysely } from 'kysely';

export type SqlDialect = 'sqlite' | 'postgres';

/** Omits the table types, because they describe the latest schema and not the migration's version. */
export type MigrationDb = Pick<Kysely<unknown>, 'schema' | 'getExecutor'>;
export type MigrationStep = (db: MigrationDb, dialect: SqlDialect) => Promise<void>;

/** A boolean representation that both SQLite and PostgreSQL can store. */
export type SqlBoolean = 0 | 1;

export function toSqlBoolean(value: boolean | undefined): SqlBoolean {
  return value ? 1 : 0;
}

export function notNull(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder {
  return column.notNull();
}

export function primaryKey(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder {
  return column.primaryKey().notNull();
}

export function defaultZero(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder {
  return column.notNull().defaultTo(0);
}

/** Returns the builder for table `name` with an auto-incrementing `id` primary key. */
export function createTableWithSerialId(
  db: MigrationDb,
  name: string,
  dialect: SqlDialect,
): CreateTableBuilder<string, 'id'> {
  const table = db.schema.createTable(name);
  return dialect === 'sqlite'
    ? table.addColumn('id', 'integer', (column) => column.primaryKey().autoIncrement())
    : table.addColumn('id', 'bigserial', primaryKey);
}
