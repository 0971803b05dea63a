import { expect, test } from 'vitest';
import { type RecordedRequest, type ScriptedResponse, startFakeModel } from '../fakes/model.ts';
import { startFakeParcelService } from '../fakes/parcel-service.ts';
import { startFakeSlack } from '../fakes/slack.ts';
import { createTelegramError, startFakeTelegram } from '../fakes/telegram.ts';
import { createCliHarness } from '../support/cli-harness.ts';
import { followCommands, getLastUserText } from '../support/model-scripts.ts';
import { closeAfterTest } from '../support/test-server.ts';

/** Per-platform fixtures and operations that the shared interface of the two fakes does not cover. */
const PLATFORMS = {
  async telegram() {
    const fake = await closeAfterTest(startFakeTelegram());
    return {
      fake: fake as any,
      memberId: 2002,
      groupId: -50,
      sendMethod: 'sendMessage',
      typingMethod: 'sendChatAction',
      rateLimitError: createTelegramError(429, 'Too Many Requests', { retry_after: 1 }),
      sendMention: (user: any, text: string) =>
        fake.sendMessage(user, `@${fake.bot.username} ${text}`, { chat: -50, topic: 7 }),
      redeliverMessage: (update: any) => void fake.sendUpdate({ message: update.message }),
      dropConnection: () =>
        fake.failNext(
          'getUpdates',
          createTelegramError(409, 'Conflict: terminated by other getUpdates request'),
        ),
    };
  },
  async slack() {
    const fake = await closeAfterTest(startFakeSlack());
    const thread = fake.sendMessage('U0BOB', 'A thread', { channel: 'C0OPS', lost: true }).ts;
    return {
      fake: fake as any,
      memberId: 'U0BOB',
      groupId: 'C0OPS',
      sendMethod: 'chat.postMessage',
      typingMethod: 'assistant.threads.setStatus',
      rateLimitError: { status: 429, headers: { 'retry-after': '1' } },
      sendMention: (user: any, text: string) =>
        fake.sendMessage(user, `<@${fake.bot}> ${text}`, { channel: 'C0OPS', thread }),
      redeliverMessage: (message: any) => fake.sendEvent(message),
      dropConnection: fake.terminateSocket,
    };
  },
};

type PlatformName = keyof typeof PLATFORMS;
const PLATFORM_NAMES = Object.keys(PLATFORMS) as PlatformName[];

async function createPlatformFixture(
  name: PlatformName,
  respond: (request: RecordedRequest) => ScriptedResponse | Promise<ScriptedResponse>,
) {
  const platform = await PLATFORMS[name]();
  const { fake } = platform;
  const model = await closeAfterTest(startFakeModel({ respond }));
  const parcelService = await closeAfterTest(startFakeParcelService());
  const conductor = await createCliHarness({
    env: { ...model.env, ...fake.env },
    plugins: parcelService.plugins,
  });
  await conductor.startHub();
  const findMessages = (text: string, chatId = fake.owner): any[] =>
    fake.getMessages(chatId).filter((message: any) => message.text.includes(text));
  async function waitForMessage(text: string, chatId = fake.owner) {
    await expect
      .poll(() => fake.getMessages(chatId).map((message: any) => message.text))
      .toContainEqual(expect.stringContaining(text));
    return findMessages(text, chatId).at(-1);
  }
  /** Returns the model requests of turns. A summary request has no tools, so it is excluded. */
  const listTurnRequests = () => model.requests.filter(({ body }) => body.tools);
  const waitForAcknowledgements = () => expect.poll(fake.getUnacknowledgedCount).toBe(0);
  return {
    ...platform,
    model,
    parcelService,
    conductor,
    findMessages,
    waitForMessage,
    waitForAcknowledgements,
    listTurnRequests,
    sendMessage: (text: string) => fake.sendMessage(fake.owner, text),
  };
}

