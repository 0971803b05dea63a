import { randomBytes } from 'node:crypto';
import type { AppContext } from '../../services/app-context.ts';
import { withLease } from '../../store/leases.ts';
import { listRunningHttpServers, writeHttpServerRecord } from './http-server-record.ts';

const TOKEN_SECRET_NAME = 'mcp.token';

/**
 * Returns the bearer token of the HTTP server. It is persisted so that client configurations stay valid. The
 * server reads it on every request, so `renew` invalidates the previous token immediately.
 */
export async function getOrCreateHttpToken(
  { db, secrets, config }: AppContext,
  { renew = false } = {},
): Promise<string> {
  const storedToken = !renew && (await secrets.get(TOKEN_SECRET_NAME));
  if (storedToken) return storedToken;
  return withLease(db, TOKEN_SECRET_NAME, 10_000, async () => {
    if (renew || !(await secrets.get(TOKEN_SECRET_NAME)))
      await secrets.set(TOKEN_SECRET_NAME, randomBytes(32).toString('hex'));
    const token = (await secrets.get(TOKEN_SECRET_NAME)) ?? '';
    for (const record of listRunningHttpServers(config.homeDirectory))
      await writeHttpServerRecord(config.homeDirectory, { ...record, token });
    return token;
  });
}
