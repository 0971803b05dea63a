import { roundMetric } from './harness/timing.ts';
import type { Metrics } from './measures/measure.ts';

interface Target {
  metric: string;
  /**
   * The subject, and its metric if different, by which Conductor's value is divided. If omitted, the limits
   * apply to the value itself.
   */
  baseline?: [subject: string, metric?: string];
  max?: number;
  min?: number;
}

const TARGETS: Target[] = [
  { metric: '3-tool turn, CPU ms', baseline: ['OpenClaw'], max: 0.2 },
  { metric: '3-tool turn, ms', baseline: ['Temporal'], max: 0.2 },
  { metric: '3-tool turn, ms', baseline: ['LangGraph'] },
  { metric: '3-tool turn, ms', baseline: ['DBOS'] },
  { metric: '400 ms model, ms', baseline: ['Conductor', "400 ms model, the model's own ms"], max: 1.1 },
  { metric: 'Turn 200, ms', baseline: ['LangGraph'], max: 0.5 },
  { metric: 'Turn 200, stored MB', baseline: ['LangGraph'], max: 0.01 },
  { metric: 'Turn 2000, ms', baseline: ['Conductor', 'Turn 10, ms'], max: 1.2 },
  { metric: 'Turn 2000, history KB', baseline: ['Conductor', 'Turn 10, history KB'], max: 1.2 },
  { metric: '20 chats, turns/s', baseline: ['OpenClaw'], min: 5 },
  { metric: 'kill -9 to answer, ms', baseline: ['OpenClaw'], max: 0.2 },
  { metric: 'Idle memory, MiB', baseline: ['OpenClaw'], max: 0.5 },
  { metric: 'Idle CPU, % of a core', max: 1 },
  { metric: 'Sent to the model, KB', baseline: ['OpenClaw'], max: 0.2 },
  { metric: '--help, ms', baseline: ['Conductor', 'node -e 0, ms'], max: 4 },
  { metric: 'status, ms', baseline: ['Conductor', 'node -e 0, ms'], max: 12 },
];

/** Returns a row for each target whose metrics are in `results`. */
export function evaluateTargets(results: Record<string, Metrics>) {
  return TARGETS.flatMap(({ metric, baseline, max, min }) => {
    const divisor = baseline ? results[baseline[0]]?.[baseline[1] ?? metric] : 1;
    const ratio = (results.Conductor?.[metric] ?? Number.NaN) / (divisor ?? Number.NaN);
    if (Number.isNaN(ratio)) return [];
    const target = max ? `at most ${max}` : min && `at least ${min}`;
    const verdict = ratio <= (max ?? Number.POSITIVE_INFINITY) && ratio >= (min ?? 0) ? 'met' : 'missed';
    return {
      metric,
      baseline: baseline?.at(-1) ?? '',
      ratio: roundMetric(ratio),
      ...(target && { target, verdict }),
    };
  });
}
