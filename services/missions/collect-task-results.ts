import type { Message } from '../../domain/conversations/conversation.ts';
import type { Catalog } from '../../domain/tools/plugin.ts';
import type { Db } from '../../store/database.ts';
import { listMemoriesByIds } from '../../store/memories.ts';
import { listTurnMessages } from '../../store/messages.ts';
import { insertMissionCommit, listMissionTasks, updateMissionTask } from '../../store/missions.ts';
import { hasPendingApproval } from '../../store/open-work.ts';
import { listRunToolCalls, listTurnToolCalls } from '../../store/tool-calls.ts';
import { getTurn } from '../../store/turns.ts';
import { createCallRedactor } from '../traces/redact.ts';

const MAX_COMMIT_SUMMARY_LENGTH = 2000;

/** Records the result of each task whose turn has finished, and adds a commit for each successful step. */
export async function collectTaskResults(tx: Db, catalog: Catalog, missionId: string): Promise<void> {
  for (const task of await listMissionTasks(tx, missionId)) {
    if (task.status !== 'running' || !task.turnId) continue;
    const turn = await getTurn(tx, task.turnId);
    if (turn.finishedAt === null || (await hasPendingApproval(tx, turn.conversationId ?? ''))) continue;

    const messages = await listTurnMessages(tx, turn.id);
    const isDone = turn.status === 'done';
    const result = (isDone ? messages.findLast(({ role }) => role === 'assistant')?.text : turn.reason) ?? '';
    const untrusted = task.untrusted || (await hasReadUntrustedContent(tx, turn.id, messages));
    await updateMissionTask(tx, task.id, { status: isDone ? 'done' : 'failed', result, untrusted });
    if (!isDone || task.role !== 'step') continue;
    // Commits are redacted because later missions read them. Later steps read the unredacted task result.
    const redact = createCallRedactor(catalog, await listRunToolCalls(tx, missionId));
    const summary = redact(result).slice(0, MAX_COMMIT_SUMMARY_LENGTH);
    await insertMissionCommit(tx, missionId, task.step.id, summary, untrusted);
  }
}

/** Whether a tool result or a recalled memory introduced untrusted content into the turn. */
async function hasReadUntrustedContent(
  tx: Db,
  turnId: string,
  messages: readonly Message[],
): Promise<boolean> {
  if ((await listTurnToolCalls(tx, turnId)).some((call) => call.untrusted)) return true;
  const memoryIds = messages.flatMap(({ metadata }) => metadata.memories ?? []);
  return (await listMemoriesByIds(tx, memoryIds)).some((memory) => memory.untrusted);
}