test.each(PLATFORM_NAMES)('on %s no message is lost or answered twice', async (name) => {
  const longParts = ['a', 'b', 'c'].map((letter) => letter.repeat(2500));
  const {
    fake,
    sendMessage,
    waitForMessage,
    findMessages,
    waitForAcknowledgements,
    listTurnRequests,
    model,
    conductor,
    ...platform
  } = await createPlatformFixture(name, (request) =>
    getLastUserText(request) === 'at length' ? { text: longParts.join('\n\n') } : followCommands(request),
  );

  // A redelivered message, and on Slack the two events of one mention, are each answered once.
  const firstMessage = sendMessage('once');
  await waitForMessage('Heard: once');
  platform.redeliverMessage(firstMessage);
  platform.sendMention(fake.owner, 'in the group');
  await waitForMessage('Heard: in the group', platform.groupId);
  await waitForAcknowledgements();
  expect(listTurnRequests()).toHaveLength(2);
  expect([findMessages('Heard').length, fake.getMessages(platform.groupId).length]).toEqual([1, 1]);

  const numbers = Array.from({ length: 50 }, (_, index) => `n${index}`);
  numbers.forEach(sendMessage);
  await waitForMessage('Heard: n49');
  expect(
    listTurnRequests()
      .at(-1)!
      .messages.filter(({ role }) => role === 'user')
      .flatMap(({ text }) => text.match(/^n\d+$/gm) ?? []),
  ).toEqual(numbers);

  // A 429 response, a dropped connection, an oversized file and an image.
  fake.failNext(platform.sendMethod, platform.rateLimitError);
  platform.dropConnection();
  sendMessage('at length');
  await waitForMessage(longParts[2]!);
  expect(
    fake
      .getMessages(fake.owner)
      .slice(-3)
      .map(({ text }: any) => text),
  ).toEqual(longParts);
  fake.sendFile(fake.owner, 'big.pdf', 'application/pdf', Buffer.from('%PDF'), undefined, 50e6);
  await waitForMessage('over the limit of 10 MB');
  fake.sendFile(fake.owner, 'dot.png', 'image/png', Buffer.from('picture'), 'what is this');
  await waitForMessage('Heard: what is this');
  expect(JSON.stringify(listTurnRequests().at(-1)!.body)).toContain(
    `data:image/png;base64,${btoa('picture')}`,
  );

  // The hub is killed during a download, so the message is received but neither stored nor acknowledged.
  await waitForAcknowledgements();
  const countDownloads = () => fake.requests.filter(({ path }: any) => path.startsWith('/file')).length;
  const initialDownloadCount = countDownloads();
  fake.failNext('download', 'handled');
  fake.sendFile(fake.owner, 'a.txt', 'text/plain', Buffer.from('text'), 'through a crash');
  await expect.poll(countDownloads).toBe(initialDownloadCount + 1);
  await conductor.killHub();
  expect(fake.getUnacknowledgedCount()).toBe(1);
  await conductor.startHub();
  await waitForMessage('Heard: through a crash');

  // The platform accepts a reply, but the response is lost. Only Slack supports looking the message up.
  fake.failNext(platform.sendMethod, 'drop', { applyRequest: true });
  sendMessage('unanswered');
  await waitForMessage('Heard: unanswered');
  sendMessage('/status');
  await waitForMessage('This chat');
  expect(findMessages('Heard: unanswered')).toHaveLength(name === 'slack' ? 1 : 2);
  expect(findMessages('Heard: through a crash')).toHaveLength(1);
  expect((await conductor.runJsonCommand('status')).hub.channels).toMatchObject({
    [name]: { state: 'listening' },
  });
  expect(model.violations).toEqual([]);
});

test.each(PLATFORM_NAMES)(
  "on %s a member cannot use or control the owner's approvals, turns or accounts",
  async (name) => {
    const modelRelease = Promise.withResolvers<void>();
    const {
      fake,
      sendMessage,
      waitForMessage,
      findMessages,
      waitForAcknowledgements,
      listTurnRequests,
      parcelService,
      conductor,
      memberId,
      groupId,
      sendMention,
      typingMethod,
    } = await createPlatformFixture(name, async (request) => {
      if (getLastUserText(request) === 'do hash_text {"text":"slow"}') await modelRelease.promise;
      return followCommands(request);
    });

    fake.sendMessage(memberId, 'hello');
    const code = /code (\w{8})/.exec((await waitForMessage('not admitted', memberId)).text)![1]!;
    expect(listTurnRequests()).toEqual([]);
    await conductor.runCommand('people', 'accept', code, '--name', 'Bob');
    await waitForMessage('You are admitted', memberId);
    fake.sendMessage(memberId, 'do parcel_log {"to":"Bob"}');
    await waitForMessage('You have no access to parcels', memberId);

    sendMessage('do parcel_send {"to":"Lima"}');
    const card = await waitForMessage('Approval needed');
    expect(card).toMatchObject({
      text: expect.stringContaining('to: Lima'),
      buttons: ['Approve', 'Deny', 'Always allow'],
    });
    fake.sendMessage(memberId, card.data.Approve);
    await waitForMessage('no request with that id', memberId);
    sendMessage(`${card.data.Deny} wrong city`);
    await waitForMessage('Heard: Denied. The reason given: wrong city');
    expect(await waitForMessage('Denied by')).toMatchObject({ id: card.id, buttons: [] });
    expect(parcelService.accepted).toEqual([]);

    // In a group, a member's messages and /stop do not affect the owner's running turn.
    const initialRequestCount = listTurnRequests().length;
    sendMention(fake.owner, 'do hash_text {"text":"slow"}');
    await expect.poll(() => listTurnRequests().length).toBe(initialRequestCount + 1);
    await expect.poll(() => fake.getRequestBodies(typingMethod)).not.toEqual([]);
    sendMention(memberId, '/stop');
    await waitForMessage('Nothing of yours', groupId);
    sendMention(memberId, 'hijack');
    await waitForAcknowledgements();
    modelRelease.resolve();
    await waitForMessage('Heard: hijack', groupId);
    expect(JSON.stringify(listTurnRequests()[initialRequestCount + 1]!.messages)).not.toContain('hijack');
    expect(findMessages('Result:', groupId)).toHaveLength(1);

    // "Always allow" applies until it is revoked. /new first removes the denial from the context.
    sendMessage('/new');
    sendMessage('do parcel_send {"to":"Quito"}');
    fake.pressButton(fake.owner, await waitForMessage('to: Quito'), 'Always allow');
    await waitForMessage('Approved by Owner, done');
    expect((await conductor.runJsonCommand('people')).people).toMatchObject([
      { alwaysAllowed: ['parcel_send'] },
      { name: 'Bob' },
    ]);
    await conductor.runCommand('people', 'revoke', 'owner', 'parcel_send');
    sendMessage('/allowed');
    await waitForMessage('No tool is always allowed');
    expect(parcelService.accepted).toEqual([{ tool: 'parcel_send', to: 'Quito' }]);

    // A member who blocks the bot does not delay other replies. A removed member is an unknown sender again.
    fake.blocked.add(memberId);
    fake.sendMessage(memberId, 'are you there');
    await expect.poll(conductor.readLog).toContain('could not be delivered');
    await conductor.runCommand('people', 'remove', 'bob');
    fake.sendMessage(memberId, 'still here');
    sendMessage('last');
    await waitForMessage('Heard: last');
    await waitForAcknowledgements();
    expect(listTurnRequests().map(getLastUserText)).not.toContain('still here');
  },
);

