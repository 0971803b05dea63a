import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { InboundFile, InboundMessage } from '../../../domain/channels/channel.ts';
import { generateId } from '../../../domain/ids.ts';
import type { TurnRef } from '../../../domain/workflow-contract.ts';
import type { WorkflowNotifier } from '../../../infrastructure/temporal/workflow-notifier.ts';
import { parseCommand } from '../../../interfaces/chat/command-request.ts';
import { createInboundHandler } from '../../../interfaces/chat/inbound-handler.ts';
import type { Transcriber } from '../../../interfaces/chat/read-inbound-files.ts';
import { claimNextTurn } from '../../../services/conversations/claim-turn.ts';
import { finishTurn } from '../../../services/conversations/end-turn.ts';
import { listPeople, removeMember } from '../../../services/people/members.ts';
import { acceptPairing, createInvitation } from '../../../services/people/pairing.ts';
import { listPendingPairings } from '../../../store/pairings.ts';
import { createTempContext, STORE_KINDS, type StoreKind } from '../../support/temp-context.ts';

/**
 * The inbound handler on a real store. The notifier is a no-op, since the tests assert only on stored rows.
 */
async function createInboundHarness(store?: StoreKind, transcribe?: Transcriber) {
  const context = await createTempContext({ store, env: { TELEGRAM_OWNER_ID: '1' } });
  const { db } = context;
  const handleInbound = createInboundHandler(
    context,
    {
      signalInbox: async () => {},
      signalOutbox: async () => {},
      signalEntityChanged: async () => {},
    } as unknown as WorkflowNotifier,
    transcribe,
  );
  const listOutboxTexts = async () =>
    (await db.selectFrom('outbox').select('text').orderBy('id').execute()).map(({ text }) => text);
  /** Returns the outbox text that the message produced. */
  async function sendMessage(id: string, text: string, overrides: Partial<InboundMessage> = {}) {
    const previousCount = (await listOutboxTexts()).length;
    await handleInbound({
      channel: 'telegram',
      address: id,
      audience: 'private',
      key: generateId(),
      sender: { id, name: `User ${id}` },
      text,
      ...overrides,
    });
    return (await listOutboxTexts()).slice(previousCount).join('\n');
  }
  async function pairMember(id: string) {
    const code = /`(\w{8})`/.exec(await sendMessage(id, 'hello'))![1]!;
    return (await acceptPairing(db, code, {})).personId;
  }
  const listUserMessages = () =>
    db.selectFrom('messages').selectAll().where('role', '=', 'user').orderBy('id').execute();
  return {
    db,
    sendMessage,
    pairMember,
    listUserMessages,
    getPeople: () => listPeople(db, context.config.getSettings()),
  };
}

function freezeClock() {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
}

describe.each(STORE_KINDS)('pairing on %s', (store) => {
  test('an unknown sender gets one pairing code, which only the owner can accept, and only once', async () => {
    freezeClock();
    const { sendMessage, pairMember, listUserMessages } = await createInboundHarness(store);
    await pairMember('2');
    const [, code] = /`(\w{8})`/.exec(await sendMessage('3', 'let me in'))!;
    expect(await sendMessage('3', `/accept ${code}`)).toBe('');
    expect(await sendMessage('2', `/accept ${code}`)).toContain('Only the owner');
    expect(await listUserMessages()).toEqual([]);
    expect(await sendMessage('1', `/accept ${code!.toUpperCase()}`)).toContain('User 3 is now a member');
    expect(await sendMessage('1', `/accept ${code}`)).toContain('Nobody waits');
    await sendMessage('3', 'thanks');
    expect(await listUserMessages()).toMatchObject([{ text: 'thanks' }]);
  });

  test('an invitation is valid once, in a private chat, for one hour, and not after five wrong codes', async () => {
    freezeClock();
    const { db, sendMessage, getPeople } = await createInboundHarness(store);
    const expired = await createInvitation(db, 'owner');
    vi.setSystemTime(Date.now() + 3_600_001);
    expect(await sendMessage('2', `/start ${expired}`)).toContain('wrong, used or over an hour old');
    const code = await createInvitation(db, 'owner');
    for (let guess = 0; guess < 5; guess++) await sendMessage('3', `/pair ${generateId(16)}`);
    await sendMessage('3', `/pair ${code}`);
    await sendMessage('4', `/pair ${code}`, { audience: 'group', address: '-9' });
    expect(await sendMessage('5', `/start ${code}`)).toContain('linked, as the owner');
    await sendMessage('6', `/start ${code}`);
    expect((await getPeople())[0]!.accounts.map(({ externalId }) => externalId)).toEqual(['1', '5']);
  });

  test('an account that is linked to another person starts a new conversation', async () => {
    const { db, sendMessage, pairMember, listUserMessages } = await createInboundHarness(store);
    const memberId = await pairMember('2');
    await sendMessage('2', 'as a member');
    await removeMember(db, memberId);
    await sendMessage('2', 'as nobody');
    await sendMessage('2', `/pair ${await createInvitation(db, 'owner')}`);
    await sendMessage('2', 'as the owner');
    const messages = await listUserMessages();
    expect(messages).toMatchObject([{ personId: memberId }, { personId: 'owner' }]);
    expect(messages[0]!.conversationId).not.toBe(messages[1]!.conversationId);
  });
});

