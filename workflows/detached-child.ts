import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import { CancellationScope, type ChildWorkflowOptions, startChild } from '@temporalio/workflow';
import { WORKFLOW_TASK_TIMEOUT } from '../domain/workflow-contract.ts';

/** Starts a child workflow that outlives its parent. No-op if `options.workflowId` is already running. */
export async function startDetachedChild(
  workflowType: string,
  input: object,
  options: ChildWorkflowOptions,
): Promise<void> {
  const detachedOptions = {
    parentClosePolicy: 'ABANDON',
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
  } as const;
  try {
    await CancellationScope.nonCancellable(() =>
      startChild(workflowType, { ...options, ...detachedOptions, args: [input] }),
    );
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
}
