import { expect, test } from 'vitest';
import { deliverReplies, deliverReplyInline } from '../../../activities/delivery/deliver-replies.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import { createChatPlatform } from '../../../interfaces/telegram/index.ts';
import { findOrCreateConversation } from '../../../store/conversations.ts';
import { enqueueOutboxMessage } from '../../../store/outbox.ts';
import { createTelegramError, startFakeTelegram } from '../../fakes/telegram.ts';
import { createTempContext } from '../../support/temp-context.ts';
import { closeAfterTest } from '../../support/test-server.ts';

/**
 * Uses Telegram, where only serialization prevents two concurrent deliveries from sending a message twice.
 */
async function createDeliveryFixture(role = 'alone') {
  const telegram = await closeAfterTest(startFakeTelegram());
  const context = await createTempContext({ env: telegram.env });
  const address = String(telegram.owner);
  const conversationAddress = {
    channel: 'telegram',
    address,
    audience: 'private',
    personId: OWNER_ID,
  } as const;
  const { id: conversationId } = await findOrCreateConversation(context.db, conversationAddress);
  const activityContext: any = { ...context, role, getChannel: () => createChatPlatform(context) };
  const attempt = { number: 1, signal: new AbortController().signal };
  return {
    telegram,
    enqueueReply: (text: string) =>
      enqueueOutboxMessage(context.db, { key: text, conversationId, kind: 'reply', text }),
    deliverInline: () => deliverReplyInline(activityContext, conversationId),
    runDeliveryActivity: () => deliverReplies(activityContext, attempt, { conversationId }),
    listSentTexts: () => telegram.getMessages(telegram.owner).map(({ text }) => text),
  };
}

test('a reply is sent once, whether inline delivery or the activity runs first', async () => {
  const { enqueueReply, deliverInline, runDeliveryActivity, listSentTexts } = await createDeliveryFixture();
  await enqueueReply('One');
  expect(await Promise.all([deliverInline(), runDeliveryActivity()])).toEqual([false, undefined]);
  await enqueueReply('Two');
  const inlineDelivery = deliverInline();
  await new Promise(setImmediate);
  await Promise.all([runDeliveryActivity(), inlineDelivery]);
  expect(listSentTexts()).toEqual(['One', 'Two']);
});

test('a rate limit on inline delivery is passed to the activity, with no request in between', async () => {
  const { telegram, enqueueReply, deliverInline, runDeliveryActivity, listSentTexts } =
    await createDeliveryFixture();
  telegram.failNext('sendMessage', createTelegramError(429, 'Too Many Requests', { retry_after: 30 }));
  await enqueueReply('One');
  expect(await deliverInline()).toBe(false);
  await expect(runDeliveryActivity()).rejects.toMatchObject({ code: 'rate-limited', retryAfterMs: 30_000 });
  await enqueueReply('Two');
  expect(await deliverInline()).toBe(false);
  expect(listSentTexts()).toEqual([]);
  await runDeliveryActivity();
  expect(listSentTexts()).toEqual(['One', 'Two']);
});

test('a stalled send is awaited by the activity, so it does not block the next turn', async () => {
  const { telegram, enqueueReply, deliverInline, runDeliveryActivity, listSentTexts } =
    await createDeliveryFixture();
  telegram.failNext('sendMessage', 'handled', { applyRequest: true });
  await enqueueReply('One');
  expect(await deliverInline()).toBe(false);
  const activityDelivery = runDeliveryActivity();
  await expect.poll(listSentTexts).toEqual(['One']);
  telegram.requests.at(-1)!.response.end(JSON.stringify({ ok: true, result: { message_id: 1 } }));
  await activityDelivery;
  expect(listSentTexts()).toEqual(['One']);
});

test.each(['hub', 'worker'])('a %s on a cluster does not deliver inline', async (role) => {
  const { enqueueReply, deliverInline, listSentTexts } = await createDeliveryFixture(role);
  await enqueueReply('One');
  expect([await deliverInline(), listSentTexts()]).toEqual([false, []]);
});
