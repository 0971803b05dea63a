import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  PostgresDialect,
  PostgresQueryCompiler,
  type QueryCompiler,
} from 'kysely';
import pg from 'pg';
import { sanitizeSqlParameter } from './sanitize-parameter.ts';

/** Without TCP keep-alive, a query to an unreachable host would hang indefinitely. */
const KEEP_ALIVE_OPTIONS = { keepAlive: true, keepAliveInitialDelayMillis: 10_000 };
/** A worker that hangs or disconnects during a transaction must not keep a conversation locked. */
const SET_IDLE_TIMEOUT_QUERY = CompiledQuery.raw("set idle_in_transaction_session_timeout = '60s'");

class SanitizingQueryCompiler extends PostgresQueryCompiler {
  protected override addParameter(parameter: unknown): void {
    super.addParameter(sanitizeSqlParameter(parameter));
  }
}

export function createPostgresDialect(connectionString: string): Dialect {
  // Timestamps and counts are 64-bit columns whose values fit in a JavaScript number.
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const pool = new pg.Pool({
    connectionString,
    types,
    connectionTimeoutMillis: 10_000,
    ...KEEP_ALIVE_OPTIONS,
  });
  // The affected query reports a lost connection. An unhandled `error` event would crash the process.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  async function onCreateConnection(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(SET_IDLE_TIMEOUT_QUERY);
  }
  return Object.assign(new PostgresDialect({ pool, onCreateConnection }), {
    createQueryCompiler: (): QueryCompiler => new SanitizingQueryCompiler(),
  });
}