test('both platforms are set up in a running hub, pair with one owner, and stream replies and progress', async () => {
  const [telegram, slack] = [
    await closeAfterTest(startFakeTelegram()),
    await closeAfterTest(startFakeSlack()),
  ];
  const words = Array.from({ length: 30 }, (_, index) => `w${index}`).join(' ');
  const respond = (request: RecordedRequest) =>
    getLastUserText(request) === 'stream' ? { text: words, chunkDelayMs: 120 } : followCommands(request);
  const model = await closeAfterTest(startFakeModel({ provider: 'openai', respond }));
  const parcelService = await closeAfterTest(startFakeParcelService());
  const conductor = await createCliHarness({ env: model.env, plugins: parcelService.plugins });
  await conductor.startHub();

  Object.assign(conductor.env, slack.env, telegram.env, { TELEGRAM_OWNER_ID: '', SLACK_OWNER_ID: '' });
  conductor.env.SLACK_APP_TOKEN = 'xapp-wrong';
  expect(await conductor.runCommand('slack', 'setup')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('xapp- token could not'),
  });
  conductor.env.SLACK_APP_TOKEN = slack.env.SLACK_APP_TOKEN;
  const platforms = [
    {
      fake: slack as any,
      platformName: 'slack',
      getPairingCommand: (stdout: string) => /pair \w+/.exec(stdout)![0],
    },
    {
      fake: telegram as any,
      platformName: 'telegram',
      getPairingCommand: (stdout: string) => `/start ${/\?start=(\w+)/.exec(stdout)![1]}`,
    },
  ];
  const getLastMessage = (fake: any) => fake.getMessages(fake.owner).at(-1);
  for (const { fake, platformName, getPairingCommand } of platforms) {
    fake.sendMessage(
      fake.owner,
      getPairingCommand((await conductor.runCommand(platformName, 'setup')).stdout),
    );
    await expect.poll(() => getLastMessage(fake)?.text).toContain('linked, as the owner');
  }
  expect(telegram.getRequestBodies('setMyCommands')[0].commands).toContainEqual(
    expect.objectContaining({ command: 'stop' }),
  );

  for (const { fake } of platforms) fake.sendMessage(fake.owner, 'stream');
  for (const { fake } of platforms) {
    await expect.poll(() => getLastMessage(fake).text).toBe(words);
    expect(fake.getMessages(fake.owner)).toHaveLength(2);
    expect(getLastMessage(fake).history[0]).toMatch(/^w0 (?!.*w29)/);
  }

  for (const { fake } of platforms) {
    fake.sendFile(fake.owner, 'voice.ogg', 'audio/ogg', Buffer.from('OggS'));
    await expect.poll(() => getLastMessage(fake).text).toBe('Heard: Spoken words.');
  }

  // An approval requested on Slack is granted from Telegram.
  slack.sendMessage(slack.owner, 'do parcel_send {"to":"Oslo"}');
  await expect.poll(() => getLastMessage(slack).buttons).toContain('Approve');
  telegram.sendMessage(telegram.owner, getLastMessage(slack).data.Approve);
  await expect.poll(() => getLastMessage(slack).text).toContain('Accepted for Oslo');

  // A progress message names a slow tool while it runs, and is removed when the turn is stopped.
  parcelService.isResponding = false;
  for (const { fake } of platforms) fake.sendMessage(fake.owner, 'do parcel_log {"to":"Rome"}');
  for (const { fake } of platforms) {
    await expect.poll(() => getLastMessage(fake).text).toBe('Running parcel_log…');
    fake.sendMessage(fake.owner, '/stop');
    await expect.poll(() => getLastMessage(fake).text).toContain('Stopped.');
    expect(JSON.stringify(fake.getMessages(fake.owner))).not.toContain('Running parcel_log');
  }

  await conductor.runCommand('slack', 'stop');
  expect(Object.keys((await conductor.getHubStatus()).channels)).toEqual(['telegram']);
});
