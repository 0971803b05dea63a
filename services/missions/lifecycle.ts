import { ConductorError } from '../../domain/errors.ts';
import {
  listCurrentTasks,
  listStepsToRerun,
  MAX_OBJECTIVE_LENGTH,
  MAX_OPEN_MISSIONS,
  type MissionRequest,
} from '../../domain/missions/mission.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import {
  insertMission,
  insertMissionTask,
  listMissionTasks,
  listRunningMissionIds,
  listRunningTaskConversationIds,
  lockMission,
  updateMissionTask,
} from '../../store/missions.ts';
import { createTurn, getTurn, transitionTurn } from '../../store/turns.ts';
import { stopConversations } from '../conversations/stop-conversation.ts';
import { findMissionInsights } from './insights.ts';

export async function startMission(
  db: Db,
  notifier: WorkflowNotifier | undefined,
  request: MissionRequest,
): Promise<void> {
  const { id, personId, objective, origin, hasUntrustedInput } = request;
  if (!objective || objective.length > MAX_OBJECTIVE_LENGTH) {
    throw new ConductorError(
      'invalid',
      `A mission needs an objective, of up to ${MAX_OBJECTIVE_LENGTH} characters.`,
    );
  }
  const otherMissionIds = (await listRunningMissionIds(db, personId)).filter((otherId) => otherId !== id);
  if (otherMissionIds.length >= MAX_OPEN_MISSIONS) {
    throw new ConductorError('invalid', `A person can have ${MAX_OPEN_MISSIONS} missions open.`, {
      hint: 'Cancel one first.',
    });
  }
  const insights = await findMissionInsights(db, request);
  await withTransaction(db, async (tx) => {
    const { channel, audience, conversationId } = origin;
    await createTurn(tx, {
      id,
      kind: 'mission',
      personId,
      channel,
      audience,
      replyTo: conversationId ?? undefined,
    });
    await insertMission(tx, { id, objective, hasUntrustedInput, insights });
  });
  await notifier?.signalEntityChanged('mission', id);
}

/** Stops the mission and all of its steps, and cancels their pending approvals. */
export async function cancelMission(db: Db, notifier: WorkflowNotifier, id: string): Promise<void> {
  await stopConversations(db, notifier, async (tx) => {
    await lockMission(tx, id);
    await transitionTurn(tx, id, ['running'], { status: 'stopped', finishedAt: Date.now() });
    return listRunningTaskConversationIds(tx, id);
  });
  await notifier.signalEntityChanged('mission', id);
}

/**
 * Restarts an ended mission from `fromStepId`, or from its unfinished steps. Results of completed steps are
 * reused.
 */
export async function resumeMission(
  db: Db,
  notifier: WorkflowNotifier,
  id: string,
  fromStepId?: string,
): Promise<void> {
  await withTransaction(db, async (tx) => {
    await lockMission(tx, id);
    const { status } = await getTurn(tx, id);
    if (status === 'running') throw new ConductorError('invalid', 'That mission is still running.');
    if (status === 'done' && !fromStepId)
      throw new ConductorError('invalid', 'That mission succeeded. Name a step to run again from there.');
    const tasks = listCurrentTasks(await listMissionTasks(tx, id));
    const steps = tasks.filter((task) => task.role === 'step');
    if (fromStepId && !steps.some((task) => task.step.id === fromStepId)) {
      throw new ConductorError(
        'not-found',
        `It has no step ${fromStepId}. Its steps: ${steps.map((task) => task.step.id).join(', ') || 'none'}.`,
      );
    }
    const stepsToRerun = listStepsToRerun(steps, fromStepId);
    const replacedTasks =
      steps.length === 0 ? tasks : [...stepsToRerun, ...tasks.filter((task) => task.role === 'review')];
    for (const task of replacedTasks) await updateMissionTask(tx, task.id, { status: 'replaced' });
    for (const task of stepsToRerun) await insertMissionTask(tx, id, task);
    await transitionTurn(tx, id, [status], { status: 'running', finishedAt: null, reason: null });
  });
  await notifier.signalEntityChanged('mission', id);
}
