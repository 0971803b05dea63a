// An attempt that Temporal has timed out may still be running, or may have crashed between storing and
// signalling.
import { sql } from 'kysely';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { ReplyStreamer } from '../../../activities/delivery/reply-streamer.ts';
import { sendOutboxMessage } from '../../../activities/delivery/send-outbox.ts';
import { callModel } from '../../../activities/model/call-model.ts';
import { ConductorError } from '../../../domain/errors.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import { defineTool, type Tool } from '../../../domain/tools/tool.ts';
import { submitApprovalDecision } from '../../../services/approvals/submit-decision.ts';
import { appendPendingMessages, claimNextTurn } from '../../../services/conversations/claim-turn.ts';
import { finishTurn } from '../../../services/conversations/end-turn.ts';
import { insertStep } from '../../../services/conversations/model-steps.ts';
import { stopConversation } from '../../../services/conversations/stop-conversation.ts';
import { listConfiguredModels } from '../../../services/models/configured-models.ts';
import { advanceJob } from '../../../services/schedules/advance-job.ts';
import { executeToolCall } from '../../../services/tool-calls/execute-tool-call.ts';
import { finalizeToolCall } from '../../../services/tool-calls/finalize-tool-call.ts';
import { findOrCreateConversation, getConversation } from '../../../store/conversations.ts';
import { insertMessage } from '../../../store/messages.ts';
import { enqueueOutboxMessage, listOutboxMessages } from '../../../store/outbox.ts';
import { getToolCall, transitionToolCall } from '../../../store/tool-calls.ts';
import { getTurn } from '../../../store/turns.ts';
import { type FakeModelOptions, startFakeModel } from '../../fakes/model.ts';
import { followCommands } from '../../support/model-scripts.ts';
import { STORE_KINDS, type StoreKind } from '../../support/temp-context.ts';
import { closeAfterTest } from '../../support/test-server.ts';
import { createToolHarness, NO_OP_NOTIFIER } from '../../support/tool-harness.ts';

const APPROVAL = { summary: 'Send it', fields: {}, reason: '', offerAlways: false };
const createAttempt = (number: number) => ({ number, signal: new AbortController().signal });

async function createTurnFixture(store: StoreKind, respond: FakeModelOptions['respond'] = followCommands) {
  const model = await closeAfterTest(startFakeModel({ respond }));
  const harness = await createToolHarness({ store, env: model.env });
  const { db } = harness;
  const signalOutbox = vi.fn(async (_: string) => {});
  const notifier = { ...NO_OP_NOTIFIER, signalOutbox };
  const activityContext: any = {
    ...harness,
    temporal: notifier,
    getModels: () => listConfiguredModels(harness),
    getChannel: async () => {},
  };
  const findConversationId = async (address: string) =>
    (
      await findOrCreateConversation(db, {
        channel: 'telegram',
        address,
        audience: 'private',
        personId: OWNER_ID,
      })
    ).id;
  const id = await findConversationId('1');
  const storeMessage = (text: string) =>
    insertMessage(db, { key: text, conversationId: id, role: 'user', personId: OWNER_ID, text });
  await storeMessage('first');
  const turn = (await claimNextTurn(db, id)).turn!;
  const appendLateMessages = async () => appendPendingMessages(db, id, await getTurn(db, turn.turnId));
  return {
    harness,
    db,
    activityContext,
    notifier,
    signalOutbox,
    findConversationId,
    id,
    storeMessage,
    turn,
    appendLateMessages,
  };
}

