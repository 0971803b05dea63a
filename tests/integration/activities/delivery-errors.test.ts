import { expect, test } from 'vitest';
import { deliverReplies } from '../../../activities/delivery/deliver-replies.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import { createChatPlatform } from '../../../interfaces/slack/index.ts';
import { findOrCreateConversation } from '../../../store/conversations.ts';
import { enqueueOutboxMessage } from '../../../store/outbox.ts';
import { createSlackError, startFakeSlack } from '../../fakes/slack.ts';
import { createTempContext } from '../../support/temp-context.ts';
import { closeAfterTest } from '../../support/test-server.ts';

async function createSlackReplyFixture() {
  const slack = await closeAfterTest(startFakeSlack());
  const context = await createTempContext({ env: slack.env });
  const address = {
    channel: 'slack',
    address: slack.owner,
    audience: 'private',
    personId: OWNER_ID,
  } as const;
  const { id: conversationId } = await findOrCreateConversation(context.db, address);
  await enqueueOutboxMessage(context.db, { key: 'reply', conversationId, kind: 'reply', text: 'Half' });
  const activityContext: any = {
    ...context,
    getChannel: () => createChatPlatform(context),
    log: { warn() {} },
  };
  const attempt = { number: 1, signal: new AbortController().signal };
  return {
    slack,
    db: context.db,
    runDeliveryActivity: () => deliverReplies(activityContext, attempt, { conversationId }),
    listSentTexts: () => slack.getMessages(slack.owner).map(({ text }) => text),
  };
}

test('a reply whose draft can no longer be edited is sent as a new message', async () => {
  const { slack, db, runDeliveryActivity, listSentTexts } = await createSlackReplyFixture();
  await runDeliveryActivity();
  await db.updateTable('outbox').set({ text: 'Whole', status: 'pending' }).execute();
  slack.failNext('chat.update', createSlackError('edit_window_closed'));
  await runDeliveryActivity();
  expect(listSentTexts()).toEqual(['Half', 'Whole']);
});

test.each(['missing_scope', 'thread_not_found'])(
  'a reply is sent when its lookup fails with %s',
  async (code) => {
    const { slack, runDeliveryActivity, listSentTexts } = await createSlackReplyFixture();
    slack.failNext('chat.postMessage', 'drop');
    await expect(runDeliveryActivity()).rejects.toMatchObject({ code: 'outcome-unknown' });
    slack.failNext('conversations.history', createSlackError(code));
    await runDeliveryActivity();
    expect(listSentTexts()).toEqual(['Half']);
  },
);
