import { setTimeout as sleep } from 'node:timers/promises';
import { generateId } from '../domain/ids.ts';
import type { Db } from './database.ts';

const POLL_INTERVAL_MS = 100;

/**
 * Runs `callback` while holding the cross-process lease `name`. The lease expires after `ttlMs` in case its
 * holder crashes, so `callback` must finish well within it. Holds no transaction. `signal` aborts the wait.
 */
export async function withLease<T>(
  db: Db,
  name: string,
  ttlMs: number,
  callback: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const holder = generateId();

  async function tryAcquireLease(): Promise<boolean> {
    const now = Date.now();
    const lease = { holder, expiresAt: now + ttlMs };
    const acquired = await db
      .insertInto('leases')
      .values({ name, ...lease })
      .onConflict((conflict) =>
        conflict.column('name').doUpdateSet(lease).where('leases.expiresAt', '<', now),
      )
      .returning('holder')
      .executeTakeFirst();
    return acquired !== undefined;
  }

  while (!(await tryAcquireLease())) await sleep(POLL_INTERVAL_MS, undefined, { signal });
  try {
    return await callback();
  } finally {
    await db.deleteFrom('leases').where('name', '=', name).where('holder', '=', holder).execute();
  }
}

export async function deleteAllLeases(db: Db): Promise<void> {
  await db.deleteFrom('leases').execute();
}