describe.each(STORE_KINDS)('on %s', (store) => {
  test('a stale reply is not stored after another attempt has appended a message', async () => {
    const { db, activityContext, id, storeMessage, turn, appendLateMessages } = await createTurnFixture(
      store,
      async (request) => {
        await storeMessage('second');
        await appendLateMessages();
        return followCommands(request);
      },
    );
    await expect(callModel(activityContext, createAttempt(1), turn)).rejects.toMatchObject({
      code: 'outcome-unknown',
    });
    await callModel(activityContext, createAttempt(2), turn);
    expect(await listOutboxMessages(db, id, ['pending'])).toMatchObject([{ text: 'Heard: second' }]);
  });

  test('a message is not appended to a turn that another attempt has finished', async () => {
    const { db, id, storeMessage, turn, appendLateMessages } = await createTurnFixture(store);
    await finishTurn(db, turn.turnId, { status: 'done', text: 'ok' });
    await storeMessage('second');
    await appendLateMessages();
    expect((await claimNextTurn(db, id)).turn).toBeDefined();
  });

  test('a reply for another conversation is signalled by the attempt after the one that stored it', async () => {
    const { db, activityContext, signalOutbox, findConversationId, turn } = await createTurnFixture(store);
    const replyTo = await findConversationId('2');
    await db.updateTable('turns').set({ replyTo }).execute();
    signalOutbox.mockRejectedValueOnce(new Error('Temporal is down'));
    await expect(callModel(activityContext, createAttempt(1), turn)).rejects.toThrow('down');
    await callModel(activityContext, createAttempt(2), turn);
    expect(signalOutbox.mock.calls).toEqual([[replyTo], [replyTo]]);
  });

  test('a reminder is signalled by the attempt after the one that triggered it', async () => {
    const { harness, db, notifier, signalOutbox, id } = await createTurnFixture(store);
    const job = await harness.callForJson('cron_schedule', {
      name: 'tea',
      when: 'in 5 minutes',
      message: 'Tea',
    });
    await db.updateTable('jobs').set({ nextAt: Date.now(), conversationId: id }).execute();
    signalOutbox.mockRejectedValueOnce(new Error('Temporal is down'));
    await expect(advanceJob(harness, notifier, job.id)).rejects.toThrow('down');
    await advanceJob(harness, notifier, job.id);
    expect(signalOutbox).toHaveBeenCalledTimes(2);
  });

  test('a redelivered decision that was stored but not signalled is not reported as already decided', async () => {
    const { harness, db, notifier, id } = await createTurnFixture(store);
    const signalToolCall = vi.fn(async () => {}).mockRejectedValueOnce(new Error('Temporal is down'));
    const callId = await harness.createCall('anything');
    await transitionToolCall(db, callId, ['proposed'], {
      status: 'waiting',
      approverId: OWNER_ID,
      approval: APPROVAL,
    });
    const submitDecision = (key: string) =>
      submitApprovalDecision(
        harness,
        { ...notifier, signalToolCall },
        {
          callId,
          personId: OWNER_ID,
          choice: 'approve',
          message: { key, conversationId: id },
        },
      );
    await expect(submitDecision('one')).rejects.toThrow('down');
    expect((await submitDecision('one')).alreadyDecidedText).toBeUndefined();
    expect(signalToolCall).toHaveBeenCalledTimes(2);
    expect((await submitDecision('two')).alreadyDecidedText).toContain('already decided');
  });

  test('an updated card is signalled by the attempt after the one that updated it', async () => {
    const { harness, db, notifier, signalOutbox, id } = await createTurnFixture(store);
    const callId = await harness.createCall('anything');
    await transitionToolCall(db, callId, ['proposed'], {
      status: 'waiting',
      verdict: 'ask',
      approval: APPROVAL,
    });
    await transitionToolCall(db, callId, ['waiting'], { status: 'denied' });
    await enqueueOutboxMessage(db, {
      key: 'card',
      conversationId: id,
      callId,
      kind: 'card',
      text: 'Approval needed',
    });
    signalOutbox.mockRejectedValueOnce(new Error('Temporal is down'));
    await expect(finalizeToolCall(harness, notifier, callId)).rejects.toThrow('down');
    await finalizeToolCall(harness, notifier, callId);
    expect(signalOutbox.mock.calls).toEqual([[id], [id]]);
  });

  function createDestination() {
    const send = vi.fn(async () => 'ref');
    const channel: any = {
      send,
      splitMessage: (text: string) => [text],
      find: async () => {},
      getRateLimit: () => ({ rateLimitKey: store, minIntervalMs: 0 }),
    };
    return { send, channel, address: '1' };
  }

  test('an attempt does not send a message that another has sent since it read the outbox', async () => {
    const { db, id } = await createTurnFixture(store);
    await enqueueOutboxMessage(db, { key: 'reply', conversationId: id, kind: 'reply', text: 'Hello' });
    const [row] = await listOutboxMessages(db, id, ['pending']);
    const slack = createDestination();
    await sendOutboxMessage(db, slack, row!, createAttempt(2).signal);
    await expect(sendOutboxMessage(db, slack, row!, createAttempt(1).signal)).rejects.toMatchObject({
      code: 'outcome-unknown',
    });
    expect(slack.send).toHaveBeenCalledOnce();
  });

  /**
   * A tool harness with one write tool, whose requests stay pending until the test resolves or rejects them.
   */
  async function createPendingWriteFixture(overrides: Partial<Tool<any>> = {}) {
    const requests: { resolve(result: string): void; reject(error: ConductorError): void }[] = [];
    const run = () => new Promise<string>((resolve, reject) => requests.push({ resolve, reject }));
    const write = defineTool({
      name: 'write',
      description: '',
      input: z.object({}),
      effect: 'add',
      run,
      ...overrides,
    });
    const plugin = {
      name: 'test',
      description: '',
      hints: [],
      access: 'granted' as const,
      enabledByDefault: true,
    };
    const harness = await createToolHarness({ store, plugins: [{ ...plugin, tools: [write] }] });
    const id = await harness.createCall('write');
    const getCall = () => getToolCall(harness.db, id);
    /** Resolves once the attempt has sent its request. */
    async function startAttempt(number: number) {
      const requestCount = requests.length;
      const execution = executeToolCall(harness, await getCall(), createAttempt(number));
      await expect.poll(() => requests.length).toBe(requestCount + 1);
      return { ...requests[requestCount]!, execution };
    }
    return { harness, getCall, startAttempt };
  }

  test('a stale attempt’s error does not fail a write that a later attempt has sent', async () => {
    const { getCall, startAttempt } = await createPendingWriteFixture({ repeatable: true });
    const [stale, later] = [await startAttempt(1), await startAttempt(2)];
    stale.reject(new ConductorError('invalid', 'That key is in use.'));
    await stale.execution;
    later.resolve('sent');
    await later.execution;
    expect(await getCall()).toMatchObject({ status: 'done', result: 'sent' });
  });

  test('an attempt over the retry limit does not fail a write that another attempt has claimed', async () => {
    const { harness, getCall, startAttempt } = await createPendingWriteFixture();
    const unclaimed = await getCall();
    const other = await startAttempt(1);
    await executeToolCall(harness, unclaimed, createAttempt(9));
    other.resolve('sent');
    await other.execution;
    expect(await getCall()).toMatchObject({ status: 'done', result: 'sent' });
  });
});

