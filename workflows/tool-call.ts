import { condition, continueAsNew, defineSignal, setHandler, workflowInfo } from '@temporalio/workflow';
import { getToolCallWorkflowId, SIGNAL_NAMES, type ToolCallRef } from '../domain/workflow-contract.ts';
import { finalizeToolCall, getToolActivity, getToolCallState, sendApprovalRequest } from './activities.ts';
import { startDetachedChild } from './detached-child.ts';

/** Drives one tool call to a terminal status, waiting without a timeout while it requires approval. */
export async function toolCall({ callId }: ToolCallRef): Promise<void> {
  let isSignalled = false;
  setHandler(defineSignal(SIGNAL_NAMES.decided), () => {
    isSignalled = true;
  });

  while (!workflowInfo().continueAsNewSuggested) {
    isSignalled = false;
    const callState = await getToolCallState({ callId });
    if (callState.state === 'finished') return finalizeToolCall({ callId });
    if (callState.state === 'runnable')
      await getToolActivity(callState.call)({ callId, hasOwnWorkflow: true });
    else if (callState.remindInMs <= 0) await sendApprovalRequest({ callId });
    else await condition(() => isSignalled, callState.remindInMs);
  }
  await continueAsNew<typeof toolCall>({ callId });
}

/** `toolCall` under a separate workflow type, so that the Temporal UI shows why it is open. */
export function approval(call: ToolCallRef): Promise<void> {
  return toolCall(call);
}

/** Starts a detached `approval` workflow for a call that is waiting for approval. */
export function startApprovalWorkflow({ callId }: ToolCallRef): Promise<void> {
  return startDetachedChild('approval', { callId }, { workflowId: getToolCallWorkflowId(callId) });
}
