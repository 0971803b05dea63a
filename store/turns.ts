import type { Selectable } from 'kysely';
import {
  type Audience,
  TURN_TRANSITIONS,
  type Turn,
  type TurnKind,
  type TurnStatus,
} from '../domain/conversations/turn.ts';
import { ConductorError } from '../domain/errors.ts';
import { assertTransition } from '../domain/transitions.ts';
import type { TurnRef } from '../domain/workflow-contract.ts';
import { type Db, isSqlite, lockRow } from './database.ts';
import type { Tables } from './schema/index.ts';

export interface NewTurn {
  readonly id: string;
  readonly kind: TurnKind;
  readonly personId: string;
  readonly channel: string;
  readonly audience: Audience;
  readonly conversationId?: string;
  readonly replyTo?: string;
  readonly parentId?: string;
  readonly session?: string;
  readonly allowedTools?: readonly string[];
}

/** Inserts a running turn. A no-op if its `id` already exists. */
export async function createTurn(db: Db, { allowedTools, ...turn }: NewTurn): Promise<void> {
  await db
    .insertInto('turns')
    .values({
      ...turn,
      allowedTools: allowedTools && JSON.stringify(allowedTools),
      status: 'running',
      round: 1,
      createdAt: Date.now(),
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export function toTurn(row: Selectable<Tables['turns']>): Turn {
  return { ...row, allowedTools: row.allowedTools === null ? null : JSON.parse(row.allowedTools) };
}

export async function findTurn(db: Db, id: string): Promise<Turn | undefined> {
  const row = await db.selectFrom('turns').selectAll().where('id', '=', id).executeTakeFirst();
  return row && toTurn(row);
}

export async function getTurn(db: Db, id: string): Promise<Turn> {
  const turn = await findTurn(db, id);
  if (!turn) throw new ConductorError('not-found', `There is no run ${id}.`);
  return turn;
}

/** Prevents any change to turn `id` until `tx` ends. */
export function lockTurn(tx: Db, id: string): Promise<void> {
  return lockRow(tx, 'turns', id);
}

export interface TurnTransition extends Pick<Turn, 'status'>, Partial<Pick<Turn, 'reason' | 'finishedAt'>> {
  readonly incrementRound?: boolean;
}

/**
 * The only function that changes a turn's status. Compare-and-set: returns the updated turn, or `undefined`
 * if its status is not in `fromStatuses` or its round is not `expectedRound`.
 */
export async function transitionTurn(
  db: Db,
  id: string,
  fromStatuses: readonly TurnStatus[],
  { incrementRound, ...columns }: TurnTransition,
  expectedRound?: number,
): Promise<Turn | undefined> {
  assertTransition(TURN_TRANSITIONS, fromStatuses, columns.status);
  let update = db.updateTable('turns').set(columns).where('id', '=', id).where('status', 'in', fromStatuses);
  if (incrementRound) update = update.set('round', (turn) => turn('round', '+', 1));
  if (expectedRound !== undefined) update = update.where('round', '=', expectedRound);
  const row = await update.returningAll().executeTakeFirst();
  return row && toTurn(row);
}

/** Records that the turn reached `round`. Returns false if it is not running or is already past that round. */
export async function tryAdvanceRound(db: Db, { turnId, round }: TurnRef): Promise<boolean> {
  const update = db
    .updateTable('turns')
    .set({ round })
    .where('id', '=', turnId)
    .where('status', '=', 'running')
    .where('round', '<=', round);
  return (await update.executeTakeFirst()).numUpdatedRows > 0;
}

export async function setReplyTarget(db: Db, id: string, replyTo: string | null): Promise<void> {
  await db.updateTable('turns').set({ replyTo }).where('id', '=', id).execute();
}

/** A conversation has at most one running turn. */
export async function findRunningTurn(db: Db, conversationId: string): Promise<Turn | undefined> {
  const row = await db
    .selectFrom('turns')
    .selectAll()
    .where('status', '=', 'running')
    .where('conversationId', '=', conversationId)
    .executeTakeFirst();
  return row && toTurn(row);
}

export async function findFirstTurn(db: Db, conversationId: string): Promise<Turn | undefined> {
  const row = await db
    .selectFrom('turns')
    .selectAll()
    .where('conversationId', '=', conversationId)
    .orderBy('createdAt')
    .limit(1)
    .executeTakeFirst();
  return row && toTurn(row);
}

/** Lists the turns of a mission's tasks, oldest first. */
export async function listChildTurns(db: Db, parentId: string): Promise<Turn[]> {
  const rows = await db
    .selectFrom('turns')
    .selectAll()
    .where('parentId', '=', parentId)
    .orderBy('createdAt')
    .execute();
  return rows.map(toTurn);
}

/** Locks and returns the conversation's turns that are running, paused, or have a call awaiting approval. */
export async function lockOpenTurns(tx: Db, conversationId: string, personId?: string): Promise<Turn[]> {
  const awaitingApproval = tx.selectFrom('calls').select('turnId').where('status', '=', 'waiting');
  let query = tx
    .selectFrom('turns')
    .selectAll()
    .where('conversationId', '=', conversationId)
    .where((turn) =>
      turn.or([turn('status', 'in', ['running', 'paused']), turn('id', 'in', awaitingApproval)]),
    );
  if (personId !== undefined) query = query.where('personId', '=', personId);
  return (await (isSqlite(tx) ? query : query.forNoKeyUpdate()).execute()).map(toTurn);
}

/** Returns the earliest time at which the turn's work was requested or became due. */
export async function getEarliestTriggerTime(db: Db, turn: Turn): Promise<number> {
  const triggers = await db
    .selectFrom('turns')
    .select('createdAt as time')
    .where('id', 'in', [turn.id, turn.parentId ?? turn.id])
    .unionAll(
      db
        .selectFrom('messages')
        .select('createdAt as time')
        .where('turnId', '=', turn.id)
        .where('role', '=', 'user'),
    )
    .unionAll(db.selectFrom('jobRuns').select('dueAt as time').where('id', '=', turn.id))
    .execute();
  return triggers.reduce((earliest, { time }) => Math.min(earliest, time), turn.createdAt);
}
