import { describe, expect, test } from 'vitest';
import { callModel } from '../../../../activities/model/call-model.ts';
import { ConductorError } from '../../../../domain/errors.ts';
import { PROVIDER_NAMES } from '../../../../domain/models/model.ts';
import { formatUsageDay } from '../../../../domain/models/usage.ts';
import { claimNextTurn } from '../../../../services/conversations/claim-turn.ts';
import { getTodayUsage } from '../../../../services/models/usage.ts';
import { createTurn } from '../../../../store/turns.ts';
import type { RecordedRequest } from '../../../fakes/model.ts';
import { createChatHarness, createTestPlugin } from '../../../support/chat-harness.ts';
import { followCommands } from '../../../support/model-scripts.ts';
import { runCommand } from '../../../support/processes.ts';
import { STORE_KINDS } from '../../../support/temp-context.ts';

let tickCount = 0;
const plugins = [createTestPlugin('kit', { look: {}, clock: { run: () => String(++tickCount) } })];
const respond = (request: RecordedRequest) => ({
  ...followCommands(request),
  usage: { prompt: 3000, cached: 2000, output: 100 },
});

describe.each(STORE_KINDS)('on %s', (store) => {
  test('each call is recorded with its turn and round, and priced where a price is set', async () => {
    const { sendAndWait, db, config } = await createChatHarness({ store, plugins, respond });
    await sendAndWait('do look {}');
    const turn = await db.selectFrom('turns').select('id').executeTakeFirstOrThrow();
    const expectedCall = {
      turnId: turn.id,
      provider: 'compatible',
      model: 'test-model',
      input: 1000,
      cacheRead: 2000,
    };
    expect(await db.selectFrom('modelCalls').selectAll().orderBy('id').execute()).toMatchObject([
      { ...expectedCall, round: 1 },
      { ...expectedCall, round: 2 },
    ]);
    const expectedTotal = { calls: 2, input: 2000, cacheRead: 4000, cacheWrite: 0, output: 200 };
    expect(await getTodayUsage(db, config.getSettings())).toEqual({ ...expectedTotal, cost: null });
    config.set('ai.prices', [{ model: 'test-model', input: 3, output: 15, cache_read: 0.3 }]);
    expect((await getTodayUsage(db, config.getSettings())).cost).toBeCloseTo(0.006 + 0.003 + 0.0012, 9);
  });

  test('an exhausted budget blocks that person before the call, until the next day', async () => {
    const chat = await createChatHarness({
      store,
      plugins,
      respond,
      config: { ai: { budget: { person_tokens: 2600 } } },
    });
    const reply = await chat.sendAndWait('do look {"text":"a"}; look {"text":"b"}; look {"text":"c"}');
    expect(reply).toMatch(/budget of 2,600 tokens is used up.*look: done \(2 times\)/s);
    expect(await chat.sendAndWait('hello')).toContain('used up');
    expect(chat.model.requests).toHaveLength(2);

    await chat.addMember('bob');
    expect(await (await chat.startConversation('bob', 'bob')).sendAndWait('hello')).toBe('Heard: hello');
    await chat.db
      .updateTable('dailyUsage')
      .set({ day: '2020-01-01' })
      .where('personId', '=', 'owner')
      .execute();
    expect(await chat.sendAndWait('hello')).toBe('Heard: hello');
  });
});

test('background work has a separate budget, which does not affect chat turns', async () => {
  const chat = await createChatHarness({
    plugins,
    respond,
    config: { ai: { budget: { background_tokens: 1000 } } },
  });
  async function runBackgroundTurn(id: string) {
    const origin = {
      channel: 'test',
      audience: 'private',
      conversationId: chat.id,
      replyTo: chat.id,
    } as const;
    await createTurn(chat.db, { ...origin, id, kind: 'mission', personId: 'owner' });
    return chat.sendAndWait('digest');
  }
  expect(await runBackgroundTurn('first')).toBe('Heard: digest');
  expect(await chat.sendAndWait('hello')).toBe('Heard: hello');
  await runBackgroundTurn('second');
  const outboxRows = await chat.db
    .selectFrom('outbox')
    .select('text')
    .where('turnId', '=', 'second')
    .execute();
  expect(outboxRows).toEqual([{ text: expect.stringContaining('background work of 1,000 tokens') }]);
});

