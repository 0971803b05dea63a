import { describe, expect, test, vi } from 'vitest';
import { MCP_CHANNEL, TERMINAL_CHANNEL } from '../../../domain/channels/registry.ts';
import { generateId } from '../../../domain/ids.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import {
  getConversationWorkflowId,
  getToolCallWorkflowId,
  WORKFLOW_FORMAT,
} from '../../../domain/workflow-contract.ts';
import { listOpenWorkflows } from '../../../infrastructure/temporal/open-workflows.ts';
import { createBackgroundRun } from '../../../services/conversations/background-runs.ts';
import { startMission } from '../../../services/missions/lifecycle.ts';
import { failOrphanedActivities } from '../../../services/recovery/orphaned-activities.ts';
import { recoverWorkflows } from '../../../services/recovery/recover-workflows.ts';
import { adoptWorkflowFormat, assertWorkflowFormat } from '../../../services/recovery/workflow-format.ts';
import { createJobService } from '../../../services/schedules/job-service.ts';
import { findOrCreateConversation } from '../../../store/conversations.ts';
import { withTransaction } from '../../../store/database.ts';
import { enqueueOutboxMessage } from '../../../store/outbox.ts';
import { writeState } from '../../../store/state.ts';
import { createBackgroundHarness } from '../../support/background-harness.ts';
import { type ChatHarnessOptions, createTestPlugin, listToolCalls } from '../../support/chat-harness.ts';
import { createTempContext, STORE_KINDS } from '../../support/temp-context.ts';

const toolsPlugin = createTestPlugin('tools', { send: { effect: 'reach' } });

/** A harness whose functions store work without a signal, as a process that crashes in between does. */
async function createRecoveryHarness(options: ChatHarnessOptions = {}) {
  const harness = await createBackgroundHarness({ plugins: [toolsPlugin], ...options });
  const { db, activityContext } = harness;
  const { temporal } = activityContext;
  const { client } = temporal;
  return {
    ...harness,
    temporal,
    client,
    recover: () => recoverWorkflows(activityContext, temporal),
    storeBackgroundTurn: (prompt: string) =>
      withTransaction(db, (tx) =>
        createBackgroundRun(tx, {
          id: generateId(),
          kind: 'cycle',
          personId: OWNER_ID,
          channel: 'test',
          audience: 'private',
          prompt,
          untrusted: false,
        }),
      ),
    async describeStart(workflowId: string) {
      const { events } = await client.workflow.getHandle(workflowId).fetchHistory();
      const { workflowType, priority } = events![0]!.workflowExecutionStartedEventAttributes!;
      return { type: workflowType!.name, priorityKey: priority?.priorityKey ?? 0 };
    },
    /** Recovery finds workflows through Temporal's visibility store, which lags behind them. */
    async waitUntilListed(workflowId: string, isListed: boolean) {
      await expect
        .poll(async () => (await listOpenWorkflows(temporal)).some((open) => open.workflowId === workflowId))
        .toBe(isListed);
    },
  };
}

describe.each(STORE_KINDS)('recovery on %s', (store) => {
  test('answers a message whose signal was lost, once', async () => {
    const harness = await createRecoveryHarness({ store });
    await harness.storeMessage('Hello');
    expect(await harness.waitForReply()).toBe('');

    await harness.recover();
    await harness.recover();
    await harness.waitUntilIdle();
    expect(await harness.listOutboxTexts()).toEqual([expect.stringContaining('Hello')]);
    expect(harness.model.requests).toHaveLength(1);
  });

  test('restarts the terminated workflow of a waiting approval, without a second card', async () => {
    const harness = await createRecoveryHarness({ store });
    await harness.sendAndWait('do send {}');
    const [call] = await listToolCalls(harness.db);
    const workflowId = getToolCallWorkflowId(call!.id);
    await harness.waitUntilListed(workflowId, true);
    await harness.client.workflow.getHandle(workflowId).terminate();
    await harness.waitUntilListed(workflowId, false);

    await harness.recover();
    expect((await harness.client.workflow.getHandle(workflowId).describe()).status.name).toBe('RUNNING');
    expect(await harness.describeStart(workflowId)).toEqual({ type: 'approval', priorityKey: 0 });
    await harness.waitUntilIdle();
    expect(await harness.listOutboxTexts()).toHaveLength(1);
    await harness.decideApproval(true);
    expect(await harness.listCallStatuses('send')).toEqual(['done']);
  });

  test('starts the workflows of a job and a mission that were stored without a signal', async () => {
    const harness = await createRecoveryHarness({ store });
    const origin = {
      kind: 'chat',
      turnId: '',
      conversationId: harness.id,
      channel: 'test',
      audience: 'private',
    } as const;
    const owner = { personId: OWNER_ID, origin, hasUntrustedInput: false };
    const schedule = { kind: 'once', at: Date.now() } as const;
    await createJobService(harness).add(
      {
        name: 'Tea',
        action: 'message',
        text: 'Tea is ready',
        schedule,
        timezone: 'UTC',
        words: 'now',
        maxRuns: null,
        tags: [],
      },
      { ...owner, id: 'job1' },
      Date.now(),
    );
    await startMission(harness.db, undefined, { ...owner, id: 'mission1', objective: 'Count the spoons' });

    await harness.recover();
    await harness.waitUntilIdle();
    expect(await harness.listOutboxTexts()).toEqual(
      expect.arrayContaining(['Tea is ready', expect.stringContaining('Mission mission1')]),
    );
  });
});

