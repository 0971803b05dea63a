import { expect, onTestFinished, test } from 'vitest';
import type { InboundMessage } from '../../../domain/channels/channel.ts';
import { createChatPlatform } from '../../../interfaces/telegram/index.ts';
import { createTelegramError, startFakeTelegram } from '../../fakes/telegram.ts';
import { startListener } from '../../support/chat-listener.ts';
import { createTempContext } from '../../support/temp-context.ts';

async function startTelegramListener(onMessage?: (message: InboundMessage) => unknown) {
  const fake = await startFakeTelegram();
  onTestFinished(fake.close);
  return {
    fake,
    ...startListener((await createChatPlatform(await createTempContext({ env: fake.env })))!, onMessage),
  };
}

test('createChatPlatform returns undefined without a token', async () => {
  expect(await createChatPlatform(await createTempContext())).toBeUndefined();
});

test('an update that could not be stored is redelivered in order, despite unknown updates and a 409', async () => {
  let remainingFailures = 1;
  const { fake, receivedMessages, healthReports } = await startTelegramListener(({ text }) => {
    if (text === 'two' && remainingFailures-- > 0) throw new Error('The store is down.');
  });
  fake.failNext('getUpdates', createTelegramError(409, 'Conflict: terminated by other getUpdates request'));
  fake.sendMessage(1001, 'one');
  fake.sendUpdate({ something_new: {} });
  fake.sendMessage(1001, 'two');
  fake.sendMessage(1001, 'three');
  await expect.poll(fake.getUnacknowledgedCount).toBe(0);
  expect(receivedMessages.map(({ text }) => text)).toEqual(['one', 'two', 'three']);
  expect(healthReports.map(({ problem }) => problem).join()).toMatch(/Stop the other program/);
  expect(healthReports.at(-1)).toMatchObject({ state: 'listening' });
});

test('a slow message blocks only its own chat, and the offset does not advance past it', async () => {
  let finishDownload!: () => void;
  const download = new Promise<void>((resolve) => (finishDownload = resolve));
  const startedTexts: string[] = [];
  const { fake, receivedMessages } = await startTelegramListener(({ text }) => {
    startedTexts.push(text);
    return text === 'slow' ? download : undefined;
  });
  onTestFinished(() => finishDownload());
  fake.sendMessage(1001, 'slow');
  fake.sendMessage(1001, 'behind it');
  await expect.poll(() => startedTexts).toEqual(['slow']);
  for (const text of ['elsewhere', 'again']) {
    fake.sendMessage(2002, text);
    await expect.poll(() => receivedMessages.at(-1)?.text, { timeout: 10_000 }).toBe(text);
  }
  expect(fake.getUnacknowledgedCount()).toBe(4);
  finishDownload();
  await expect.poll(fake.getUnacknowledgedCount).toBe(0);
  expect(startedTexts).toEqual(['slow', 'elsewhere', 'again', 'behind it']);
});

test('an @username is formatted as code, even above 100 entities or with a rejected link', async () => {
  const { fake, platform, sendMarkdown } = await startTelegramListener();
  await sendMarkdown('1001', 'Ask @ann or **@bo**b, not `@cat`, npm@latest or dan@example.com');
  await sendMarkdown('1001', '[@ann](http://localhost:3000) and `@bob`');
  const codeSpans = fake
    .getMessages(1001)
    .map(({ text, entities }) =>
      entities
        .filter(({ type }) => type === 'code')
        .map(({ offset, length }) => text.slice(offset, offset + length)),
    );
  expect(codeSpans).toEqual([
    ['@ann', '@bob', '@cat'],
    ['@ann', '@bob'],
  ]);
  expect(platform.splitMessage('@ann '.repeat(150)).map((body) => JSON.parse(body).spans.length)).toEqual([
    100, 50,
  ]);
});

test('a button click arrives as a command from the clicking user, and is acknowledged', async () => {
  const { fake, receivedMessages, sendMarkdown } = await startTelegramListener();
  await sendMarkdown('-50:7', 'Send it?');
  fake.pressButton(2002, fake.getMessages(-50)[0]!, 'Approve');
  await expect.poll(() => fake.getRequestBodies('answerCallbackQuery')).toHaveLength(1);
  expect(receivedMessages).toMatchObject([
    { text: '/approve a1', address: '-50:7', audience: 'group', sender: { id: '2002' } },
  ]);
});

test('in a group it receives only messages addressed to the bot', async () => {
  const { fake, receivedMessages } = await startTelegramListener();
  const group = { chat: -50 };
  fake.sendMessage(1001, 'lunch, anyone?', group);
  fake.sendMessage(1001, '/stop@another_bot', group);
  fake.sendMessage(1001, 'in a topic it opened', {
    ...group,
    reply_to_message: { message_id: 1, from: fake.bot, forum_topic_created: {} },
  });
  fake.sendMessage(1001, '@Conductor_Test_Bot what time is it?', group);
  fake.sendMessage(1001, '/deny@conductor_test_bot a1 too late', group);
  fake.sendMessage(1001, 'why?', {
    ...group,
    reply_to_message: { message_id: 2, from: fake.bot, text: 'It is noon.' },
  });
  fake.sendMessage(1001, '/approve a1', { ...group, forward_origin: { type: 'hidden_user' } });
  await expect.poll(fake.getUnacknowledgedCount).toBe(0);
  expect(receivedMessages).toMatchObject([
    { text: 'what time is it?', untrusted: false },
    { text: '/deny a1 too late' },
    { text: 'why?', quote: 'It is noon.', untrusted: true },
    { text: '', quote: '/approve a1', untrusted: true },
  ]);
});

test('Markdown becomes entities, and a message with a rejected link is resent as plain text', async () => {
  const { fake, sendMarkdown } = await startTelegramListener();
  await sendMarkdown('1001', '😀 **bold** <b> [me](tg://user?id=1) [site](https://example.com)');
  await sendMarkdown('1001', '**see** http://localhost:3000');
  expect(fake.getMessages(1001)).toMatchObject([
    {
      text: '😀 bold <b> me (tg://user?id=1) site',
      entities: [
        { type: 'bold', offset: 3, length: 4 },
        { type: 'text_link', offset: 32, length: 4, url: 'https://example.com' },
      ],
      previews: false,
    },
    { text: 'see http://localhost:3000', entities: [] },
  ]);
});

test('error codes indicate whether to retry, and errors never contain the token', async () => {
  const { fake, sendMarkdown } = await startTelegramListener();
  fake.failNext('sendMessage', createTelegramError(429, 'Too Many Requests', { retry_after: 3 }));
  await expect(sendMarkdown('1001', 'a')).rejects.toMatchObject({ code: 'rate-limited', retryAfterMs: 3000 });
  fake.failNext('sendMessage', 'drop');
  await expect(sendMarkdown('1001', 'a')).rejects.toMatchObject({ code: 'outcome-unknown' });
  fake.blocked.add(5);
  await expect(sendMarkdown('5', 'a')).rejects.toMatchObject({ code: 'denied' });
  fake.failNext('sendMessage', { status: 403, body: '<html>A proxy says no' });
  const sendError = await sendMarkdown('1001', 'a').catch((error) => error);
  expect(`${sendError.stack} ${sendError.cause}`).toContain('[secret]');
  expect(`${sendError.stack} ${sendError.cause}`).not.toContain(fake.env.TELEGRAM_BOT_TOKEN);
});