/**
 * Claims a turn for a new message. The returned function runs the next `callModel` attempt and returns its
 * result or error.
 */
async function createAttemptRunner(chat: Awaited<ReturnType<typeof createChatHarness>>) {
  await chat.storeMessage('hello');
  const { turn } = await claimNextTurn(chat.db, chat.id);
  let number = 0;
  return () =>
    callModel(chat.activityContext, { number: ++number, signal: new AbortController().signal }, turn!).catch(
      (error) => error,
    );
}

test.each(PROVIDER_NAMES)(
  'responses from %s that are always truncated are charged, and end the turn',
  async (provider) => {
    const calls = [{ name: 'look', input: {} }];
    const chat = await createChatHarness({
      provider,
      plugins,
      respond: () => ({ fail: 'cut', text: '', calls }),
    });
    const runAttempt = await createAttemptRunner(chat);
    for (let index = 0; index < 6; index++) expect(await runAttempt()).toBeInstanceOf(ConductorError);
    expect(await runAttempt()).toEqual({ calls: [] });
    expect(await chat.waitForReply()).toContain('lost 6 times');
    expect(chat.model.requests).toHaveLength(6);
    const usage = await getTodayUsage(chat.db, chat.config.getSettings());
    expect(usage.calls).toBe(6);
    expect(usage.input / ((6 * chat.getLastRequest().bytes) / 4)).toBeCloseTo(1, 0);
  },
);

test('an outage is not charged and keeps the turn open, and a long retry delay is capped at 5 minutes', async () => {
  const chat = await createChatHarness({ plugins, respond: () => ({ fail: 'outage' }) });
  const runAttempt = await createAttemptRunner(chat);
  for (let index = 0; index < 8; index++) expect(await runAttempt()).toBeInstanceOf(ConductorError);
  expect((await getTodayUsage(chat.db, chat.config.getSettings())).calls).toBe(0);

  const [model] = await chat.activityContext.getModels();
  const rateLimitError = new ConductorError('rate-limited', 'Tomorrow.', { retryAfterMs: 86_400_000 });
  chat.activityContext.getModels = async () => [
    { ...model!, generateResponse: () => Promise.reject(rateLimitError) },
  ];
  expect(await runAttempt()).toMatchObject({ retryAfterMs: 300_000 });
});

test('a day ends at the owner’s midnight', async () => {
  const { config } = await createChatHarness({ plugins, config: { user: { timezone: 'Asia/Kolkata' } } });
  expect(formatUsageDay(Date.parse('2027-03-01T18:29Z'), config.getSettings())).toBe('2027-03-01');
  expect(formatUsageDay(Date.parse('2027-03-01T18:30Z'), config.getSettings())).toBe('2027-03-02');
});

test.each([
  ['look', 3],
  ['clock', 6],
])('a model that only ever calls %s is stopped after %i rounds', async (name, roundCount) => {
  const chat = await createChatHarness({ plugins, respond: () => ({ calls: [{ name, input: {} }] }) });
  for (const text of ['go', 'go on'])
    expect(await chat.sendAndWait(text)).toMatch(
      new RegExp(`repeating the same call.*done \\(${roundCount} times\\)`, 's'),
    );
  expect((await getTodayUsage(chat.db, chat.config.getSettings())).calls).toBe(2 * (roundCount + 1));
});

test('`usage` and `status` show the token usage', async () => {
  const { sendAndWait, config } = await createChatHarness({ plugins, respond });
  await sendAndWait('hello');
  const runCli = async (...args: string[]) => runCommand({ CONDUCTOR_HOME: config.homeDirectory }, args);
  expect((await runCli('usage')).stdout).toMatch(/chat +test-model +1 +1,000 +2,000 +0 +100 +-/);
  expect((await runCli('status')).stdout).toContain('1 model call, 1,000 tokens in, 2,000 cached, 100 out');
  expect((await runCli('usage', '--days', 'week')).stderr).toContain('whole number');
});
