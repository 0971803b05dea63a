import type { Turn } from '../../domain/conversations/turn.ts';
import { generateId } from '../../domain/ids.ts';
import {
  listCurrentTasks,
  listStepDependencies,
  type Mission,
  type MissionTask,
  partitionPendingSteps,
} from '../../domain/missions/mission.ts';
import { type PlannedStep, parsePlan, parseReview } from '../../domain/missions/plan.ts';
import {
  buildPlanPrompt,
  buildReviewPrompt,
  buildStepPrompt,
  type PlanPromptInput,
} from '../../domain/missions/prompts.ts';
import { GENERAL_PERSONA, type Persona } from '../../domain/routing/personas.ts';
import { formatToolCallSummary } from '../../domain/tool-calls/tool-call-summary.ts';
import type { Db } from '../../store/database.ts';
import { insertMissionTask, listMissionTasks, updateMissionTask } from '../../store/missions.ts';
import { listRunToolCalls, listTurnToolCalls } from '../../store/tool-calls.ts';
import { getTurn } from '../../store/turns.ts';
import { createBackgroundRun } from '../conversations/background-runs.ts';

/** The personas and plugins available to the mission's owner. */
export type MissionResources = Pick<PlanPromptInput, 'personas' | 'plugins'>;

export interface MissionOutcome {
  readonly achieved: boolean;
  readonly report: string;
}

/** Computes and stores a mission's next transition from its rows alone. Scoped to one transaction. */
export class MissionScheduler {
  readonly #tx: Db;
  readonly #mission: Mission;
  readonly #turn: Turn;
  readonly #resources: MissionResources;

  constructor(tx: Db, mission: Mission, turn: Turn, resources: MissionResources) {
    this.#tx = tx;
    this.#mission = mission;
    this.#turn = turn;
    this.#resources = resources;
  }

