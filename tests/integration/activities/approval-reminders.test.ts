import { expect, onTestFinished, test, vi } from 'vitest';
import { getToolCallState } from '../../../activities/tool-calls.ts';
import { sendApprovalRequest } from '../../../services/approvals/request-approval.ts';
import { createChatHarness, createTestPlugin } from '../../support/chat-harness.ts';

const DAY_MS = 86_400_000;

test('a pending approval is resent after a day, then weekly, until it is decided', async () => {
  const { db, activityContext, sendAndWait, decideApproval } = await createChatHarness({
    plugins: [createTestPlugin('post', { post_send: { effect: 'reach' } })],
  });
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  await sendAndWait('do post_send {}');
  const call = await db.selectFrom('calls').select('id as callId').executeTakeFirstOrThrow();
  const attempt = { number: 1, signal: new AbortController().signal };
  async function countCardsAfter(elapsedMs: number) {
    vi.setSystemTime(Date.now() + elapsedMs);
    await sendApprovalRequest(activityContext, activityContext.temporal, call.callId);
    return (await db.selectFrom('outbox').select('id').where('kind', '=', 'card').execute()).length;
  }

  expect(await countCardsAfter(0)).toBe(1);
  for (const [index, days] of [1, 7, 7].entries()) {
    expect(await getToolCallState(activityContext, attempt, call)).toEqual({
      state: 'waiting',
      remindInMs: days * DAY_MS,
    });
    expect([await countCardsAfter(days * DAY_MS - 1), await countCardsAfter(1)]).toEqual([
      index + 1,
      index + 2,
    ]);
  }
  await decideApproval(false);
  expect(await countCardsAfter(7 * DAY_MS)).toBe(4);
});
