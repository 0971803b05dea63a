import type { TurnKind } from '../conversations/turn.ts';
import type { Settings } from '../settings/settings.ts';
import type { ProviderName, TokenUsage } from './model.ts';

/** The turn and person that a model call is charged to. */
export interface UsageOwner {
  /** The turn id. */
  readonly id: string;
  readonly personId: string;
  readonly kind: TurnKind;
}

/** One completed model call. */
export interface ModelCall extends TokenUsage {
  readonly provider: ProviderName;
  readonly model: string;
  readonly startedAt: number;
  readonly durationMs: number;
}

/** Usage aggregated by day, person, run kind and model. */
export interface DailyUsage extends TokenUsage {
  readonly day: string;
  readonly personId: string;
  readonly kind: TurnKind;
  readonly provider: ProviderName;
  readonly model: string;
  readonly calls: number;
}

export interface UsageTotal extends TokenUsage {
  readonly calls: number;
  /** In US dollars. Null if any included model has no configured price. */
  readonly cost: number | null;
}

const formatterCache = new Map<string | undefined, Intl.DateTimeFormat>();

/** Formats `timestamp` as YYYY-MM-DD in the owner's time zone, whose midnight resets the budgets. */
export function formatUsageDay(timestamp: number, { user: { timezone } }: Settings): string {
  const formatter = formatterCache.get(timezone) ?? new Intl.DateTimeFormat('sv', { timeZone: timezone });
  formatterCache.set(timezone, formatter);
  return formatter.format(timestamp);
}

function computeCost(row: DailyUsage, { ai }: Settings): number | null {
  const price = ai.prices.find(({ model }) => model === row.model);
  if (!price) return null;
  const { input, output, cache_read = input, cache_write = input } = price;
  return (
    (row.input * input + row.output * output + row.cacheRead * cache_read + row.cacheWrite * cache_write) /
    1e6
  );
}

export function computeUsageTotal(rows: readonly DailyUsage[], settings: Settings): UsageTotal {
  const sumField = (field: keyof TokenUsage | 'calls'): number =>
    rows.reduce((total, row) => total + row[field], 0);
  const costs = rows.map((row) => computeCost(row, settings));
  return {
    calls: sumField('calls'),
    input: sumField('input'),
    cacheRead: sumField('cacheRead'),
    cacheWrite: sumField('cacheWrite'),
    output: sumField('output'),
    cost: costs.reduce((total, cost) => (total === null || cost === null ? null : total + cost), 0),
  };
}

/** Returns the tokens charged against a budget. Cache reads are cheaper, and are weighted at one tenth. */
export function countBudgetTokens({ input, cacheRead, cacheWrite, output }: TokenUsage): number {
  return input + cacheWrite + output + Math.ceil(cacheRead / 10);
}

export function formatCount(count: number): string {
  return count.toLocaleString('en');
}

export function formatCost(cost: number): string {
  return `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
}

export function formatUsageTotal({ calls, input, cacheRead, cacheWrite, output, cost }: UsageTotal): string {
  if (calls === 0) return 'no model calls';
  return [
    `${formatCount(calls)} model call${calls === 1 ? '' : 's'}`,
    `${formatCount(input + cacheWrite)} tokens in`,
    `${formatCount(cacheRead)} cached`,
    `${formatCount(output)} out`,
    ...(cost === null ? [] : [formatCost(cost)]),
  ].join(', ');
}

export interface UsageRecord {
  readonly usageOwner: UsageOwner;
  readonly call: ModelCall;
  readonly purpose: string;
  readonly round?: number;
}

/** The `purpose` recorded for a step whose response started but did not complete. */
export const INCOMPLETE_RESPONSE_PURPOSE = 'lost';
