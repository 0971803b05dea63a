import { isBackgroundTurn } from '../../domain/conversations/turn.ts';
import {
  type EntityWorkflow,
  getEntityWorkflowId,
  getToolCallWorkflowId,
  WORKFLOW_FORMAT,
} from '../../domain/workflow-contract.ts';
import type { TemporalClient } from '../../infrastructure/temporal/client.ts';
import {
  findIdsWithoutWorkflow,
  listOutdatedWorkflows,
  terminateWorkflows,
} from '../../infrastructure/temporal/open-workflows.ts';
import { syncProactiveSchedule } from '../../infrastructure/temporal/proactive-schedule.ts';
import type { Db } from '../../store/database.ts';
import { listActiveJobTimes } from '../../store/jobs.ts';
import { listRunningMissionIds, listRunningTaskTurns } from '../../store/missions.ts';
import {
  detachAbandonedCalls,
  listActiveConversationIds,
  listCallIdsWithOwnWorkflow,
  listConversationIdsAwaitingPush,
  listDueCallIds,
} from '../../store/open-work.ts';
import { findToolCall } from '../../store/tool-calls.ts';
import { findTurn } from '../../store/turns.ts';
import type { AppContext } from '../app-context.ts';
import { eraseAllSecretArgs } from '../tool-calls/erase-secret-args.ts';
import type { ToolExecutionContext } from '../tool-calls/execute-tool-call.ts';

/** Exceeds every tool timeout, so that an in-flight write is not treated as abandoned. */
const ABANDONED_CALL_TIMEOUT_MS = 10 * 60_000;

/**
 * Ensures that every unfinished row has a running workflow. This recovers, from the store alone, a lost
 * signal, a terminated workflow, a deleted Temporal database, a restored backup or a change of workflow format.
 */
export async function recoverWorkflows(
  context: ToolExecutionContext,
  temporal: TemporalClient,
): Promise<void> {
  try {
    // Runs first, because an outdated workflow holds the ID of its successor. Runs on every pass, because
    // Temporal lists a workflow only some time after it has started.
    await terminateOutdatedWorkflows(context, temporal);
  } finally {
    // Chats are recovered even if Temporal cannot list workflows.
    await signalUnfinishedWork(context, temporal);
  }
}

async function terminateOutdatedWorkflows(
  context: ToolExecutionContext,
  temporal: TemporalClient,
): Promise<void> {
  const workflows = await listOutdatedWorkflows(temporal);
  if (workflows.length === 0) return;
  // A finished turn gets no new workflow, so an erasure that was interrupted would never be retried.
  await eraseAllSecretArgs(context.db, await context.getCatalog());
  await terminateWorkflows(temporal, workflows, `Replaced by a workflow of format ${WORKFLOW_FORMAT}.`);
}

async function signalUnfinishedWork({ db, config }: AppContext, temporal: TemporalClient): Promise<void> {
  for (const id of await listActiveConversationIds(db)) await temporal.signalInbox(id);
  for (const id of await listConversationIdsAwaitingPush(db)) await temporal.signalOutbox(id);
  await recoverJobs(db, temporal);
  await recoverMissions(db, temporal);
  // Runs after jobs, because a restore can produce thousands of calls.
  await recoverToolCalls(db, temporal);
  await syncProactiveSchedule(temporal, config.getSettings().proactive);
}

async function recoverToolCalls(db: Db, temporal: TemporalClient): Promise<void> {
  await detachAbandonedCalls(db, Date.now() - ABANDONED_CALL_TIMEOUT_MS);
  const callIds = await listCallIdsWithOwnWorkflow(db);
  const missingIds = await findIdsWithoutWorkflow(
    temporal,
    ['approval', 'toolCall'],
    callIds,
    getToolCallWorkflowId,
  );
  for (const id of new Set(await listDueCallIds(db)).union(missingIds)) {
    const call = await findToolCall(db, id);
    const turn = call && (await findTurn(db, call.turnId));
    if (!call || !turn) continue;
    await temporal.signalToolCall(
      id,
      call.verdict === 'ask' ? 'approval' : 'toolCall',
      isBackgroundTurn(turn.kind),
    );
  }
}

/** Signals an overdue job even if its workflow is running, because timers lag after system sleep. */
async function recoverJobs(db: Db, temporal: TemporalClient): Promise<void> {
  const jobs = await listActiveJobTimes(db);
  const missingIds = await findEntitiesWithoutWorkflow(
    temporal,
    'scheduledTask',
    jobs.map(({ id }) => id),
  );
  for (const { id, nextAt } of jobs) {
    if ((nextAt ?? 0) <= Date.now() || missingIds.has(id))
      await temporal.signalEntityChanged('scheduledTask', id);
  }
}

async function recoverMissions(db: Db, temporal: TemporalClient): Promise<void> {
  const missionIds = await listRunningMissionIds(db);
  const missingIds = await findEntitiesWithoutWorkflow(temporal, 'mission', missionIds);
  for (const id of missionIds) {
    const turns = await listRunningTaskTurns(db, id);
    const isDue = turns.length === 0 || turns.some((turn) => turn.finishedAt !== null);
    if (isDue || missingIds.has(id)) await temporal.signalEntityChanged('mission', id);
  }
}

function findEntitiesWithoutWorkflow(
  temporal: TemporalClient,
  type: EntityWorkflow,
  ids: readonly string[],
): Promise<Set<string>> {
  return findIdsWithoutWorkflow(temporal, [type], ids, (id) => getEntityWorkflowId(type, id));
}
