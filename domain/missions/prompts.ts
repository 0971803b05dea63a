import { MAX_TURN_ROUNDS } from '../conversations/turn.ts';
import type { Persona } from '../routing/personas.ts';
import type { Plugin } from '../tools/plugin.ts';
import type { Mission, MissionTask } from './mission.ts';
import { MAX_PLAN_STEPS } from './plan.ts';

const MAX_STEP_RESULT_LENGTH = 6000;

export const PLAN_PROMPT_HEADING = 'Plan this mission.';
export const REVIEW_PROMPT_HEADING = 'Review this mission.';

function formatSection(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [`${title}:\n${lines.map((line) => `- ${line}`).join('\n')}`] : [];
}

function formatTaskResults(tasks: readonly MissionTask[]): string[] {
  return tasks.map(
    ({ step, status, result }) =>
      `${step.id} (${status}): ${JSON.stringify(result.slice(0, MAX_STEP_RESULT_LENGTH))}`,
  );
}

export interface PlanPromptInput {
  readonly personas: readonly Persona[];
  readonly plugins: readonly Pick<Plugin, 'name' | 'description' | 'tools'>[];
  /** The steps of the previous, unsuccessful plan. `advice` is its review's guidance. */
  readonly previousSteps: readonly MissionTask[];
  readonly advice?: string;
  /** The previous reply, if it failed validation, and the validation error. */
  readonly rejected?: { readonly reply: string; readonly error: string };
}

export function buildPlanPrompt(
  mission: Mission,
  { personas, plugins, previousSteps, advice, rejected }: PlanPromptInput,
): string {
  return [
    `${PLAN_PROMPT_HEADING} Objective:\n${mission.objective}`,
    ...formatSection(
      'Learned from earlier missions',
      mission.insights.map((insight) => insight.text),
    ),
    ...formatSection(
      'Already done under an earlier plan; repeat none of it',
      formatTaskResults(previousSteps),
    ),
    ...(advice ? [`That plan fell short: ${advice}`] : []),
    ...formatSection(
      'Specialists',
      personas.map(({ id, role }) => `${id}: ${role}`),
    ),
    ...formatSection(
      'Tools',
      plugins.map(({ description, tools }) => `${description}: ${tools.map((tool) => tool.name).join(', ')}`),
    ),
    ...(rejected
      ? [
          `Your last plan was not valid. ${rejected.error}\n${rejected.reply.slice(0, MAX_STEP_RESULT_LENGTH)}`,
        ]
      : []),
    `Use the fewest steps that will do, at most ${MAX_PLAN_STEPS}. Each has ${MAX_TURN_ROUNDS} rounds, can use only the tools that you list for it, and sees only the objective, its task, and the results of the steps that it depends on. Independent steps run at once.`,
    'Reply with JSON alone: {"steps": [{"id": "short-name", "task": "...", "agent": "specialist", "tools": ["..."], "dependsOn": ["..."]}]}',
  ].join('\n\n');
}

export function buildStepPrompt(
  mission: Mission,
  task: MissionTask,
  persona: Persona,
  dependencies: readonly MissionTask[],
  previousAttempts: readonly string[],
): string {
  return [
    `You are the ${persona.name} on a mission that runs in the background, so nobody can answer questions. ${persona.instructions}`,
    `The mission, for context:\n${mission.objective}`,
    ...formatSection('Results of earlier steps', formatTaskResults(dependencies)),
    ...formatSection('This step was begun before; do not repeat what was done', previousAttempts),
    `Do only this step (${task.step.id}), then reply with what you found or did:\n${task.step.task}`,
  ].join('\n\n');
}

export function buildReviewPrompt(
  mission: Mission,
  steps: readonly MissionTask[],
  toolCallSummary: string,
  parseError?: string,
): string {
  return [
    `${REVIEW_PROMPT_HEADING} Objective:\n${mission.objective}`,
    ...formatSection('What the steps say', formatTaskResults(steps)),
    `The tool record, which overrules them. ${toolCallSummary}`,
    ...(parseError ? [`Your last review could not be read. ${parseError}`] : []),
    'Reply with JSON alone: {"achieved": true or false, "report": "the result, in Markdown, for the person who asked", "retry": "what a second plan should do differently, or null if none would help or a person said no"}',
  ].join('\n\n');
}
