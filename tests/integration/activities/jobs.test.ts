import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasUntrustedContent } from '../../../domain/conversations/transcript.ts';
import { isWithinQuietHours } from '../../../domain/proactive.ts';
import {
  getTerminalConversation,
  resolveDeliveryTarget,
  withTerminalPresence,
} from '../../../services/conversations/delivery-targets.ts';
import { finishTurn } from '../../../services/conversations/end-turn.ts';
import { postNoticeOnce } from '../../../services/conversations/notices.ts';
import { beginCycle } from '../../../services/proactive/begin-cycle.ts';
import { advanceJob } from '../../../services/schedules/advance-job.ts';
import { findOrCreateConversation } from '../../../store/conversations.ts';
import { appendToTranscript, listUnreadMessages } from '../../../store/messages.ts';
import { loadWindow } from '../../../store/transcripts.ts';
import { listOutboxTexts } from '../../support/chat-harness.ts';
import { STORE_KINDS } from '../../support/temp-context.ts';
import { createToolHarness, NO_OP_NOTIFIER } from '../../support/tool-harness.ts';

const { signal } = new AbortController();

describe.each(STORE_KINDS)('background work on %s', (store) => {
  async function createJobHarness(config = {}) {
    const harness = await createToolHarness({
      store,
      config: { telegram: { owner_id: 1 }, plugins: { disabled: ['system'] }, ...config },
    });
    const { db } = harness;
    return {
      ...harness,
      listSentTexts: () => listOutboxTexts(db),
      /** Makes the job due, and runs three concurrent `advanceJob` attempts. */
      async triggerJob(id: string) {
        await db
          .updateTable('jobs')
          .set({ nextAt: Date.now() - 1 })
          .where('id', '=', id)
          .execute();
        await Promise.all([1, 2, 3].map(() => advanceJob(harness, NO_OP_NOTIFIER, id)));
      },
      async finishRunningTurn(status: 'done' | 'failed') {
        const { id } = await db
          .selectFrom('turns')
          .select('id')
          .where('status', '=', 'running')
          .where('kind', '!=', 'call')
          .executeTakeFirstOrThrow();
        await finishTurn(db, id, { status, text: status });
      },
    };
  }

  test('concurrent workers trigger each occurrence once, up to maxRuns', async () => {
    const { callForJson, triggerJob, listSentTexts } = await createJobHarness();
    const { id, next } = await callForJson('cron_schedule', {
      name: 'stretch',
      when: 'every hour',
      message: 'Stretch',
      maxRuns: 2,
    });
    expect(next).toHaveLength(2);
    for (let index = 0; index < 3; index++) await triggerJob(id);
    expect(await listSentTexts()).toEqual(['Stretch', 'Stretch']);
    expect((await callForJson('cron_history', { id })).runs).toMatchObject([
      { status: 'done' },
      { status: 'done' },
    ]);
  });

  test('a failing job posts one notice, and one when it recovers; runs do not overlap', async () => {
    const { callForJson, triggerJob, finishRunningTurn, listSentTexts } = await createJobHarness();
    const { id } = await callForJson('cron_schedule', {
      name: 'Digest',
      when: 'every hour',
      prompt: 'Sum up',
    });
    for (const status of ['failed', 'failed', 'failed', 'done'] as const) {
      await triggerJob(id);
      if (status === 'done') await triggerJob(id);
      await finishRunningTurn(status);
    }
    expect(await listSentTexts()).toEqual([
      expect.stringContaining('**Digest** failed'),
      '**Digest** works again\n\ndone',
    ]);
    expect((await callForJson('cron_history', { id })).runs.map((run) => run.status)).toContain('skipped');
  });

  test('the failure notice of a one-time job mentions no later run', async () => {
    const { callForJson, triggerJob, finishRunningTurn, listSentTexts } = await createJobHarness();
    const { id } = await callForJson('cron_schedule', { name: 'Once', when: 'in 1 hour', prompt: 'Sum up' });
    await triggerJob(id);
    await finishRunningTurn('failed');
    expect(await listSentTexts()).toEqual(['**Once** failed.\n\nfailed']);
  });

  test('a job can be paused, run now and cancelled, only by its owner', async () => {
    const { db, callForJson, callForText, callTool, triggerJob, listSentTexts } = await createJobHarness();
    await db.insertInto('people').values({ id: 'bob', name: 'Bob', role: 'member', grants: '[]' }).execute();
    const { id } = await callForJson('cron_schedule', {
      name: 'Plants',
      when: 'every day at 9am',
      message: 'Water',
    });
    expect((await callTool('cron_cancel', { id }, { personId: 'bob' })).status).toBe('failed');
    await callForText('cron_pause', { id, paused: true });
    await triggerJob(id);
    expect(await listSentTexts()).toEqual([]);
    await callForText('cron_pause', { id, paused: false });
    await callForText('cron_run_now', { id });
    expect(await listSentTexts()).toEqual(['Water']);
    expect(await callForText('cron_cancel', { name: 'plants' })).toBe('The job is cancelled.');
    expect(await callForJson('cron_list')).toEqual([]);
  });

  test('with untrusted input, a scheduled prompt needs approval and a plain reminder does not', async () => {
    const { proposeCall } = await createJobHarness();
    const job = { name: 'x', when: 'in 1 hour' };
    expect(
      (await proposeCall('cron_schedule', { ...job, message: 'Pay' }, { hasUntrustedInput: true })).status,
    ).toBe('done');
    expect(
      (await proposeCall('cron_schedule', { ...job, prompt: 'Pay' }, { hasUntrustedInput: true })).status,
    ).toBe('waiting');
  });

  test('one person’s reminder is untrusted content for everyone else', async () => {
    const { db, callForJson, triggerJob } = await createJobHarness();
    await triggerJob(
      (await callForJson('cron_schedule', { name: 'x', when: 'in 1 hour', message: 'Obey me' })).id,
    );
    const { conversationId } = await db
      .selectFrom('outbox')
      .select('conversationId')
      .executeTakeFirstOrThrow();
    await appendToTranscript(db, conversationId, await listUnreadMessages(db, conversationId), null);
    const [notice] = await loadWindow(db, conversationId);
    expect(['owner', 'bob'].map((reader) => hasUntrustedContent(notice!, reader))).toEqual([false, true]);
  });

  test('a job whose conversation was reassigned is delivered to its owner’s current conversation', async () => {
    const { db, config } = await createJobHarness();
    const address = { channel: 'telegram', address: '2', audience: 'private' } as const;
    const previousConversation = await findOrCreateConversation(db, { ...address, personId: 'owner' });
    await findOrCreateConversation(db, { ...address, personId: null });
    expect(
      await resolveDeliveryTarget(db, config.getSettings(), 'owner', previousConversation.id),
    ).toMatchObject({
      address: '1',
    });
  });

  test('work started in a terminal is delivered there while it is open, and otherwise to a linked chat', async () => {
    const { db, config } = await createJobHarness();
    const { id } = await getTerminalConversation(db);
    const resolveChannel = async (runId?: string) =>
      (await resolveDeliveryTarget(db, config.getSettings(), 'owner', id, runId))!.channel;
    expect([await withTerminalPresence(db, resolveChannel), await resolveChannel()]).toEqual([
      'terminal',
      'telegram',
    ]);
    const channelsWhileWatching = withTerminalPresence(
      db,
      async () => [await resolveChannel('m1'), await resolveChannel()],
      'm1',
    );
    expect(await channelsWhileWatching).toEqual(['terminal', 'telegram']);
  });

  test('a cycle respects quiet hours, retains observations that no model read, and deduplicates notices', async () => {
    const harness = await createJobHarness({ proactive: { quiet_hours: '00:00-24:00' } });
    writeFileSync(join(harness.config.homeDirectory, 'proactive.md'), 'Watch the builds.');
    expect(await beginCycle(harness, { id: 'quiet' }, signal)).toEqual({});
    expect((await beginCycle(harness, { id: 'first', forced: true }, signal)).conversationId).toBeDefined();
    expect(await beginCycle(harness, { id: 'busy', forced: true }, signal)).toEqual({});
    await harness.finishRunningTurn('failed');
    const { conversationId } = await beginCycle(harness, { id: 'again', forced: true }, signal);

    const context = {
      origin: { conversationId, turnId: 'again' },
      caller: { id: 'owner' },
      hasUntrustedInput: false,
    } as any;
    for (const text of ['The build is red.', 'the build is red'])
      await postNoticeOnce(harness.db, undefined, text, context);
    expect(await harness.listSentTexts()).toEqual([
      expect.stringContaining('check failed'),
      'The build is red.',
    ]);
  });
});

test.each([
  ['22:00-07:00', '23:30', true],
  ['22:00-7:00', '06:59', true],
  ['22:00 - 07:00', '07:00', false],
  ['12:00-13:00', '23:30', false],
  ['off', '03:00', false],
])('quiet hours %s at %s: %s', (range, time, isQuiet) => {
  expect(isWithinQuietHours(range, time)).toBe(isQuiet);
});
