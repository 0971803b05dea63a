import { isBackgroundTurn } from '../../domain/conversations/turn.ts';
import {
  computeUsageTotal,
  countBudgetTokens,
  type DailyUsage,
  formatCount,
  formatUsageDay,
  type UsageOwner,
  type UsageRecord,
  type UsageTotal,
} from '../../domain/models/usage.ts';
import type { Settings } from '../../domain/settings/settings.ts';
import type { Db } from '../../store/database.ts';
import { insertUsage, listUsageSince } from '../../store/usage.ts';

/** Returns today's total for `personId`, or for all people if omitted. */
export async function getTodayUsage(db: Db, settings: Settings, personId?: string): Promise<UsageTotal> {
  const rows = await listUsageSince(db, formatUsageDay(Date.now(), settings));
  return computeUsageTotal(
    rows.filter((row) => row.personId === (personId ?? row.personId)),
    settings,
  );
}

/** Returns the user-facing reason if a daily token budget for `personId` or `kind` is exhausted. */
export async function getBudgetDenialReason(
  db: Db,
  settings: Settings,
  { personId, kind }: Omit<UsageOwner, 'id'>,
): Promise<string | undefined> {
  const todayRows = await listUsageSince(db, formatUsageDay(Date.now(), settings));
  function checkBudget(
    setting: 'person_tokens' | 'background_tokens',
    budgetLabel: string,
    rows: DailyUsage[],
  ): string | undefined {
    const limit = settings.ai.budget[setting];
    if (limit === null || rows.reduce((sum, row) => sum + countBudgetTokens(row), 0) < limit)
      return undefined;
    return `${budgetLabel} of ${formatCount(limit)} tokens is used up. It begins anew at midnight, and the owner can raise \`ai.budget.${setting}\`.`;
  }
  const personRows = todayRows.filter((row) => row.personId === personId);
  const backgroundRows = todayRows.filter((row) => isBackgroundTurn(row.kind));
  return (
    checkBudget('person_tokens', 'Your daily budget', personRows) ??
    (isBackgroundTurn(kind)
      ? checkBudget('background_tokens', 'The daily budget for background work', backgroundRows)
      : undefined)
  );
}

/** Stores one model call, and adds it to the totals of its day in the owner's time zone. */
export function recordUsage(db: Db, settings: Settings, record: UsageRecord): Promise<void> {
  return insertUsage(db, record, formatUsageDay(record.call.startedAt, settings));
}
