import { describe, expect, test } from 'vitest';
import { getToolCallWorkflowId } from '../../../domain/workflow-contract.ts';
import { getToolCall } from '../../../store/tool-calls.ts';
import { getTurn } from '../../../store/turns.ts';
import { createChatHarness, createTestPlugin, listToolCalls } from '../../support/chat-harness.ts';
import { followCommands, getLastUserText } from '../../support/model-scripts.ts';
import { STORE_KINDS, type StoreKind } from '../../support/temp-context.ts';

/** Starts a turn whose first round has a call that needs approval, followed by a write that needs none. */
async function startTurnWithApproval(store: StoreKind) {
  const executedTools: string[] = [];
  const createRecorder = (name: string) => () => {
    executedTools.push(name);
    return `${name} succeeded`;
  };
  const plugin = createTestPlugin('post', {
    post_send: { effect: 'reach', run: createRecorder('post_send') },
    post_log: { effect: 'add', run: createRecorder('post_log') },
  });
  const calls = plugin.tools.map(({ name }) => ({ name, input: {} }));
  const chat = await createChatHarness({
    store,
    plugins: [plugin],
    respond: (request) => (getLastUserText(request) === 'Send it' ? { calls } : followCommands(request)),
  });
  const cardText = await chat.sendAndWait('Send it');
  const { id: callId, turnId } = (await listToolCalls(chat.db))[0]!;
  const approvalWorkflow = chat.activityContext.temporal.client.workflow.getHandle(
    getToolCallWorkflowId(callId),
  );

  async function getState() {
    return {
      turnStatus: (await getTurn(chat.db, turnId)).status,
      callStatuses: (await listToolCalls(chat.db)).map(({ status }) => status),
      approvalWorkflowStatus: (await approvalWorkflow.describe()).status.name,
      modelRequestCount: chat.model.requests.length,
      executedTools,
    };
  }
  return { chat, callId, cardText, getState };
}

const PAUSED_STATE = {
  turnStatus: 'paused',
  callStatuses: ['waiting', 'skipped'],
  approvalWorkflowStatus: 'RUNNING',
  modelRequestCount: 1,
  executedTools: [],
};

describe.each(STORE_KINDS)('an approval on %s', (store) => {
  test('pauses its turn while other messages are answered, and resumes it once approved', async () => {
    const { chat, callId, cardText, getState } = await startTurnWithApproval(store);
    expect(cardText).toContain(callId);
    expect(await getState()).toEqual(PAUSED_STATE);

    expect(await chat.sendAndWait('hello')).toBe('Heard: hello');
    expect(await getState()).toEqual({ ...PAUSED_STATE, modelRequestCount: 2 });

    expect(await chat.decideApproval(true)).toContain('post_send succeeded');
    expect(await getState()).toEqual({
      turnStatus: 'done',
      callStatuses: ['done', 'skipped'],
      approvalWorkflowStatus: 'COMPLETED',
      modelRequestCount: 3,
      executedTools: ['post_send'],
    });
    expect(await getToolCall(chat.db, callId)).toMatchObject({
      decidedBy: 'owner',
      decidedAt: expect.any(Number),
    });
  });

  test('resumes its turn without executing the tool once denied', async () => {
    const { chat, getState } = await startTurnWithApproval(store);
    expect(await chat.decideApproval(false)).toContain('Denied. No reason was given.');
    expect(await getState()).toEqual({
      turnStatus: 'done',
      callStatuses: ['denied', 'skipped'],
      approvalWorkflowStatus: 'COMPLETED',
      modelRequestCount: 2,
      executedTools: [],
    });
  });
});
