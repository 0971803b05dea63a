import {
  getConversationWorkflowId,
  getEntityWorkflowId,
  getToolCallWorkflowId,
} from '../../domain/workflow-contract.ts';
import type { TemporalClient } from '../../infrastructure/temporal/client.ts';
import type { Db } from '../../store/database.ts';
import { findJobOccurrence } from '../../store/jobs.ts';
import { listRunToolCalls } from '../../store/tool-calls.ts';
import { getTurn, listChildTurns } from '../../store/turns.ts';

export interface WorkflowExecutionRef {
  readonly workflowId: string;
  readonly runId: string;
}

/** Lists the workflow executions of run `id` that Temporal still retains, the main execution first. */
export async function listRunExecutions(
  db: Db,
  { client }: TemporalClient,
  id: string,
): Promise<WorkflowExecutionRef[]> {
  const run = await getTurn(db, id);
  const children = await listChildTurns(db, id);
  const job = await findJobOccurrence(db, id);
  const calls = (await listRunToolCalls(db, id)).filter(
    (call) => call.verdict === 'ask' || call.messageId === null,
  );
  const workflowIds = [
    ...(run.kind === 'mission' && !run.conversationId ? [getEntityWorkflowId('mission', id)] : []),
    ...[run, ...children].flatMap(({ conversationId }) =>
      conversationId ? [getConversationWorkflowId(conversationId)] : [],
    ),
    ...(job ? [getEntityWorkflowId('scheduledTask', job.jobId)] : []),
    ...(run.kind === 'cycle' ? [id] : []),
    ...calls.map((call) => getToolCallWorkflowId(call.id)),
  ];

  const executions: WorkflowExecutionRef[] = [];
  for (const workflowId of workflowIds) {
    // Many executions share a conversation's or job's workflow id, so include only those that overlap the
    // run.
    const isSharedWorkflowId =
      (run.kind === 'chat' && workflowId === workflowIds[0]) || workflowId.startsWith('scheduledTask');
    for await (const { runId, startTime, closeTime } of client.workflow.list({
      query: `WorkflowId = '${workflowId}'`,
    })) {
      const overlaps =
        startTime.getTime() <= (run.finishedAt ?? Date.now()) &&
        (closeTime?.getTime() ?? Date.now()) >= run.createdAt;
      if (overlaps || !isSharedWorkflowId) executions.push({ workflowId, runId });
    }
  }
  return executions;
}
