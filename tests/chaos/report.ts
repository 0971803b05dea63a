import { existsSync, readFileSync } from 'node:fs';
import { type Counts, incrementCount } from './process-killer.ts';
import type { runChaos } from './run-chaos.ts';

type RunRecord = Omit<Awaited<ReturnType<typeof runChaos>>, 'journal'> & { seed: string; setup: string };

export const readRuns = (file: string): RunRecord[] =>
  existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [];

export const sumCounts = (counts: Counts) =>
  Object.values(counts).reduce((total, amount) => total + amount, 0);

export function mergeCounts(runs: RunRecord[], field: 'kills' | 'faults' | 'counts') {
  const total: Counts = {};
  for (const [name, amount] of runs.flatMap((run) => Object.entries(run[field])))
    incrementCount(total, name, amount);
  return total;
}

export function printRun({ seed, setup, kills, settledMs, violations, crashes }: RunRecord) {
  const settleSummary = `settled ${Math.round(settledMs / 1000)} s after the last`;
  console.log(
    `Run ${seed} on ${setup}: ${sumCounts(kills)} kills, ${settleSummary}; ${violations.length} violations`,
  );
  for (const { rule, detail } of violations) console.log(`  ${rule}: ${detail}`);
  for (const output of crashes) console.log(`  a process exited unexpectedly: ${output}`);
}

export function printTotals(runs: RunRecord[]) {
  const killsByBoundary: Record<string, Counts> = {};
  const killsBySetup: Record<string, Counts> = {};
  for (const { setup, kills } of runs) {
    for (const [killPoint, amount] of Object.entries(kills)) {
      const [target, boundary] = killPoint.split(': ') as [string, string];
      incrementCount((killsByBoundary[boundary] ??= {}), target, amount);
      incrementCount((killsBySetup[setup] ??= {}), target, amount);
    }
  }
  console.table(Object.fromEntries(Object.entries(killsByBoundary).sort(([a], [b]) => a.localeCompare(b))));
  console.table(killsBySetup);
  console.table(mergeCounts(runs, 'faults'));
  console.table(mergeCounts(runs, 'counts'));
  const violationCount = runs.flatMap((run) => [...run.violations, ...run.crashes]).length;
  console.log(
    `${sumCounts(mergeCounts(runs, 'kills'))} kills in ${runs.length} runs: ${violationCount} violations`,
  );
}