test('70 concurrent unknown senders get 20 pairing codes and 60 replies', async () => {
  const { db, sendMessage } = await createInboundHarness();
  await Promise.all(Array.from({ length: 70 }, (_, index) => sendMessage(String(100 + index), 'hi')));
  expect(await db.selectFrom('outbox').select('id').execute()).toHaveLength(60);
  expect(await listPendingPairings(db)).toHaveLength(20);
});

test("a member's messages are rate-limited with one notice, without affecting other members", async () => {
  freezeClock();
  const { sendMessage, pairMember, listUserMessages } = await createInboundHarness();
  await pairMember('2');
  await pairMember('3');
  const replies: string[] = [];
  for (let count = 0; count < 105; count++) replies.push(await sendMessage('2', 'again'));
  expect(replies.filter(Boolean)).toEqual([expect.stringContaining('over 100 messages')]);
  await sendMessage('3', 'unaffected');
  vi.setSystemTime(Date.now() + 60_000);
  await sendMessage('2', 'later');
  expect((await listUserMessages()).slice(99).map(({ text }) => text)).toEqual([
    'again',
    'unaffected',
    'later',
  ]);
});

test.each(STORE_KINDS)(
  'concurrent messages are accepted in at most 8 conversations, on %s',
  async (store) => {
    const { sendMessage, pairMember, listUserMessages } = await createInboundHarness(store);
    await pairMember('2');
    const topics = Array.from({ length: 30 }, (_, topic) => `-9:${topic}`);
    await Promise.all(topics.map((address) => sendMessage('2', 'work', { audience: 'group', address })));
    expect(await listUserMessages()).toHaveLength(8);
  },
);

test.each(STORE_KINDS)(
  'a member has queued or running turns in at most 8 conversations, on %s',
  async (store) => {
    const { db, sendMessage, pairMember, listUserMessages } = await createInboundHarness(store);
    await pairMember('2');
    const sendInTopic = (id: string, topic: number, overrides = {}) =>
      sendMessage(id, 'work', { audience: 'group', address: `-9:${topic}`, ...overrides });
    for (let topic = 1; topic <= 8; topic++) expect(await sendInTopic('2', topic)).toBe('');
    const turns: TurnRef[] = [];
    for (const { conversationId } of (await listUserMessages()).slice(0, 4))
      turns.push((await claimNextTurn(db, conversationId)).turn!);
    expect(await sendInTopic('2', 9)).toContain('in 8 other chats');
    expect(await sendInTopic('2', 8)).toBe('');

    await finishTurn(db, turns[0]!.turnId, { status: 'done', text: 'Done.' });
    expect(await sendInTopic('2', 9, { key: 'twice' })).toBe('');
    const { turn } = await claimNextTurn(db, (await listUserMessages()).at(-1)!.conversationId);
    await finishTurn(db, turn!.turnId, { status: 'done', text: 'Done.' });
    expect(await sendInTopic('2', 10)).toBe('');
    expect(await sendInTopic('2', 9, { key: 'twice' })).toBe('');
    for (let topic = 11; topic <= 20; topic++) expect(await sendInTopic('1', topic)).toBe('');
    expect(await listUserMessages()).toHaveLength(21);
  },
);

