import { listTraceEvents, type ToolEvent, type Trace } from '../trace.ts';
import type { MissionTask } from './mission.ts';

const APPROVAL_WAIT_THRESHOLD_MS = 10 * 60_000;
const TOKENS_PER_TASK_THRESHOLD = 50_000;

export interface MissionScore {
  /** From 0 to 100. */
  readonly score: number;
  readonly recommendations: readonly string[];
}

/**
 * Scores a mission from its trace. Recommendations contain only tool names and counts, never text from the
 * run, so later missions can treat them as trusted.
 */
export function scoreMission(
  trace: Trace,
  tasks: readonly MissionTask[],
  achieved: boolean,
  knownTools: ReadonlySet<string>,
): MissionScore {
  const calls = listTraceEvents(trace, 'tool');
  const tokenCount = listTraceEvents(trace, 'model').reduce((sum, event) => sum + event.tokens, 0);
  const steps = tasks.filter((task) => task.role === 'step');
  const listMatchingTools = (predicate: (call: ToolEvent) => boolean): string[] =>
    [...new Set(calls.filter(predicate).map((call) => call.tool))].filter((tool) => knownTools.has(tool));
  const unusedTools = [...new Set(steps.flatMap((task) => task.step.tools))].filter(
    (tool) => !calls.some((call) => call.tool === tool),
  );
  const matchOnceIf = (condition: boolean): string[] => (condition ? [''] : []);

  const findings: readonly (readonly [penalty: number, matches: readonly string[], template: string])[] = [
    [
      40,
      matchOnceIf(!achieved),
      'The objective was not achieved: check first that the tools and facts it needs are there.',
    ],
    [
      15,
      matchOnceIf(steps.some((task) => task.status === 'failed')),
      'A step did not finish: make the steps smaller.',
    ],
    [
      10,
      matchOnceIf(tasks.some((task) => task.generation > 1)),
      'A second plan was needed: gather the facts before acting on them.',
    ],
    [
      5,
      matchOnceIf(tasks.some((task) => task.role === 'plan' && task.status === 'failed')),
      'A plan was not valid: use only the listed tools and step ids.',
    ],
    [
      10,
      listMatchingTools((call) => call.status === 'unknown'),
      '% ended with an unknown outcome: check before calling it again.',
    ],
    [
      5,
      listMatchingTools((call) => call.status === 'failed'),
      '% failed: check its arguments, or use another source.',
    ],
    [
      5,
      listMatchingTools((call) => call.status === 'refused'),
      '% was needed by a step that lacked it: list it for that step.',
    ],
    [
      5,
      listMatchingTools((call) => call.status === 'denied'),
      '% was denied: propose it in the report rather than calling it.',
    ],
    [
      3,
      listMatchingTools((call) => call.attempts > 1),
      '% needed retries: call it early, beside other work.',
    ],
    [
      3,
      listMatchingTools((call) => call.waitedMs > APPROVAL_WAIT_THRESHOLD_MS),
      '% waited long for approval: put it in a step that nothing depends on.',
    ],
    [
      5,
      matchOnceIf(tokenCount > TOKENS_PER_TASK_THRESHOLD * tasks.length),
      `The mission used ${tokenCount} tokens: ask tools for less at a time.`,
    ],
    [1, unusedTools, '% was granted and never used: leave it out.'],
  ];
  return {
    score: Math.max(
      0,
      findings.reduce((score, [penalty, matches]) => score - penalty * matches.length, 100),
    ),
    recommendations: findings.flatMap(([, matches, template]) =>
      matches.map((match) => template.replace('%', match)),
    ),
  };
}
