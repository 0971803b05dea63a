import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';
import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
  type SqliteStatement,
} from 'kysely';
import { sanitizeSqlParameter } from './sanitize-parameter.ts';

const MAX_CACHED_STATEMENTS = 500;

/** `temp_store` keeps sorted rows and statement journals out of the system's temporary directory. */
const CONNECTION_PRAGMAS = `
  pragma busy_timeout = 10000;
  pragma journal_mode = wal;
  pragma synchronous = full;
  pragma foreign_keys = on;
  pragma secure_delete = on;
  pragma temp_store = memory;
`;

/** Acquires the write lock at `begin`: upgrading a read transaction fails if another process has written since. */
class ImmediateTransactionDriver extends SqliteDriver {
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw('begin immediate'));
  }
}

/** Creates a dialect with one connection to `file`. Kysely serializes access to that connection. */
export function createSqliteDialect(file: string): Dialect {
  const config = { database: async () => openConnection(file) };
  return Object.assign(new SqliteDialect(config), {
    createDriver: (): Driver => new ImmediateTransactionDriver(config),
  });
}

function openConnection(file: string): SqliteDatabase {
  // Without `readBigInts`, reading an integer above `Number.MAX_SAFE_INTEGER` throws.
  const database = new DatabaseSync(file, { readBigInts: true });
  try {
    database.exec(CONNECTION_PRAGMAS);
  } catch (error) {
    database.close();
    throw error;
  }
  const statementCache = new Map<string, SqliteStatement>();
  return {
    close() {
      if (database.isOpen) database.close();
    },
    // Kysely reads this to detect an automatic rollback, after which its own `rollback` would mask the error.
    get inTransaction() {
      return database.isTransaction;
    },
    prepare(sql) {
      if (statementCache.size > MAX_CACHED_STATEMENTS) statementCache.clear();
      return statementCache.getOrInsertComputed(sql, () => adaptStatement(database.prepare(sql)));
    },
  };
}

function adaptStatement(statement: StatementSync): SqliteStatement {
  return {
    reader: statement.columns().length > 0,
    all: (parameters) => statement.all(...toSqlValues(parameters)).map(toPlainObject),
    run: (parameters) => statement.run(...toSqlValues(parameters)),
    iterate: (parameters) => statement.iterate(...toSqlValues(parameters)).map(toPlainObject),
  };
}

/** Rejects objects other than blobs: `node:sqlite` would read a leading one as named parameters and shift the rest. */
function toSqlValues(parameters: readonly unknown[]): SQLInputValue[] {
  return parameters.map((parameter, index) => {
    if (typeof parameter === 'object' && parameter !== null && !ArrayBuffer.isView(parameter))
      throw new TypeError(`SQL parameter ${index + 1} is an object, which SQLite cannot bind.`);
    return sanitizeSqlParameter(parameter) as SQLInputValue;
  });
}

/** Converts a null-prototype row with `bigint` integers to what the PostgreSQL dialect returns: an object with numbers. */
function toPlainObject(row: Record<string, unknown>): object {
  const result: Record<string, unknown> = {};
  for (const column in row) {
    const value = row[column];
    result[column] = typeof value === 'bigint' ? Number(value) : value;
  }
  return result;
}
