import type { TokenUsage } from '../domain/models/model.ts';
import {
  type DailyUsage,
  INCOMPLETE_RESPONSE_PURPOSE,
  type ModelCall,
  type UsageRecord,
} from '../domain/models/usage.ts';
import type { TurnRef } from '../domain/workflow-contract.ts';
import { type Db, withTransaction } from './database.ts';

/** Stores one model call, and adds it to the totals of `day`. */
export function insertUsage(
  db: Db,
  { usageOwner, call, purpose, round }: UsageRecord,
  day: string,
): Promise<void> {
  const { startedAt: _startedAt, durationMs: _durationMs, ...tokenUsage } = call;
  return withTransaction(db, async (tx) => {
    await tx
      .insertInto('modelCalls')
      .values({ ...call, turnId: usageOwner.id, round, purpose })
      .execute();
    await tx
      .insertInto('dailyUsage')
      .values({
        ...tokenUsage,
        day,
        personId: usageOwner.personId,
        kind: usageOwner.kind,
        calls: 1,
      })
      .onConflict((conflict) =>
        conflict.columns(['day', 'personId', 'kind', 'provider', 'model']).doUpdateSet((row) => ({
          calls: row('dailyUsage.calls', '+', 1),
          input: row('dailyUsage.input', '+', call.input),
          cacheRead: row('dailyUsage.cacheRead', '+', call.cacheRead),
          cacheWrite: row('dailyUsage.cacheWrite', '+', call.cacheWrite),
          output: row('dailyUsage.output', '+', call.output),
        })),
      )
      .execute();
  });
}

/** Lists the provider and model of each incomplete response to the step. */
export function listIncompleteResponses(
  db: Db,
  { turnId, round }: TurnRef,
): Promise<Pick<ModelCall, 'provider' | 'model'>[]> {
  return db
    .selectFrom('modelCalls')
    .select(['provider', 'model'])
    .where('turnId', '=', turnId)
    .where('round', '=', round)
    .where('purpose', '=', INCOMPLETE_RESPONSE_PURPOSE)
    .execute();
}

/** Lists usage from `day` inclusive, oldest first. */
export function listUsageSince(db: Db, day: string): Promise<DailyUsage[]> {
  const rows = db.selectFrom('dailyUsage').selectAll().where('day', '>=', day);
  return rows.orderBy('day').orderBy('personId').orderBy('kind').orderBy('model').execute();
}

/** Lists the model calls that were made for a turn's steps. */
export function listStepModelCalls(db: Db, turnId: string): Promise<(ModelCall & { round: number })[]> {
  return db
    .selectFrom('modelCalls')
    .selectAll()
    .where('turnId', '=', turnId)
    .where('round', 'is not', null)
    .$narrowType<{ round: number }>()
    .execute();
}

/** Sums the tokens of all days, by provider and model. */
export function sumTokensByModel(db: Db): Promise<(TokenUsage & Pick<ModelCall, 'provider' | 'model'>)[]> {
  return db
    .selectFrom('dailyUsage')
    .select(['provider', 'model'])
    .select(({ fn }) =>
      (['input', 'cacheRead', 'cacheWrite', 'output'] as const).map((type) => fn.sum<number>(type).as(type)),
    )
    .groupBy(['provider', 'model'])
    .execute();
}
