import { getConversationWorkflowId, getToolCallWorkflowId } from '../../domain/workflow-contract.ts';
import type { TemporalClient } from '../../infrastructure/temporal/client.ts';
import type { Db } from '../../store/database.ts';
import {
  listActiveConversationIds,
  listConversationIdsAwaitingPush,
  listDueCallIds,
} from '../../store/open-work.ts';

/** Activities of further workflows are left to time out, which is faster than describing each workflow. */
const MAX_WORKFLOWS_PER_KIND = 100;

/**
 * Fails the activity attempts of the previous hub process, so that they retry without waiting for the
 * heartbeat timeout. Call only while no worker is running, as before the embedded server's worker starts.
 */
export async function failOrphanedActivities(db: Db, { client }: TemporalClient): Promise<void> {
  const { namespace } = client.options;
  const { workflowService } = client;

  async function failStartedActivities(workflowId: string): Promise<void> {
    const { pendingActivities } = await workflowService.describeWorkflowExecution({
      namespace,
      execution: { workflowId },
    });
    for (const { activityId, lastStartedTime } of pendingActivities) {
      const failure = {
        message: 'The hub was restarted.',
        applicationFailureInfo: { type: 'outcome-unknown' },
      };
      if (lastStartedTime)
        await workflowService.respondActivityTaskFailedById({ namespace, workflowId, activityId, failure });
    }
  }

  // Errors, such as a missing workflow, are ignored: the heartbeat timeout or recovery handles those cases.
  await Promise.allSettled((await listBusyWorkflowIds(db)).map(failStartedActivities));
}

/** Each kind of work has a limit of its own, so that a backlog of one kind cannot displace the others. */
async function listBusyWorkflowIds(db: Db): Promise<string[]> {
  const workflowIdsByKind = [
    (await listActiveConversationIds(db)).map(getConversationWorkflowId),
    (await listConversationIdsAwaitingPush(db)).map(getConversationWorkflowId),
    (await listDueCallIds(db)).map(getToolCallWorkflowId),
  ];
  return [...new Set(workflowIdsByKind.flatMap((ids) => ids.slice(0, MAX_WORKFLOWS_PER_KIND)))];
}
