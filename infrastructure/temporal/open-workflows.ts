import type { WorkflowExecutionInfo } from '@temporalio/client';
import { WorkflowNotFoundError } from '@temporalio/client';
import { TASK_QUEUE, TASK_QUEUES_BY_FORMAT } from '../../domain/workflow-contract.ts';
import type { TemporalClient } from './client.ts';

/** Bounds the concurrent requests of `terminateWorkflows`. */
const TERMINATION_BATCH_SIZE = 20;

type WithClient = Pick<TemporalClient, 'client'>;

function formatQueryList(values: Iterable<string>): string {
  return `(${Array.from(values, (value) => `'${value}'`).join(', ')})`;
}

/** Builds a visibility query for the running workflows of `taskQueues`. */
function buildRunningQuery(taskQueues: Iterable<string>): string {
  return `ExecutionStatus = 'Running' AND TaskQueue IN ${formatQueryList(taskQueues)}`;
}

/** Lists the running workflows of `taskQueues`, by default those of every workflow format. */
export function listOpenWorkflows(
  { client }: WithClient,
  taskQueues: Iterable<string> = TASK_QUEUES_BY_FORMAT.values(),
): Promise<WorkflowExecutionInfo[]> {
  return Array.fromAsync(client.workflow.list({ query: buildRunningQuery(taskQueues), pageSize: 1000 }));
}

/**
 * Returns the `ids` that have no running workflow. `ids` must include every row that should have a workflow of
 * one of `workflowTypes`. Listing 10,000 workflows takes seconds, so they are listed only if their count differs
 * from `ids.length`. A missing workflow masked by an extra one is recovered when its row is due or decided.
 */
export async function findIdsWithoutWorkflow(
  { client }: WithClient,
  workflowTypes: readonly string[],
  ids: readonly string[],
  getWorkflowId: (id: string) => string,
): Promise<Set<string>> {
  const query = `${buildRunningQuery([TASK_QUEUE])} AND WorkflowType IN ${formatQueryList(workflowTypes)}`;
  if (ids.length === 0 || (await client.workflow.count(query)).count === ids.length) return new Set();
  const runningIds = new Set<string>();
  for await (const { workflowId } of client.workflow.list({ query, pageSize: 1000 }))
    runningIds.add(workflowId);
  return new Set(ids.filter((id) => !runningIds.has(getWorkflowId(id))));
}

export async function terminateWorkflows(
  { client }: WithClient,
  executions: readonly WorkflowExecutionInfo[],
  reason: string,
): Promise<void> {
  async function terminateExecution({ workflowId, runId }: WorkflowExecutionInfo): Promise<void> {
    try {
      await client.workflow.getHandle(workflowId, runId).terminate(reason);
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
    }
  }
  for (let start = 0; start < executions.length; start += TERMINATION_BATCH_SIZE) {
    await Promise.all(executions.slice(start, start + TERMINATION_BATCH_SIZE).map(terminateExecution));
  }
}

/** Lists the running workflows of older formats. */
export function listOutdatedWorkflows(temporal: WithClient): Promise<WorkflowExecutionInfo[]> {
  const outdatedQueues = TASK_QUEUES_BY_FORMAT.values().filter((taskQueue) => taskQueue !== TASK_QUEUE);
  return listOpenWorkflows(temporal, outdatedQueues);
}