test('a reply does not wait for the lease of a worker that crashed while streaming its draft', async () => {
  const { db, activityContext, turn } = await createTurnFixture('sqlite');
  await db
    .insertInto('leases')
    .values({ name: `draft:${turn.turnId}`, holder: 'dead', expiresAt: 2 ** 50 })
    .execute();
  const getChannel = async () => ({ getRateLimit: () => ({ rateLimitKey: 'lease', minIntervalMs: 0 }) });
  const insertSpy = vi.spyOn(db, 'insertInto');
  const streamer = new ReplyStreamer(
    { ...activityContext, getChannel },
    await getTurn(db, turn.turnId),
    createAttempt(2).signal,
    'Running',
  );
  await expect.poll(() => insertSpy.mock.calls).toContainEqual(['leases']);
  await expect(streamer.close()).resolves.toBeUndefined();
});

describe.runIf(STORE_KINDS.includes('postgres'))('on PostgreSQL only', () => {
  test('stopping cancels a call that is being evaluated concurrently', async () => {
    const { db, id, turn } = await createTurnFixture('postgres');
    const response = { text: '', calls: [{ name: 'write', input: {} }] };
    const [call] = (await insertStep(db, {
      ...turn,
      conversationId: id,
      lastReadSeq: (await getConversation(db, id)).lastSeq,
      response,
      hasUntrustedInput: false,
    }))!;
    const evaluationTx = await db.startTransaction().execute();
    await transitionToolCall(evaluationTx, call!.id, ['proposed'], { status: 'waiting' });
    const stopResult = stopConversation(db, undefined, id);
    const blockedQuery = sql`select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
    await expect.poll(async () => (await blockedQuery.execute(db)).rows).toHaveLength(1);
    await evaluationTx.commit().execute();
    expect((await stopResult).cancelledCallIds).toEqual([call!.id]);
  });

  test('connections set a timeout for transactions that a hung worker leaves open', async () => {
    const { db } = await createToolHarness({ store: 'postgres' });
    const { rows } = await sql`show idle_in_transaction_session_timeout`.execute(db);
    expect(rows).toEqual([{ idle_in_transaction_session_timeout: '1min' }]);
  });
});
