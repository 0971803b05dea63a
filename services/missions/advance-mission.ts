import type { Turn } from '../../domain/conversations/turn.ts';
import { scoreMission } from '../../domain/missions/score.ts';
import { canUsePlugin, supportsRunKind } from '../../domain/policy/policy.ts';
import type { Catalog } from '../../domain/tools/plugin.ts';
import type { MissionState } from '../../domain/workflow-contract.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { withTransaction } from '../../store/database.ts';
import {
  findMission,
  listMissionTasks,
  listRunningTaskConversationIds,
  lockMission,
  saveMissionScore,
} from '../../store/missions.ts';
import { getTurn, setReplyTarget } from '../../store/turns.ts';
import type { AppContext } from '../app-context.ts';
import { loadPersonas } from '../catalog/personas.ts';
import { resolveDeliveryTarget } from '../conversations/delivery-targets.ts';
import { finishTurn } from '../conversations/end-turn.ts';
import { findPerson } from '../people/people.ts';
import type { ToolExecutionContext } from '../tool-calls/execute-tool-call.ts';
import { loadTrace } from '../traces/load-trace.ts';
import { collectTaskResults } from './collect-task-results.ts';
import { type MissionOutcome, type MissionResources, MissionScheduler } from './mission-scheduler.ts';

/**
 * Collects finished tasks and starts ready ones in one transaction. Returns the conversation ids of open
 * runs.
 */
export async function advanceMission(
  context: ToolExecutionContext,
  notifier: WorkflowNotifier,
  id: string,
): Promise<MissionState> {
  const { db } = context;
  const mission = await findMission(db, id);
  if (!mission) return { isFinished: true, conversationIds: [] };
  const catalog = await context.getCatalog();
  const resources = await loadMissionResources(context, catalog, (await getTurn(db, id)).personId);

  const turn = await withTransaction(db, async (tx) => {
    await lockMission(tx, id);
    await collectTaskResults(tx, catalog, id);
    const initialTurn = await getTurn(tx, id);
    const outcome =
      initialTurn.status === 'running' &&
      (await new MissionScheduler(tx, mission, initialTurn, resources).advanceMissionState());
    if (outcome) await completeMission({ ...context, db: tx }, catalog, initialTurn, outcome);
    return getTurn(tx, id);
  });
  if (turn.status === 'running')
    return { isFinished: false, conversationIds: await listRunningTaskConversationIds(db, id) };
  if (turn.replyTo) await notifier.signalOutbox(turn.replyTo);
  return { isFinished: true, conversationIds: [] };
}

/** Loads the personas, and only those tools that the mission's owner is permitted to use. */
async function loadMissionResources(
  { db, config }: AppContext,
  catalog: Catalog,
  personId: string,
): Promise<MissionResources> {
  const owner = await findPerson(db, config.getSettings(), personId);
  const plugins = catalog.enabled
    .filter((plugin) => owner && !plugin.internal && canUsePlugin(owner, plugin))
    .map((plugin) => ({ ...plugin, tools: plugin.tools.filter((tool) => supportsRunKind(tool, 'mission')) }));
  return {
    personas: (await loadPersonas(config.homeDirectory)).all,
    plugins: plugins.filter((plugin) => plugin.tools.length > 0),
  };
}

async function completeMission(
  { db: tx, config }: AppContext,
  catalog: Catalog,
  turn: Turn,
  { achieved, report }: MissionOutcome,
): Promise<void> {
  const { id } = turn;
  const tasks = await listMissionTasks(tx, id);
  const knownToolNames = new Set(catalog.enabled.flatMap((plugin) => plugin.tools.map((tool) => tool.name)));
  const trace = await loadTrace(tx, catalog, turn, turn.personId);
  await saveMissionScore(tx, id, scoreMission(trace, tasks, achieved, knownToolNames));
  const conversation = await resolveDeliveryTarget(tx, config.getSettings(), turn.personId, turn.replyTo, id);
  await setReplyTarget(tx, id, conversation?.id ?? null);
  const text = `**Mission ${id} ${achieved ? 'is done' : 'did not succeed'}**\n\n${report}`;
  await finishTurn(tx, id, {
    status: achieved ? 'done' : 'failed',
    text,
    hasUntrustedInput: tasks.some((task) => task.untrusted),
  });
}
