import { ApplicationFailure, Context } from '@temporalio/activity';
import { expect, test } from 'vitest';
import type { PlannedCall, ToolCallState } from '../../../domain/workflow-contract.ts';
import { createWorkflowEnvironment, recordHistory } from './environment.ts';

const startWorker = await createWorkflowEnvironment();

const createPlannedCall = (callId: string, mode: PlannedCall['mode']) => ({
  callId,
  mode,
  activity: `tool_${mode}`,
});
const doNothing = async () => {};

/** Returns a `claimNextTurn` stub that yields each of `ids` once. */
function createTurnSource(...ids: string[]) {
  return async () => {
    const turnId = ids.shift();
    return { turn: turnId ? { turnId, round: 1 } : undefined, hasMore: ids.length > 0 };
  };
}

test('reads run concurrently, writes run in order, and no write runs after a call that needs approval', async () => {
  const log: string[] = [];
  let state: ToolCallState = { state: 'waiting', remindInMs: 0 };
  const { startWorkflow, getHandle } = await startWorker({
    claimNextTurn: createTurnSource('t'),
    callModel: async () => ({
      calls: [
        createPlannedCall('r1', 'read'),
        createPlannedCall('r2', 'read'),
        createPlannedCall('w1', 'write'),
        createPlannedCall('ask', 'write'),
        createPlannedCall('w2', 'write'),
        createPlannedCall('p', 'local'),
      ],
    }),
    async default({ callId, hasOwnWorkflow }) {
      log.push(callId);
      // Neither read can finish until the other has started.
      while (callId.startsWith('r') && !(log.includes('r1') && log.includes('r2')))
        await Context.current().sleep(10);
      if (hasOwnWorkflow) state = { state: 'finished' };
      return { callId, outcome: callId === 'ask' && !hasOwnWorkflow ? 'approval-required' : 'finished' };
    },
    pauseTurn: async () => void log.push('pause'),
    deliverReplies: doNothing,
    async getToolCallState() {
      const currentState = state;
      // The short delay has elapsed by the next call.
      if (currentState.state === 'waiting' && currentState.remindInMs === 50)
        state = { ...currentState, remindInMs: 0 };
      return currentState;
    },
    async sendApprovalRequest() {
      log.push('card');
      state = {
        state: 'waiting',
        remindInMs: log.filter((entry) => entry === 'card').length === 1 ? 50 : 86_400_000,
      };
    },
    finalizeToolCall: async () => void log.push('finalize'),
  });
  const conversation = await startWorkflow('conversation', 'conversation-ordering', {
    conversationId: 'ordering',
  });
  await expect.poll(() => log.slice(2)).toEqual(['w1', 'ask', 'p', 'pause', 'card', 'card']);
  await recordHistory('conversation-paused', conversation);
  await recordHistory('approval-waiting', getHandle('call-ask'));

  await conversation.terminate();
  state = { state: 'runnable', call: createPlannedCall('ask', 'write') };
  await getHandle('call-ask').signal('decided');
  await getHandle('call-ask').result();
  expect(log.slice(-2)).toEqual(['ask', 'finalize']);
  await recordHistory('approval', getHandle('call-ask'));
});

test('the next turn runs after a stop, an error and a compaction', async () => {
  const log: string[] = [];
  const { startWorkflow } = await startWorker({
    claimNextTurn: createTurnSource('hangs', 'fails', 'compacts'),
    async callModel({ turnId }) {
      log.push(turnId);
      if (turnId === 'hangs') await Context.current().cancelled;
      if (turnId === 'fails') throw Object.assign(ApplicationFailure.nonRetryable('failed'), { stack: '' });
      return { calls: [], needsCompaction: true };
    },
    endTurn: async (_, reason) => void log.push(reason),
    compactWindow: async () => void log.push('compact'),
    deliverReplies: doNothing,
  });
  const conversation = await startWorkflow('conversation', 'conversation-stops', { conversationId: 'stops' });
  await expect.poll(() => log).toEqual(['hangs']);
  await conversation.signal('stop', 'hangs');
  await expect.poll(() => log).toEqual(['hangs', 'fails', 'error', 'compacts', 'compact']);
  await recordHistory('conversation-stopped', conversation);
});

