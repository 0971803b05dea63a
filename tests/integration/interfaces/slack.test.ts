import { createEmulator } from 'emulate';
import { expect, onTestFinished, test } from 'vitest';
import type { InboundMessage } from '../../../domain/channels/channel.ts';
import { findFreePort } from '../../../infrastructure/processes/free-port.ts';
import { createInboundHandler } from '../../../interfaces/chat/inbound-handler.ts';
import { createChatPlatform } from '../../../interfaces/slack/index.ts';
import { createSlackError, startFakeSlack } from '../../fakes/slack.ts';
import { startListener } from '../../support/chat-listener.ts';
import { createTempContext } from '../../support/temp-context.ts';

async function startSlackListener(onMessage?: (message: InboundMessage) => void) {
  const fake = await startFakeSlack();
  onTestFinished(fake.close);
  const context = await createTempContext({ env: fake.env });
  const listener = startListener((await createChatPlatform(context))!, onMessage);
  await expect.poll(() => listener.healthReports.at(-1)?.state).toBe('listening');
  return { fake, context, ...listener };
}

test('an event is acknowledged only after it is stored, and order is preserved across an error and a disconnect', async () => {
  let remainingFailures = 1;
  const { fake, receivedMessages, healthReports } = await startSlackListener(({ text }) => {
    if (text === 'two' && remainingFailures-- > 0) throw new Error('The store is down.');
  });
  const listUniqueTexts = () => [...new Map(receivedMessages.map(({ key, text }) => [key, text])).values()];
  for (const text of ['one', 'two', 'three']) fake.sendMessage(fake.owner, text);
  fake.sendEvent({ type: 'something_new' });
  await expect.poll(fake.getUnacknowledgedCount).toBe(0);
  expect(healthReports).toContainEqual(
    expect.objectContaining({ state: 'failing', problem: 'The store is down.' }),
  );
  fake.terminateSocket();
  fake.sendMessage(fake.owner, 'four');
  await expect.poll(fake.getUnacknowledgedCount).toBe(0);
  fake.requestReconnect();
  await expect.poll(() => fake.getRequestBodies('apps.connections.open')).toHaveLength(4);
  fake.sendMessage(fake.owner, 'five');
  await expect.poll(listUniqueTexts).toEqual(['one', 'two', 'three', 'four', 'five']);
});

test('direct messages sent during a long outage are read from the history, over several pages', async () => {
  const { fake, platform, stop } = await startSlackListener();
  await stop();
  // The fake's timestamps are whole seconds, and the listener's cursor is the current time.
  const startSeconds = Math.ceil(Date.now() / 1000) + 1;
  const missedTexts = Array.from({ length: 20 }, (_, index) => `missed ${index}`);
  for (const [index, text] of missedTexts.entries())
    fake.sendMessage(fake.owner, text, { lost: true, ts: `${startSeconds + index}.000100` });
  fake.sendMessage(fake.owner, 'from before the first start', { lost: true, ts: '1700000000.000100' });
  const { receivedMessages } = startListener(platform);
  await expect.poll(() => receivedMessages.map(({ text }) => text)).toEqual(missedTexts);
});

test('in a channel it receives mentions, and follow-ups in threads that it has joined', async () => {
  const { fake, context, receivedMessages } = await startSlackListener();
  const channel = 'C0OPS';
  const rootMessage = fake.sendMessage('U0BOB', 'The deploy failed', { channel });
  const thread = { channel, thread: rootMessage.ts };
  fake.sendMessage(fake.owner, 'not yet for the bot', thread);
  fake.sendMessage(
    fake.owner,
    `<@${fake.bot}> mail <mailto:a@example.com|a@example.com> that 1 &lt; 2 in <#C0OPS|ops>`,
    thread,
  );
  await expect.poll(fake.getUnacknowledgedCount).toBe(0);
  const address = `${channel}:${rootMessage.ts}`;
  const mention = {
    address,
    audience: 'group',
    sender: { id: fake.owner, name: 'Ann Lee' },
    text: 'mail a@example.com that 1 < 2 in #ops',
    quote: 'The deploy failed\nnot yet for the bot',
    untrusted: true,
    key: receivedMessages[0]?.key,
  };
  expect(receivedMessages.splice(0)).toMatchObject([mention, mention]);

  const handleInbound = createInboundHandler(context, {
    signalInbox: async () => {},
    signalOutbox: async () => {},
  } as never);
  const baseMessage = { channel: 'slack', address, audience: 'group', text: 'hello' } as const;
  await handleInbound({ ...baseMessage, key: 'stranger', sender: { id: 'U0BOB', name: 'Bob' } });
  fake.sendMessage(fake.owner, 'a stranger cannot bring it in', thread);
  await expect.poll(fake.getUnacknowledgedCount).toBe(0);
  expect(receivedMessages).toEqual([]);

  await handleInbound({ ...baseMessage, key: 'owner', sender: mention.sender });
  fake.sendMessage(fake.owner, '<@U0BOB> what do you think?', thread);
  fake.sendMessage(fake.owner, 'and then?', thread);
  await expect.poll(fake.getUnacknowledgedCount).toBe(0);
  expect(receivedMessages).toMatchObject([{ text: 'and then?', isThreadFollowUp: true, untrusted: false }]);
});

