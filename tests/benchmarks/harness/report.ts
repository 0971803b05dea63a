import type { Metrics } from '../measures/measure.ts';
import { roundMetric } from './timing.ts';

/** Prints a table with a row for each metric and a column for each key of `columns`. */
export function printMetrics(columns: Record<string, Metrics>) {
  const rows: Record<string, Metrics> = {};
  for (const [title, metrics] of Object.entries(columns))
    for (const [label, value] of Object.entries(metrics))
      rows[label] = { ...rows[label], [title]: roundMetric(value) };
  console.table(rows);
}

/** Returns the entries of `available` whose keys are in `names`, or all of them if `names` is empty. */
export function selectEntries<T>(available: Record<string, T>, names: string[]) {
  return Object.entries(available).filter(([name]) => names.length === 0 || names.includes(name));
}

export function exitOnUnknownName(available: object, names: string[]) {
  const unknownName = names.find((name) => !Object.hasOwn(available, name));
  if (!unknownName) return;
  console.error(`Unknown name "${unknownName}". Expected one of: ${Object.keys(available).join(', ')}.`);
  process.exit(2);
}
