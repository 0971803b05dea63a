import { Worker } from '@temporalio/worker';
import { TASK_QUEUES_BY_FORMAT, WORKFLOW_FORMAT } from '../domain/workflow-contract.ts';
import type { TemporalClient } from '../infrastructure/temporal/client.ts';
import { installTemporalRuntime, WORKFLOW_BUNDLE_PATH } from '../infrastructure/temporal/runtime.ts';
import type { ReplayResult } from '../interfaces/cli/host.ts';
import type { WorkflowExecutionRef } from '../services/traces/run-executions.ts';

/**
 * Replays recorded histories against the current workflow code. No activity, model or tool runs. A history of
 * an older format is reported as such, and is not replayed.
 */
export async function replayWorkflows(
  { client }: TemporalClient,
  executions: readonly WorkflowExecutionRef[],
): Promise<ReplayResult[]> {
  installTemporalRuntime();
  const results: ReplayResult[] = [];
  async function* fetchCurrentHistories(): AsyncGenerator<{ workflowId: string; history: unknown }> {
    for (const { workflowId, runId } of executions) {
      const history = await client.workflow.getHandle(workflowId, runId).fetchHistory();
      const taskQueue = history.events?.[0]?.workflowExecutionStartedEventAttributes?.taskQueue?.name;
      const [format = WORKFLOW_FORMAT] =
        TASK_QUEUES_BY_FORMAT.entries().find(([, name]) => name === taskQueue) ?? [];
      if (format < WORKFLOW_FORMAT) results.push({ workflowId, runId, olderFormat: format });
      else yield { workflowId, history };
    }
  }
  const replays = Worker.runReplayHistories(
    { workflowBundle: { codePath: WORKFLOW_BUNDLE_PATH } },
    fetchCurrentHistories(),
  );
  for await (const { workflowId, runId, error } of replays)
    results.push({ workflowId, runId, problem: error?.message });
  return results;
}
