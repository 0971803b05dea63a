import { listTraceEvents, type Trace } from '../trace.ts';
import type { Mission, MissionTask } from './mission.ts';

export interface MissionCommit {
  readonly id: string;
  readonly missionId: string;
  readonly parentId: string | null;
  readonly step: string;
  readonly summary: string;
  readonly createdAt: number;
}

export interface MissionStage {
  readonly name: string;
  readonly status: 'pending' | 'running' | 'waiting' | 'done' | 'failed' | 'skipped';
  /** `conductor` if the stage involves no model call. */
  readonly agent: string;
  readonly events: readonly string[];
  readonly artifacts: Readonly<Record<string, unknown>>;
}

const SYSTEM_AGENT = 'conductor';

/** Derives a mission's ten stages from its stored rows, so that they always match what ran. */
export function buildMissionStages(
  mission: Mission,
  tasks: readonly MissionTask[],
  commits: readonly MissionCommit[],
  trace: Trace,
): MissionStage[] {
  const isFinished = trace.finishedAt !== null;
  const notStartedStatus = isFinished ? 'skipped' : 'pending';
  const [plans = [], steps = [], reviews = []] = (['plan', 'step', 'review'] as const).map((role) =>
    tasks.filter((task) => task.role === role),
  );
  const calls = listTraceEvents(trace, 'tool');
  const modelEvents = listTraceEvents(trace, 'model');
  const approvalCalls = calls.filter((call) => call.decision === 'ask');
  const planningStatus = steps.length > 0 ? 'done' : notStartedStatus;
  const executionStatus = getAggregateStatus(steps, isFinished);
  const auxiliaryStatus = executionStatus === 'failed' ? 'done' : executionStatus;
  const getLastTaskStatus = (roleTasks: readonly MissionTask[]): MissionStage['status'] =>
    getAggregateStatus(roleTasks.slice(-1), isFinished);
  const createStage = (
    name: string,
    status: MissionStage['status'],
    agent: string,
    events: string[],
    artifacts: MissionStage['artifacts'],
  ): MissionStage => ({ name, status, agent, events, artifacts });

  return [
    createStage(
      'mission_intake',
      'done',
      SYSTEM_AGENT,
      mission.insights.map((insight) => `From ${insight.missionId}: ${insight.text}`),
      { objective: mission.objective, lessons: mission.insights },
    ),
    createStage(
      'work_decomposition',
      getLastTaskStatus(plans),
      'planner',
      plans.map((task) => `Plan ${task.generation}: ${task.status === 'failed' ? task.result : task.status}`),
      { steps: steps.map((task) => task.step) },
    ),
    createStage(
      'agent_routing',
      planningStatus,
      SYSTEM_AGENT,
      steps.map(({ step }) => `${step.id} goes to ${step.agent}`),
      Object.fromEntries(steps.map(({ step }) => [step.id, step.agent])),
    ),
    createStage(
      'policy_gate',
      planningStatus,
      SYSTEM_AGENT,
      [
        ...steps.map(({ step }) => `${step.id} may use ${step.tools.join(', ') || 'no tool'}`),
        ...calls.filter((call) => call.status === 'refused').map((call) => `${call.tool} was refused`),
      ],
      Object.fromEntries(steps.map(({ step }) => [step.id, step.tools])),
    ),
    createStage(
      'tool_orchestration',
      executionStatus,
      [...new Set(steps.map(({ step }) => step.agent))].join(', ') || SYSTEM_AGENT,
      steps.filter((task) => task.status !== 'pending').map(({ step, status }) => `${step.id}: ${status}`),
      {
        steps: steps.map(({ step, status, turnId, result }) => ({
          id: step.id,
          status,
          run: turnId,
          result,
        })),
      },
    ),
    createStage(
      'approval_checkpoint',
      approvalCalls.some((call) => call.status === 'waiting') ? 'waiting' : auxiliaryStatus,
      SYSTEM_AGENT,
      approvalCalls.map(
        ({ id, tool, status, decidedBy }) =>
          `${tool} (${id}): ${status}${decidedBy ? `, decided by ${decidedBy}` : ''}`,
      ),
      { calls: approvalCalls.map((call) => call.id) },
    ),
    createStage(
      'trace_capture',
      isFinished ? 'done' : 'running',
      SYSTEM_AGENT,
      isFinished ? [`${modelEvents.length} model calls, ${calls.length} tool calls`] : [],
      {
        modelCalls: modelEvents.length,
        toolCalls: calls.length,
        tokens: modelEvents.reduce((sum, event) => sum + event.tokens, 0),
      },
    ),
    createStage(
      'memory_write',
      auxiliaryStatus,
      SYSTEM_AGENT,
      commits.map(({ id, step }) => `${step} is commit ${id}`),
      { commits },
    ),
    createStage(
      'outcome_review',
      getLastTaskStatus(reviews),
      'reviewer',
      reviews.map(({ generation, status }) => `Review ${generation}: ${status}`),
      { reviews: reviews.map((task) => task.result) },
    ),
    createStage(
      'optimization_loop',
      mission.score === null ? notStartedStatus : 'done',
      SYSTEM_AGENT,
      mission.score === null ? [] : [`Score: ${mission.score}`, ...mission.recommendations],
      { score: mission.score, recommendations: mission.recommendations },
    ),
  ];
}

function getAggregateStatus(tasks: readonly MissionTask[], isFinished: boolean): MissionStage['status'] {
  const activeTasks = tasks.filter((task) => task.status !== 'replaced');
  if (activeTasks.length === 0) return isFinished ? 'skipped' : 'pending';
  if (activeTasks.every((task) => task.status === 'done')) return 'done';
  return !isFinished && activeTasks.some((task) => task.status === 'running' || task.status === 'pending')
    ? 'running'
    : 'failed';
}
