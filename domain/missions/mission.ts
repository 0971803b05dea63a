import type { CallOrigin } from '../tools/tool.ts';
import type { PlannedStep } from './plan.ts';

export const MAX_OPEN_MISSIONS = 10;
export const MAX_OBJECTIVE_LENGTH = 10_000;

/** One background turn of a mission: planning, a plan step or a review. */
export interface MissionTask {
  readonly id: number;
  readonly role: 'plan' | 'step' | 'review';
  /** 1 for the initial plan, 2 for the single re-plan. */
  readonly generation: number;
  readonly step: PlannedStep;
  readonly turnId: string | null;
  /** `skipped`: a dependency failed. `replaced`: superseded when the mission was resumed. */
  readonly status: 'pending' | 'running' | 'done' | 'failed' | 'skipped' | 'replaced';
  readonly result: string;
  /** Whether untrusted content may have influenced the task or its result. */
  readonly untrusted: boolean;
}

export interface MissionInsight {
  readonly missionId: string;
  readonly text: string;
}

export interface Mission {
  readonly id: string;
  readonly objective: string;
  readonly hasUntrustedInput: boolean;
  readonly insights: readonly MissionInsight[];
  readonly score: number | null;
  readonly recommendations: readonly string[];
}

export interface MissionRequest {
  readonly id: string;
  readonly personId: string;
  readonly objective: string;
  readonly hasUntrustedInput: boolean;
  readonly origin: Pick<CallOrigin, 'conversationId' | 'channel' | 'audience'>;
}

/** Stores a mission and signals its workflow. Idempotent on `request.id`. */
export type MissionStarter = (request: MissionRequest) => Promise<void>;

export function listStepDependencies(task: MissionTask, steps: readonly MissionTask[]): MissionTask[] {
  return steps.filter((other) => task.step.dependsOn.includes(other.step.id));
}

/**
 * Returns the pending steps whose dependencies are all done (`runnable`), and those with a failed or skipped
 * dependency (`blocked`). `steps` must be one plan in topological order.
 */
export function partitionPendingSteps(steps: readonly MissionTask[]): {
  readonly runnable: MissionTask[];
  readonly blocked: MissionTask[];
} {
  const runnable: MissionTask[] = [];
  const blocked: MissionTask[] = [];
  for (const task of steps.filter(({ status }) => status === 'pending')) {
    const dependencies = listStepDependencies(task, steps);
    if (
      dependencies.some(
        (other) => other.status === 'failed' || other.status === 'skipped' || blocked.includes(other),
      )
    )
      blocked.push(task);
    else if (dependencies.every((other) => other.status === 'done')) runnable.push(task);
  }
  return { runnable, blocked };
}

/** Returns the steps to rerun on resume: unfinished steps, `fromStepId`, and their transitive dependents. */
export function listStepsToRerun(
  steps: readonly MissionTask[],
  fromStepId: string | undefined,
): MissionTask[] {
  const rerunSteps: MissionTask[] = [];
  for (const task of steps) {
    const dependsOnRerunStep = listStepDependencies(task, rerunSteps).length > 0;
    if (dependsOnRerunStep || task.status !== 'done' || task.step.id === fromStepId) rerunSteps.push(task);
  }
  return rerunSteps;
}

/** Returns the tasks of the latest plan generation, excluding replaced ones. */
export function listCurrentTasks(tasks: readonly MissionTask[]): MissionTask[] {
  const activeTasks = tasks.filter((task) => task.status !== 'replaced');
  return activeTasks.filter(
    (task) => task.generation === Math.max(...activeTasks.map(({ generation }) => generation)),
  );
}

/** Mission objectives by name. A file of the same name under `missions/` overrides an entry. */
export const BUILT_IN_MISSIONS: ReadonlyMap<string, string> = new Map([
  [
    'incident',
    'Find out why a site or deploy is failing. Check whether the site answers, and read the latest deployments and CI runs with their logs. Name the cause with the evidence for it, and propose the fix. Change nothing.',
  ],
  [
    'ticket',
    'Triage an issue. Read it with its comments, look for duplicates, and judge its kind and urgency. Draft a helpful answer and post it as a comment, which will be put to me for approval.',
  ],
]);