test('messages that arrive while a conversation continues as new are all processed in order', async () => {
  const inbox: string[] = [];
  const processedTurnIds: string[] = [];
  const { startWorkflow, getHandle } = await startWorker({
    claimNextTurn: async () =>
      createTurnSource(...inbox.splice(0, 1))().then((claim) => ({ ...claim, hasMore: inbox.length > 0 })),
    async callModel({ turnId }) {
      processedTurnIds.push(turnId);
      return { calls: [] };
    },
    deliverReplies: doNothing,
  });
  const first = await startWorkflow('conversation', 'conversation-long', { conversationId: 'long' });
  const messageIds = Array.from({ length: 60 }, (_, index) => `m${index}`);
  for (const messageId of messageIds) {
    inbox.push(messageId);
    await getHandle('conversation-long').signal('wake');
  }
  await expect.poll(() => processedTurnIds).toEqual(messageIds);
  expect((await getHandle('conversation-long').describe()).runId).not.toBe(first.firstExecutionRunId);
});

test('a direct call is executed and finalized', async () => {
  const states: ToolCallState[] = [
    { state: 'runnable', call: createPlannedCall('direct', 'read') },
    { state: 'finished' },
  ];
  const { startWorkflow } = await startWorker({
    getToolCallState: async () => states.shift()!,
    default: async ({ callId }) => ({ callId, outcome: 'finished' }),
    finalizeToolCall: doNothing,
  });
  const handle = await startWorkflow('toolCall', 'call-direct', { callId: 'direct' });
  await handle.result();
  expect(states).toEqual([]);
  await recordHistory('toolCall', handle);
});

test('a local activity that times out is rerun as a normal activity, and an inline reply skips deliverReplies', async () => {
  const log: string[] = [];
  const { startWorkflow } = await startWorker({
    claimNextTurn: createTurnSource('t', 'last'),
    async callModel({ turnId, round }) {
      log.push(`${turnId} ${round}`);
      if (turnId === 't' && round === 1) return { calls: [createPlannedCall('slow', 'local')] };
      return { calls: [], ...(turnId === 't' && { delivered: true }) };
    },
    async default({ callId }) {
      const { info, cancelled } = Context.current();
      log.push(info.isLocal ? 'local' : 'normal');
      if (info.isLocal) await cancelled;
      return { callId, outcome: 'finished' };
    },
    deliverReplies: async () => void log.push('deliver'),
  });
  const conversation = await startWorkflow('conversation', 'conversation-local-timeout', {
    conversationId: 'local-timeout',
  });
  await expect.poll(() => log).toEqual(['t 1', 'local', 'normal', 't 2', 'last 1', 'deliver']);
  await recordHistory('conversation-local-timeout', conversation);
});

test('jobs, cycles and missions run their turns in child workflows', async () => {
  const executedTurnIds: string[] = [];
  const jobStates = [{ sleepMs: 20 }, { conversationId: 'of-job' }];
  const { startWorkflow, getHandle } = await startWorker({
    advanceJob: async () => jobStates.shift()!,
    beginCycle: async ({ id }) => ({ conversationId: `of-${id}` }),
    advanceMission: async () => ({
      isFinished: executedTurnIds.includes('step-a') && executedTurnIds.includes('step-b'),
      conversationIds: ['step-a', 'step-b'],
    }),
    claimNextTurn: ({ conversationId }) => createTurnSource(conversationId)(),
    async callModel({ turnId }) {
      executedTurnIds.push(turnId);
      return { calls: [] };
    },
    hasPendingApproval: async () => false,
  });
  const handles = {
    scheduledTask: await startWorkflow('scheduledTask', 'scheduledTask-j', { id: 'j' }),
    proactiveCycle: await startWorkflow('proactiveCycle', 'cycle'),
    mission: await startWorkflow('mission', 'mission-m', { id: 'm' }),
  };
  await expect.poll(() => executedTurnIds.toSorted()).toEqual(['of-cycle', 'of-job', 'step-a', 'step-b']);
  await handles.mission.signal('changed');
  for (const [name, workflow] of Object.entries({
    ...handles,
    backgroundRun: getHandle('conversation-step-a'),
  })) {
    await workflow.result();
    await recordHistory(name, workflow);
  }
});