test('button clicks and slash commands arrive as commands, and the bot messages are ignored', async () => {
  const { fake, receivedMessages, sendMarkdown } = await startSlackListener();
  await sendMarkdown(fake.owner, 'Send it?');
  fake.pressButton(fake.owner, fake.getMessages(fake.owner)[0]!, 'Approve');
  fake.sendSlashCommand(fake.owner, '/conductor', 'status');
  await expect.poll(fake.getUnacknowledgedCount).toBe(0);
  const privateAddress = { address: fake.owner, audience: 'private' };
  expect(receivedMessages).toMatchObject([
    { text: '/approve a1', ...privateAddress },
    { text: 'status', ...privateAddress },
  ]);
});

test('the token is not sent to a file URL on another host', async () => {
  const { fake, receivedMessages, signal } = await startSlackListener();
  const externalServer = await startFakeSlack();
  onTestFinished(externalServer.close);
  fake.sendMessage(fake.owner, '', {
    subtype: 'file_share',
    files: [{ name: 'a.txt', url_private: `${externalServer.url}/a` }],
  });
  await expect.poll(() => receivedMessages).toHaveLength(1);
  await expect(receivedMessages[0]!.files![0]!.download!(signal)).rejects.toThrow('outside Slack');
  expect(externalServer.requests).toEqual([]);
});

test('Markdown becomes rich text, with no mentions or link previews', async () => {
  const { fake, sendMarkdown } = await startSlackListener();
  await sendMarkdown('C0OPS', '**Hi** <!channel> [site](https://example.com)\n\n```\na_b*c*\n```');
  const [{ raw, previews }] = fake.getMessages('C0OPS') as [any];
  expect(raw.blocks[0].elements).toEqual([
    {
      type: 'rich_text_section',
      elements: [
        { type: 'text', text: 'Hi', style: { bold: true } },
        { type: 'text', text: ' <!channel> ' },
        { type: 'link', text: 'site', url: 'https://example.com' },
        { type: 'text', text: '\n\n' },
      ],
    },
    { type: 'rich_text_preformatted', elements: [{ type: 'text', text: 'a_b*c*' }] },
  ]);
  expect([raw.text, previews]).toEqual(['Hi &lt;!channel&gt; site\n\na_b*c*', false]);
});

test('a request is sent once, and its error code indicates whether it is retryable', async () => {
  const { fake, sendMarkdown } = await startSlackListener();
  fake.failNext('chat.postMessage', { status: 429, headers: { 'retry-after': '3' } });
  await expect(sendMarkdown('C0OPS', 'a')).rejects.toMatchObject({
    code: 'rate-limited',
    retryAfterMs: 3000,
  });
  for (const reply of [
    'drop',
    { status: 503 },
    { body: '<html>' },
    createSlackError('internal_error'),
  ] as const) {
    fake.failNext('chat.postMessage', reply);
    await expect(sendMarkdown('C0OPS', 'a')).rejects.toMatchObject({ code: 'outcome-unknown' });
  }
  await expect(sendMarkdown('C0SALES', 'a')).rejects.toMatchObject({
    code: 'denied',
    hint: expect.stringMatching(/Invite/),
  });
  expect(fake.getRequestBodies('chat.postMessage')).toHaveLength(6);
});

test('an independent emulator of Slack accepts posts, edits and lookups', async () => {
  const emulator = await createEmulator({ service: 'slack', port: await findFreePort() });
  onTestFinished(() => emulator.close());
  const env = { SLACK_BOT_TOKEN: 'test_token_admin', SLACK_API_URL: `${emulator.url}/api/` };
  const slack = (await createChatPlatform(await createTempContext({ env })))!;
  const { signal } = new AbortController();
  const createPart = (key: string, markdown: string) => ({
    key,
    body: slack.splitMessage(markdown)[0]!,
    buttons: [],
  });
  const callSlackApi = async (method: string, args = {}): Promise<any> => {
    const headers = { authorization: `Bearer ${env.SLACK_BOT_TOKEN}` };
    const body = new URLSearchParams(args);
    return (await fetch(env.SLACK_API_URL + method, { method: 'POST', headers, body })).json();
  };
  const channel = (await callSlackApi('conversations.list')).channels[0].id;

  const root = await slack.send(channel, createPart('root', 'Opening'), signal);
  const reply = await slack.send(`${channel}:${root}`, createPart('reply', 'Draft'), signal);
  await slack.edit(`${channel}:${root}`, reply, createPart('reply', '**Final**'), signal);

  expect(await slack.find!(channel, 'root', Date.now(), signal)).toBe(root);
  expect(await slack.find!(`${channel}:${root}`, 'reply', Date.now(), signal)).toBe(reply);
  expect(await slack.find!(channel, 'never sent', Date.now(), signal)).toBeUndefined();
  expect((await callSlackApi('conversations.replies', { channel, ts: root })).messages).toMatchObject([
    { text: 'Opening' },
    { text: 'Final', blocks: [{ elements: [{ elements: [{ text: 'Final', style: { bold: true } }] }] }] },
  ]);
});
