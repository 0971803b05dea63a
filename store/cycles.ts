import type { Selectable } from 'kysely';
import type { Turn } from '../domain/conversations/turn.ts';
import { type Cycle, NOTIFY_OWNER_TOOL } from '../domain/proactive.ts';
import type { ToolCall } from '../domain/tool-calls/tool-call.ts';
import type { Db } from './database.ts';
import type { Tables } from './schema/index.ts';
import { toToolCall } from './tool-calls.ts';

function toCycle({ id, outcome, news, problems, createdAt }: Selectable<Tables['cycles']>): Cycle {
  return { id, outcome, newObservationKeys: JSON.parse(news), errors: JSON.parse(problems), createdAt };
}

export async function insertCycle(
  db: Db,
  { id, outcome, newObservationKeys, errors }: Omit<Cycle, 'createdAt'>,
): Promise<void> {
  await db
    .insertInto('cycles')
    .values({
      id,
      outcome,
      news: JSON.stringify(newObservationKeys),
      problems: JSON.stringify(errors),
      createdAt: Date.now(),
    })
    .execute();
}

/** Finds the latest cycle that started a model run. */
export async function findLastReasonedCycle(db: Db): Promise<Cycle | undefined> {
  const row = await db
    .selectFrom('cycles')
    .selectAll()
    .where('outcome', '=', 'reasoned')
    .orderBy('createdAt', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row && toCycle(row);
}

/** Lists cycles with the status of their turns, newest first. */
export async function listRecentCycles(db: Db, limit: number): Promise<(Cycle & Pick<Turn, 'status'>)[]> {
  const rows = await db
    .selectFrom('cycles')
    .innerJoin('turns', 'turns.id', 'cycles.id')
    .selectAll('cycles')
    .select('status')
    .orderBy('cycles.createdAt', 'desc')
    .limit(limit)
    .execute();
  return rows.map((row) => ({ ...toCycle(row), status: row.status }));
}

export async function hasRunningCycle(db: Db): Promise<boolean> {
  const row = await db
    .selectFrom('turns')
    .select('id')
    .where('status', '=', 'running')
    .where('kind', '=', 'cycle')
    .executeTakeFirst();
  return row !== undefined;
}

/** Lists the notifications, and the waiting or denied calls, of cycles created after `since`. Newest first. */
export async function listCycleNotificationCalls(db: Db, since: number, limit: number): Promise<ToolCall[]> {
  const rows = await db
    .selectFrom('calls')
    .innerJoin('turns', 'turns.id', 'calls.turnId')
    .selectAll('calls')
    .where('kind', '=', 'cycle')
    .where('turns.createdAt', '>', since)
    .where((call) =>
      call.or([call('calls.status', 'in', ['waiting', 'denied']), call('tool', '=', NOTIFY_OWNER_TOOL)]),
    )
    .orderBy('calls.createdAt', 'desc')
    .limit(limit)
    .execute();
  return rows.map(toToolCall);
}
