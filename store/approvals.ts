import type { Turn } from '../domain/conversations/turn.ts';
import type { ToolCall } from '../domain/tool-calls/tool-call.ts';
import type { Db } from './database.ts';
import { toToolCall } from './tool-calls.ts';

/** Lists the calls that await a decision by `approverId`, oldest first, up to `maxCount` if given. */
export async function listPendingApprovals(
  db: Db,
  approverId: string,
  maxCount?: number,
): Promise<ToolCall[]> {
  const query = db
    .selectFrom('calls')
    .selectAll()
    .where('status', '=', 'waiting')
    .where('approverId', '=', approverId)
    .orderBy('createdAt');
  return (await (maxCount === undefined ? query : query.limit(maxCount)).execute()).map(toToolCall);
}

/** Counts the calls that await a decision by `approverId`, or by anyone if it is omitted. */
export async function countPendingApprovals(db: Db, approverId?: string): Promise<number> {
  const query = db
    .selectFrom('calls')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where((call) => call.and({ status: 'waiting', approverId }));
  return (await query.executeTakeFirstOrThrow()).count;
}

/** Returns the ID of an identical call that awaits approval in a turn of the same person and kind. */
export async function findDuplicatePendingCall(
  db: Db,
  turn: Turn,
  tool: string,
  resolvedArgs: object,
): Promise<string | undefined> {
  const row = await db
    .selectFrom('calls')
    .innerJoin('turns', 'turns.id', 'calls.turnId')
    .select('calls.id')
    .where('calls.status', '=', 'waiting')
    .where('tool', '=', tool)
    .where('args', '=', JSON.stringify(resolvedArgs))
    .where('personId', '=', turn.personId)
    .where('kind', '=', turn.kind)
    .executeTakeFirst();
  return row?.id;
}

export async function insertAllowance(db: Db, personId: string, tool: string): Promise<void> {
  await db
    .insertInto('allowances')
    .values({ personId, tool })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function isAlwaysAllowed(db: Db, personId: string, tool: string): Promise<boolean> {
  const query = db.selectFrom('allowances').select('tool').where('personId', '=', personId);
  return (await query.where('tool', '=', tool).executeTakeFirst()) !== undefined;
}

export async function listAlwaysAllowedTools(db: Db, personId: string): Promise<string[]> {
  const rows = await db
    .selectFrom('allowances')
    .select('tool')
    .where('personId', '=', personId)
    .orderBy('tool')
    .execute();
  return rows.map(({ tool }) => tool);
}

/** Returns whether `tool` was always allowed. */
export async function revokeAllowance(db: Db, personId: string, tool: string): Promise<boolean> {
  const deletion = db.deleteFrom('allowances').where('personId', '=', personId).where('tool', '=', tool);
  return (await deletion.executeTakeFirst()).numDeletedRows > 0;
}