test('a recovered background turn, and its recovered approval, run at the lowest priority', async () => {
  const harness = await createRecoveryHarness();
  const conversationId = await harness.storeBackgroundTurn('do send {}');
  await harness.storeMessage('Hello');
  await harness.recover();
  expect(await harness.describeStart(getConversationWorkflowId(conversationId))).toEqual({
    type: 'backgroundRun',
    priorityKey: 5,
  });
  expect(await harness.describeStart(getConversationWorkflowId(harness.id))).toEqual({
    type: 'conversation',
    priorityKey: 0,
  });

  await harness.waitUntilIdle();
  const [call] = await listToolCalls(harness.db);
  const workflowId = getToolCallWorkflowId(call!.id);
  await harness.waitUntilListed(workflowId, true);
  await harness.client.workflow.getHandle(workflowId).terminate();
  await harness.waitUntilListed(workflowId, false);
  await harness.recover();
  expect(await harness.describeStart(workflowId)).toEqual({ type: 'approval', priorityKey: 5 });
});

test('a workflow of an older format is terminated, and its successor answers the message that it was signaled', async () => {
  const harness = await createRecoveryHarness();
  const workflowId = getConversationWorkflowId(harness.id);
  const { firstExecutionRunId } = await harness.client.workflow.start('conversation', {
    workflowId,
    taskQueue: 'conductor',
  });
  const foreignWorkflow = await harness.client.workflow.start('billing', {
    workflowId: 'other-application',
    taskQueue: 'billing',
  });
  await harness.sendMessage('Hello');
  await harness.waitUntilListed(workflowId, true);

  await harness.recover();
  expect(
    (await harness.client.workflow.getHandle(workflowId, firstExecutionRunId).describe()).status.name,
  ).toBe('TERMINATED');
  expect((await foreignWorkflow.describe()).status.name).toBe('RUNNING');
  await foreignWorkflow.terminate();
  expect(await harness.waitForReply()).toContain('Hello');
});

test('a message is answered even if Temporal cannot list workflows', async () => {
  const harness = await createRecoveryHarness();
  await harness.storeMessage('Hello');
  vi.spyOn(harness.client.workflowService, 'listWorkflowExecutions').mockRejectedValueOnce(
    new Error('No visibility store'),
  );
  await expect(harness.recover()).rejects.toThrow();
  expect(await harness.waitForReply()).toContain('Hello');
});

test('replies that no client collected neither start workflows nor displace a chat from crash recovery', async () => {
  const harness = await createRecoveryHarness();
  const { db } = harness;
  for (let index = 0; index < 120; index++) {
    const channel = index % 2 ? MCP_CHANNEL : TERMINAL_CHANNEL;
    const { id } = await findOrCreateConversation(db, {
      channel,
      address: `request:${index}`,
      audience: 'private',
      personId: OWNER_ID,
    });
    await enqueueOutboxMessage(db, {
      key: `reply:${index}`,
      conversationId: id,
      kind: 'reply',
      text: 'Done',
    });
  }
  await enqueueOutboxMessage(db, {
    key: 'notice',
    conversationId: harness.id,
    kind: 'notice',
    text: 'Hello',
  });

  const describeExecution = vi.spyOn(harness.client.workflowService, 'describeWorkflowExecution');
  await failOrphanedActivities(db, harness.temporal);
  expect(describeExecution.mock.calls.map(([request]) => request.execution!.workflowId)).toEqual([
    getConversationWorkflowId(harness.id),
  ]);

  const signalOutbox = vi.spyOn(harness.temporal, 'signalOutbox');
  await harness.recover();
  expect(signalOutbox.mock.calls).toEqual([[harness.id]]);
});

test('the hub adopts its workflow format, and no process runs on a store of a newer one', async () => {
  const { db } = await createTempContext();
  await assertWorkflowFormat(db);

  await writeState(db, 'workflowFormat', WORKFLOW_FORMAT - 1);
  await expect(assertWorkflowFormat(db)).rejects.toMatchObject({
    hint: expect.stringContaining('Restart the hub'),
  });
  await adoptWorkflowFormat(db);
  await assertWorkflowFormat(db);

  await writeState(db, 'workflowFormat', WORKFLOW_FORMAT + 1);
  const message = `The store's workflows are of format ${WORKFLOW_FORMAT + 1}, and this Conductor runs format ${WORKFLOW_FORMAT}.`;
  await expect(assertWorkflowFormat(db)).rejects.toThrow(message);
  await expect(adoptWorkflowFormat(db)).rejects.toThrow(message);
});