  /** Starts every task that is ready. Returns the outcome once no work remains. */
  async advanceMissionState(): Promise<MissionOutcome | undefined> {
    const allTasks = await listMissionTasks(this.#tx, this.#mission.id);
    const tasks = listCurrentTasks(allTasks);
    const steps = tasks.filter((task) => task.role === 'step');
    const review = tasks.findLast((task) => task.role === 'review');
    if (review) return this.#advanceReview(review, allTasks);
    return steps.length > 0 ? this.#advanceSteps(steps, allTasks) : this.#advancePlanning(tasks, allTasks);
  }

  async #advancePlanning(
    planTasks: readonly MissionTask[],
    allTasks: readonly MissionTask[],
  ): Promise<MissionOutcome | undefined> {
    const lastPlanTask = planTasks.at(-1);
    if (!lastPlanTask) return this.#requestPlan(1, allTasks);
    if (lastPlanTask.status === 'running') return undefined;
    if (lastPlanTask.status === 'failed')
      return { achieved: false, report: `No plan could be made. ${lastPlanTask.result}` };

    const availableToolNames = new Set(
      this.#resources.plugins.flatMap((plugin) => plugin.tools.map((tool) => tool.name)),
    );
    const plan = parsePlan(lastPlanTask.result, availableToolNames);
    if (plan.error !== undefined) {
      await updateMissionTask(this.#tx, lastPlanTask.id, { status: 'failed', result: plan.error });
      if (planTasks.length > 1)
        return { achieved: false, report: `The plan was not valid, even after a repair. ${plan.error}` };
      return this.#requestPlan(lastPlanTask.generation, allTasks, {
        reply: lastPlanTask.result,
        error: plan.error,
      });
    }
    for (const step of plan.value) {
      const assignedStep = { ...step, agent: this.#selectPersona(step).id };
      await insertMissionTask(this.#tx, this.#mission.id, {
        role: 'step',
        generation: lastPlanTask.generation,
        step: assignedStep,
        untrusted: lastPlanTask.untrusted,
      });
    }
    return this.advanceMissionState();
  }

  /**
   * Returns the persona named by `agent` if it exists, otherwise the one whose focus best matches `tools`.
   */
  #selectPersona({ agent, tools }: PlannedStep): Persona {
    const { personas, plugins } = this.#resources;
    const requiredPluginNames = plugins
      .filter((plugin) => plugin.tools.some((tool) => tools.includes(tool.name)))
      .map((plugin) => plugin.name);
    const countFocusMatches = ({ focus }: Persona): number =>
      focus.filter((name) => requiredPluginNames.includes(name) || tools.includes(name)).length;
    return (
      personas.find(({ id }) => id === agent) ??
      personas.toSorted((a, b) => countFocusMatches(b) - countFocusMatches(a))[0] ??
      GENERAL_PERSONA
    );
  }

  async #advanceSteps(steps: readonly MissionTask[], allTasks: readonly MissionTask[]): Promise<undefined> {
    const { runnable: readyTasks, blocked: skippedTasks } = partitionPendingSteps(steps);
    for (const task of skippedTasks) await updateMissionTask(this.#tx, task.id, { status: 'skipped' });
    for (const task of readyTasks) {
      const dependencies = listStepDependencies(task, steps);
      const attemptSummaries = await this.#summarizeUnfinishedAttempts(task, allTasks);
      const prompt = buildStepPrompt(
        this.#mission,
        task,
        this.#selectPersona(task.step),
        dependencies,
        attemptSummaries,
      );
      await this.#startTask(
        task.id,
        task.step.tools,
        prompt,
        [task, ...dependencies].some(({ untrusted }) => untrusted),
      );
    }
    if (readyTasks.length > 0 || steps.some((task) => task.status === 'running')) return undefined;
    return this.#requestReview(allTasks);
  }

  /** Summarizes the tool calls made by earlier, interrupted attempts at the same step. */
  async #summarizeUnfinishedAttempts(
    { step, generation }: MissionTask,
    allTasks: readonly MissionTask[],
  ): Promise<string[]> {
    const summaries: string[] = [];
    for (const { turnId, ...otherTask } of allTasks) {
      if (
        !turnId ||
        otherTask.role !== 'step' ||
        otherTask.generation !== generation ||
        otherTask.step.id !== step.id
      )
        continue;
      const calls = (await listTurnToolCalls(this.#tx, turnId)).filter((call) =>
        step.tools.includes(call.tool),
      );
      if (calls.length > 0 && (await getTurn(this.#tx, turnId)).status !== 'done')
        summaries.push(formatToolCallSummary(calls));
    }
    return summaries;
  }

  async #requestReview(allTasks: readonly MissionTask[], previousError?: string): Promise<undefined> {
    const toolCallSummary = formatToolCallSummary(await listRunToolCalls(this.#tx, this.#mission.id));
    const finishedSteps = (await listMissionTasks(this.#tx, this.#mission.id)).filter(
      (task) => task.role === 'step' && task.status !== 'replaced',
    );
    const prompt = buildReviewPrompt(this.#mission, finishedSteps, toolCallSummary, previousError);
    return this.#startPlanningTurn(
      'review',
      listCurrentTasks(allTasks)[0]?.generation ?? 1,
      prompt,
      allTasks,
    );
  }

  async #advanceReview(
    task: MissionTask,
    allTasks: readonly MissionTask[],
  ): Promise<MissionOutcome | undefined> {
    if (task.status === 'running') return undefined;
    const review = task.status === 'done' ? parseReview(task.result) : { error: task.result };
    if (review.error !== undefined) {
      await updateMissionTask(this.#tx, task.id, { status: 'failed' });
      const isFirstReview = listCurrentTasks(allTasks).find(({ role }) => role === 'review') === task;
      if (task.status === 'done' && isFirstReview) return this.#requestReview(allTasks, review.error);
      return {
        achieved: false,
        report: `The steps ran, but their result could not be reviewed. ${review.error}`,
      };
    }
    const { achieved, retry } = review.value;
    return !achieved && retry && task.generation === 1 ? this.#requestPlan(2, allTasks) : review.value;
  }

  #requestPlan(
    generation: number,
    allTasks: readonly MissionTask[],
    rejected?: PlanPromptInput['rejected'],
  ): Promise<undefined> {
    const previousTasks = allTasks.filter(
      (task) => task.generation < generation && task.status !== 'replaced',
    );
    const review = parseReview(previousTasks.findLast((task) => task.role === 'review')?.result ?? '');
    const advice = (review.error === undefined && review.value.retry) || undefined;
    const previousSteps = previousTasks.filter((task) => task.role === 'step');
    return this.#startPlanningTurn(
      'plan',
      generation,
      buildPlanPrompt(this.#mission, { ...this.#resources, previousSteps, advice, rejected }),
      allTasks,
    );
  }

  /** Starts a planning or review task as an ordinary turn with no tools. */
  async #startPlanningTurn(
    role: 'plan' | 'review',
    generation: number,
    prompt: string,
    inputTasks: readonly MissionTask[],
  ): Promise<undefined> {
    const untrusted = this.#mission.hasUntrustedInput || inputTasks.some((task) => task.untrusted);
    const step = {
      id: role,
      task: '',
      agent: role === 'plan' ? 'planner' : 'reviewer',
      tools: [],
      dependsOn: [],
    };
    await this.#startTask(
      await insertMissionTask(this.#tx, this.#mission.id, { role, generation, step, untrusted }),
      [],
      prompt,
      untrusted,
    );
    return undefined;
  }

  async #startTask(
    taskId: number,
    allowedTools: readonly string[],
    prompt: string,
    untrusted: boolean,
  ): Promise<void> {
    const { id: parentId, personId, channel, audience } = this.#turn;
    const id = generateId();
    await createBackgroundRun(this.#tx, {
      id,
      parentId,
      kind: 'mission',
      personId,
      channel,
      audience,
      allowedTools,
      prompt,
      untrusted,
    });
    await updateMissionTask(this.#tx, taskId, { status: 'running', turnId: id, untrusted });
  }
}