test('a command that is delivered twice runs once', async () => {
  const { db, sendMessage } = await createInboundHarness();
  expect(await sendMessage('1', '/mission')).toContain('needs an objective');
  expect(await sendMessage('1', '/mission compare the three offers', { key: 'same' })).toContain(
    'has started',
  );
  expect(await sendMessage('1', '/mission compare the three offers', { key: 'same' })).toBe('');
  expect(await db.selectFrom('missions').select('objective').execute()).toEqual([
    { objective: 'compare the three offers' },
  ]);
});

describe('files', () => {
  const createFile = (name: string, mediaType: string, bytes: Buffer, overrides = {}): InboundFile => ({
    name,
    mediaType,
    size: bytes.length,
    download: async () => bytes,
    ...overrides,
  });

  test('a text file is decoded from UTF-8 or UTF-16 and marked untrusted', async () => {
    const { sendMessage, listUserMessages } = await createInboundHarness();
    for (const bytes of [
      Buffer.from('café'),
      Buffer.from('\ufeffcafé'),
      Buffer.from('\ufeffcafé', 'utf16le'),
    ]) {
      await sendMessage('1', 'sum it up', {
        files: [createFile('a.csv', 'application/vnd.ms-excel', bytes)],
      });
    }
    expect(await listUserMessages()).toMatchObject(
      Array(3).fill({ text: '[File a.csv]\ncafé\n\nsum it up', outside: 1 }),
    );
  });

  test('an unreadable file gets a reply with the reason, and its caption is still stored', async () => {
    const { sendMessage, listUserMessages } = await createInboundHarness();
    const sendFile = (file: InboundFile) => sendMessage('1', '', { files: [file] });
    expect(await sendFile(createFile('a.txt', 'text/plain', Buffer.from('café!', 'latin1')))).toContain(
      'saved as UTF-8',
    );
    expect(await sendFile(createFile('a.pdf', 'application/pdf', Buffer.alloc(0)))).toContain('empty');
    expect(
      await sendFile(createFile('a.txt', 'text/plain', Buffer.alloc(200_001, 'a'), { size: 1 })),
    ).toContain('0.2 MB');
    expect(await sendFile(createFile('a.ogg', 'audio/ogg', Buffer.from('x')))).toContain(
      'No configured provider',
    );
    expect(await sendFile({ name: 'sticker', mediaType: '', size: 0 })).toContain('I can read JPEG');
    expect(await listUserMessages()).toEqual([]);
    await sendMessage('1', 'and this?', {
      files: [createFile('a.zip', 'application/zip', Buffer.from([80, 75, 0]))],
    });
    expect((await listUserMessages())[0]!.text).toMatch(/could not be read.*and this\?/s);
  });

  test("a voice note is trusted and transcribed once, and an unknown sender's is not transcribed", async () => {
    const transcribe = vi.fn(async () => 'call Bob');
    const { sendMessage, listUserMessages } = await createInboundHarness(undefined, transcribe);
    const files = [createFile('voice.ogg', 'audio/ogg', Buffer.from('x'), { isVoiceNote: true })];
    for (const id of ['1', '1', '9']) await sendMessage(id, '', { files, key: `from ${id}` });
    expect(await listUserMessages()).toMatchObject([
      { text: expect.stringContaining('call Bob'), outside: 0 },
    ]);
    expect(transcribe).toHaveBeenCalledOnce();
  });
});

test('on Slack a plain word is a command only when it is the whole message', async () => {
  const parseText = (text: string, channel = 'slack') => parseCommand({ channel, text });
  expect(parseText('Stop!')).toEqual({ name: 'stop', args: '' });
  expect(parseText('`deny k3v9x2mq7dab too soon`')).toEqual({ name: 'deny', args: 'k3v9x2mq7dab too soon' });
  expect([
    parseText('stop', 'telegram'),
    parseText('deny subscription'),
    parseText('/etc/hosts is odd'),
  ]).toEqual(Array(3).fill(undefined));
  const verbs = fc.constantFrom(
    'stop',
    'new',
    'help',
    'status',
    'approve',
    'deny',
    'accept',
    'revoke',
    'pair',
  );
  await fc.assert(
    fc.property(verbs, fc.lorem(), (verb, words) => parseText(`${verb} the ${words}`) === undefined),
    { seed: 3 },
  );
});
