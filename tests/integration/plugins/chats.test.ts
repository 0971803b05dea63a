import { expect, test } from 'vitest';
import { startFakeSlack } from '../../fakes/slack.ts';
import { startFakeTelegram } from '../../fakes/telegram.ts';
import { getApprovalSummary } from '../../support/account-harness.ts';
import { closeAfterTest } from '../../support/test-server.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

async function createFixture() {
  const [slack, telegram] = [
    await closeAfterTest(startFakeSlack()),
    await closeAfterTest(startFakeTelegram()),
  ];
  const harness = await createToolHarness({ env: { ...slack.env, ...telegram.env } });
  await harness.db
    .insertInto('people')
    .values({ id: 'bob', name: 'Bob', role: 'member', grants: '["slack"]' })
    .execute();
  await harness.db
    .insertInto('identities')
    .values({ channel: 'telegram', externalId: '2002', personId: 'bob' })
    .execute();
  return { slack, telegram, harness };
}

test('a message to the caller needs no approval, even with untrusted input, and is added to the transcript', async () => {
  const { slack, telegram, harness } = await createFixture();
  for (const channel of ['me', '@ann', slack.owner]) {
    const call = await harness.proposeCall(
      'slack_send_message',
      { channel, text: '**Urgent**' },
      { hasUntrustedInput: true },
    );
    expect(call).toMatchObject({ status: 'done', result: 'Sent to you.' });
  }
  expect(await harness.proposeCall('telegram_send_message', { chat: 'me', text: 'Hi' })).toMatchObject({
    status: 'done',
  });
  expect(slack.getMessages(slack.owner).map(({ text }) => text)).toEqual(['Urgent', 'Urgent', 'Urgent']);
  expect(telegram.getMessages(telegram.owner)).toMatchObject([{ text: 'Hi' }]);
  const recorded = await harness.db
    .selectFrom('messages')
    .select(['role', 'outside'])
    .orderBy('id')
    .execute();
  expect(recorded).toEqual([1, 1, 1, 0].map((isUntrusted) => ({ role: 'notice', outside: isUntrusted })));
});

test('a message to anyone else requires approval, and its card names the recipient', async () => {
  const { slack, telegram, harness } = await createFixture();
  const calls = [
    await harness.proposeCall('slack_send_message', { channel: '#Ops', text: 'Deployed' }),
    await harness.proposeCall('slack_send_message', { channel: 'Bob Marsh', text: 'Hello' }),
    await harness.proposeCall('telegram_send_message', { chat: 'bob', text: 'Hello' }),
    await harness.proposeCall(
      'slack_send_message',
      { channel: slack.owner, text: 'Hi' },
      { personId: 'bob' },
    ),
  ];
  expect(calls.map(getApprovalSummary)).toEqual([
    'Send a Slack message to #ops',
    'Send a Slack message to Bob Marsh (@bobby)',
    'Send a Telegram message to Bob (2002)',
    'Send a Slack message to Ann Lee (@ann)',
  ]);
  expect(slack.getRequestBodies('chat.postMessage')).toEqual([]);
  for (const { id } of calls) await harness.approveCall(id);
  const delivered = [slack.getMessages('C0OPS'), slack.getMessages('U0BOBBY'), telegram.getMessages(2002)];
  expect(delivered).toMatchObject([[{ text: 'Deployed' }], [{ text: 'Hello' }], [{ text: 'Hello' }]]);
});

test('an ambiguous or unknown recipient is rejected', async () => {
  const { harness } = await createFixture();
  const getSendError = async (tool: string, input: object, personId?: string) =>
    (await harness.proposeCall(tool, { text: 'Hi', ...input }, { personId })).result;
  expect(await getSendError('slack_send_message', { channel: 'Stone' })).toContain(
    'Use an id: Bob Stone (U0BOB)',
  );
  expect(await getSendError('slack_send_message', { channel: '#bob' })).toContain('no channel "#bob"');
  expect(await getSendError('slack_send_message', { channel: 'me' }, 'bob')).toContain(
    'No slack account is linked',
  );
  expect(await getSendError('telegram_send_message', { chat: 'Carol' })).toContain(
    'No member is called "Carol"',
  );
});

test('a rate-limited multipart message resumes from the rejected part', async () => {
  const { slack, harness } = await createFixture();
  slack.failNext('chat.postMessage', { json: { ok: true, ts: '1.000001' } }, { applyRequest: true });
  slack.failNext('chat.postMessage', { status: 429, headers: { 'retry-after': '1' } });
  const paragraphs = ['a', 'b'].map((letter) => letter.repeat(2000));
  await harness.callForText('slack_send_message', { channel: 'me', text: paragraphs.join('\n\n') });
  expect(slack.getMessages(slack.owner).map(({ text }) => text)).toEqual(paragraphs);
});

test('lists and reads the workspace with pagination, but never reads direct messages', async () => {
  const { slack, harness } = await createFixture();
  for (const text of ['first', 'second', 'third']) slack.sendMessage('U0BOB', text, { channel: 'C0OPS' });
  slack.sendMessage(slack.owner, 'my locker code is 4821');
  const names = (await harness.callForJson('slack_channels')).channels.map(({ name }: any) => name);
  expect(names).toEqual(['general', 'ops', 'sales']);
  expect((await harness.callForJson('slack_users', { query: 'BOB' })).users).toMatchObject([
    { id: 'U0BOB' },
    { id: 'U0BOBBY' },
  ]);
  expect(await harness.callForJson('slack_read_channel', { channel: 'ops', limit: 2 })).toMatchObject({
    messages: [{ from: 'Bob Stone', text: 'third' }, { text: 'second' }],
    more: expect.stringContaining('offset 2'),
  });
  expect((await harness.callTool('slack_read_channel', { channel: '#sales' })).result).toContain(
    'Invite the app',
  );
  const unauthorizedRead = await harness.callTool(
    'slack_read_channel',
    { channel: 'D0ANN' },
    { personId: 'bob' },
  );
  expect(unauthorizedRead.result).toContain('no channel "D0ANN"');
});
