import { condition, workflowInfo } from '@temporalio/workflow';
import {
  BACKGROUND_PRIORITY,
  type ConversationRef,
  type CycleRequest,
  getConversationWorkflowId,
} from '../domain/workflow-contract.ts';
import { beginCycle, hasPendingApproval } from './activities.ts';
import { startDetachedChild } from './detached-child.ts';
import { TurnRunner } from './turn-runner.ts';

/** Runs one unattended turn to completion, staying open while an approval is pending. */
export async function backgroundRun(conversation: ConversationRef): Promise<void> {
  const turnRunner = new TurnRunner(conversation);
  do {
    await condition(() => turnRunner.hasPendingWork);
    await turnRunner.runNextTurn();
  } while ((await hasPendingApproval(conversation)) || turnRunner.hasPendingWork);
}

export function startBackgroundRun(conversationId: string): Promise<void> {
  const workflowId = getConversationWorkflowId(conversationId);
  return startDetachedChild(
    'backgroundRun',
    { conversationId },
    { workflowId, priority: BACKGROUND_PRIORITY },
  );
}

/** Starts one proactive cycle without awaiting its turn, so that a pending approval blocks no later cycle. */
export async function proactiveCycle(request?: Pick<CycleRequest, 'forced'>): Promise<void> {
  const { conversationId } = await beginCycle({ ...request, id: workflowInfo().workflowId });
  if (conversationId) await startBackgroundRun(conversationId);
}
