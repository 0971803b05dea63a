// Read-only queries over turns, for `conductor runs`, `status`, metrics and proactive mode.

import type { Turn, TurnKind, TurnStatus } from '../domain/conversations/turn.ts';
import type { Db } from './database.ts';
import { toTurn } from './turns.ts';

export interface RunFilter {
  readonly kind?: TurnKind;
  readonly status?: TurnStatus;
  readonly channel?: string;
}

/** Lists top-level runs, newest first. */
export async function listRuns(db: Db, { kind, status, channel }: RunFilter, limit: number): Promise<Turn[]> {
  let query = db.selectFrom('turns').selectAll();
  if (status === 'paused') {
    // A mission or a direct call stays `running` while it awaits approval, so the calls are checked instead.
    const waitingRunIds = db
      .selectFrom('calls')
      .innerJoin('turns as callTurns', 'callTurns.id', 'calls.turnId')
      .select(({ fn }) => fn.coalesce('callTurns.parentId', 'callTurns.id').as('id'))
      .where('calls.status', '=', 'waiting');
    query = query.where('id', 'in', waitingRunIds);
  } else {
    query = query.where('parentId', 'is', null);
    if (status) query = query.where('status', '=', status);
  }
  if (kind) query = query.where('kind', '=', kind);
  if (channel) query = query.where('channel', '=', channel);
  return (await query.orderBy('createdAt', 'desc').limit(limit).execute()).map(toTurn);
}

/** Counts a person's turns created after `since`, by kind. */
export function countTurnsByKind(
  db: Db,
  personId: string,
  since: number,
): Promise<{ kind: TurnKind; count: number }[]> {
  return db
    .selectFrom('turns')
    .select(({ fn }) => ['kind', fn.countAll<number>().as('count')])
    .where('createdAt', '>', since)
    .where('personId', '=', personId)
    .groupBy('kind')
    .execute();
}

export interface FinishedTurn extends Pick<Turn, 'kind' | 'status'> {
  readonly durationMs: number;
  readonly requiredApproval: boolean;
}

/** Lists the turns that finished after `start`, up to and including `end`. */
export async function listFinishedTurns(db: Db, start: number, end: number): Promise<FinishedTurn[]> {
  const rows = await db
    .selectFrom('turns')
    .select(['kind', 'status', 'createdAt', 'finishedAt'])
    .select((turn) =>
      turn
        .selectFrom('calls')
        .select('calls.id')
        .whereRef('turnId', '=', 'turns.id')
        .where('verdict', '=', 'ask')
        .limit(1)
        .as('approvalCallId'),
    )
    .where('finishedAt', '>', start)
    .where('finishedAt', '<=', end)
    .execute();
  return rows.map(({ kind, status, createdAt, finishedAt, approvalCallId }) => ({
    kind,
    status,
    durationMs: Number(finishedAt) - createdAt,
    requiredApproval: approvalCallId !== null,
  }));
}

export interface StuckRun {
  readonly id: string;
  readonly kind: string;
  readonly createdAt: number;
}

/**
 * Lists running turns without progress after `since`. Excludes a mission's own row, which only waits for child runs.
 */
export function listStuckRuns(db: Db, since: number): Promise<StuckRun[]> {
  const running = db
    .selectFrom('turns')
    .select(['id', 'kind', 'createdAt'])
    .where('status', '=', 'running')
    .where('createdAt', '<', since);
  return running
    .where((turn) => turn.or([turn('kind', '!=', 'mission'), turn('conversationId', 'is not', null)]))
    .where((turn) => {
      const steps = turn
        .selectFrom('messages')
        .select('messages.id')
        .whereRef('turnId', '=', 'turns.id')
        .where('messages.createdAt', '>=', since);
      const calls = turn
        .selectFrom('calls')
        .select('calls.id')
        .whereRef('turnId', '=', 'turns.id')
        .where((call) =>
          call.or([
            call('calls.status', '=', 'waiting'),
            call('startedAt', '>=', since),
            call('decidedAt', '>=', since),
          ]),
        );
      return turn.not(turn.or([turn.exists(steps), turn.exists(calls)]));
    })
    .orderBy('createdAt')
    .execute();
}
