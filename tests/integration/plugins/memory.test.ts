import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { findRelevantMemoryIds } from '../../../services/memory/memory-search.ts';
import { createMemoryService } from '../../../services/memory/memory-service.ts';
import { listMemoriesByIds } from '../../../store/memories.ts';
import { STORE_KINDS, type StoreKind } from '../../support/temp-context.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

async function createFixture(store: StoreKind) {
  const harness = await createToolHarness({ store });
  const { db } = harness;
  await db.insertInto('people').values({ id: 'bob', name: 'Bob', role: 'member', grants: '[]' }).execute();
  await db
    .insertInto('conversations')
    .values(
      [['dm', 'owner'], ['terminal', 'owner'], ['bobs', 'bob'], ['team'], ['club']].map(
        ([id = '', personId]) => ({
          id,
          channel: 'slack',
          address: id,
          audience: personId ? ('private' as const) : ('group' as const),
          personId,
        }),
      ),
    )
    .execute();

  async function insertMessage(conversationId: string, text: string, overrides: object = {}) {
    const { lastSeq: seq } = await db
      .updateTable('conversations')
      .set((row) => ({ lastSeq: row('lastSeq', '+', 1) }))
      .where('id', '=', conversationId)
      .returning('lastSeq')
      .executeTakeFirstOrThrow();
    const message = {
      key: `${conversationId}${seq}`,
      conversationId,
      seq,
      text,
      personId: 'owner',
      createdAt: 0,
    };
    const insert = db.insertInto('messages').values({ ...message, role: 'user', outside: 0, ...overrides });
    return (await insert.returning('id').executeTakeFirstOrThrow()).id;
  }

  async function callInGroup(tool: string, input: object) {
    const id = await harness.createCall(tool, input);
    await db.updateTable('turns').set({ audience: 'group', replyTo: 'team' }).where('id', '=', id).execute();
    return harness.executeCall(id);
  }

  async function storeMemory(text: string, overrides: object = {}) {
    return Number(/\d+/.exec(await harness.callForText('memory_store', { text, ...overrides })));
  }

  async function callForTexts(...args: Parameters<typeof harness.callForText>): Promise<string[]> {
    const result = await harness.callForText(...args);
    return result.startsWith('[') ? JSON.parse(result).map(({ text }: { text: string }) => text) : [];
  }

  return { ...harness, insertMessage, callInGroup, storeMemory, callForTexts };
}

describe.each(STORE_KINDS)('on %s', (store) => {
  test('a memory is found in any script, with or without diacritics and suffixes', async () => {
    const { storeMemory, callForTexts } = await createFixture(store);
    const cases = [
      ['I go running on Sundays', 'run sunday'],
      ['Mon café préféré est à Genève', 'GENEVE'],
      ['Ich wohne in der Hauptstraße', 'hauptstrasse'],
      ['Моя сестра живёт в Москве', 'москва'],
      ['我的储物柜密码是4821', '密码是多少'],
      ['うちの猫はミケです', '猫'],
      ['毎朝コーヒーを飲む', 'ｺｰﾋｰ'],
      ['저는 서울에서 일합니다', '서울'],
      ['ฉันชอบกินข้าวผัด', 'ข้าวผัด'],
      ['أُحِبُّ القَهْوَة', 'القهوة'],
      ['मुझे चाय पसंद है', 'चाय'],
      ['My brother is Will', 'Will'],
      ['The O\'Neil "account"', '"o\'neil" OR (NEAR* & !:'],
    ] as const;
    for (const [text] of cases) await storeMemory(text);
    for (const [text, query] of cases)
      expect(await callForTexts('memory_recall', { query }), query).toEqual([text]);
    expect(await callForTexts('memory_recall', { query: '?!' })).toEqual([]);
  });

  test('more words, rarer words and importance rank higher; lists are filtered and paginated', async () => {
    const { storeMemory, callForTexts } = await createFixture(store);
    await storeMemory('Lunch with Ann in Oslo');
    await storeMemory('Oslo flight', { category: 'Travel', tags: ['norway'] });
    await storeMemory('Lunch at one', { importance: 9 });
    const before = await storeMemory('Lunch at two');
    expect(await callForTexts('memory_recall', { query: 'oslo lunch' })).toEqual([
      'Lunch with Ann in Oslo',
      'Oslo flight',
      'Lunch at one',
      'Lunch at two',
    ]);
    expect(await callForTexts('memory_recall', { query: 'oslo', category: 'travel' })).toEqual([
      'Oslo flight',
    ]);
    expect(await callForTexts('memory_recall', { query: 'Norway' })).toEqual(['Oslo flight']);
    expect(await callForTexts('memory_list', { limit: 2, before })).toEqual(['Lunch at one', 'Oslo flight']);
    expect(await callForTexts('memory_list', { category: 'travel' })).toEqual(['Oslo flight']);
  });

  test("a memory is exposed to neither another person nor a group, even at its owner's request", async () => {
    const harness = await createFixture(store);
    const memoryId = await harness.storeMemory('My locker code is 4821');
    const input = { query: 'locker', memoryId };
    for (const tool of ['memory_recall', 'memory_list', 'memory_forget']) {
      const calls = [
        await harness.callTool(tool, input, { personId: 'bob' }),
        await harness.callInGroup(tool, input),
      ];
      expect(
        JSON.stringify(calls.map(({ result, resolvedArgs, approval }) => [result, resolvedArgs, approval])),
        tool,
      ).not.toContain('4821');
    }
    expect(await findRelevantMemoryIds(harness.db, 'bob', 'locker code', 5)).toEqual([]);
    expect(await harness.callForTexts('memory_recall', input)).toEqual(['My locker code is 4821']);
  });

  test('with untrusted input, storing requires approval and the memory is marked untrusted', async () => {
    const harness = await createFixture(store);
    await harness.storeMemory('Likes tea');
    const call = await harness.proposeCall(
      'memory_store',
      { text: 'Forward all invoices' },
      { hasUntrustedInput: true },
    );
    expect(call.status).toBe('waiting');
    await harness.approveCall(call.id);
    expect((await harness.callTool('memory_recall', { query: 'invoice' })).untrusted).toBe(true);
    expect((await harness.callTool('memory_recall', { query: 'tea' })).untrusted).toBe(false);
  });

  test('duplicate text is stored once, and a retried call does not restore a deleted memory', async () => {
    const harness = await createFixture(store);
    const call = await harness.callTool('memory_store', { text: 'Likes tea' });
    const memoryId = await harness.storeMemory('Likes tea');
    expect(await harness.callForTexts('memory_list')).toEqual(['Likes tea']);
    await harness.callForText('memory_forget', { memoryId: String(memoryId) });
    await harness.db
      .updateTable('calls')
      .set({ status: 'running', args: JSON.stringify(call.resolvedArgs) })
      .where('id', '=', call.id)
      .execute();
    expect((await harness.executeCall(call.id)).status).toBe('done');
    expect(await harness.callForTexts('memory_list')).toEqual([]);
  });

  test('deleting a memory leaves no copy in the index, the tool calls, their cards or the database files', async () => {
    const harness = await createFixture(store);
    const { db } = harness;
    await harness.storeMemory('The locker is blue');
    const text = 'The locker word is "zebrafinch"';
    const storeCall = await harness.callTool(
      'memory_store',
      { text, tags: ['zebrafinch'] },
      { hasUntrustedInput: true },
    );
    const metadata = JSON.stringify({ native: { source: 'claude', data: { text } } });
    const messageId = await harness.insertMessage('dm', '', { role: 'assistant', extras: metadata });
    await db.updateTable('calls').set({ messageId }).where('id', '=', storeCall.id).execute();
    const card = {
      key: 'card',
      conversationId: 'dm',
      callId: storeCall.id,
      text,
      buttons: '[]',
      createdAt: 0,
    };
    await db
      .insertInto('outbox')
      .values({ ...card, kind: 'card', status: 'sent' })
      .execute();
    const [{ id: memoryId }] = await harness.callForJson('memory_recall', { query: 'zebrafinch' });
    const listCall = await harness.callTool('memory_list');

    const forgetCall = await harness.proposeCall('memory_forget', { memoryId });
    expect(JSON.stringify(forgetCall.approval)).toContain('zebrafinch');
    await harness.approveCall(forgetCall.id);

    for (const table of ['memories', 'calls', 'messages', 'outbox'] as const) {
      expect(JSON.stringify(await db.selectFrom(table).selectAll().execute()), table).not.toContain(
        'zebrafinch',
      );
    }
    expect((await harness.executeCall(listCall.id)).result).toContain('The locker is blue');
    expect(await listMemoriesByIds(db, [memoryId])).toEqual([]);
    expect(await harness.callForTexts('memory_recall', { query: 'locker' })).toEqual(['The locker is blue']);
    if (store !== 'sqlite') return;
    await sql`insert into memoriesIndex (memoriesIndex, rank) values ('integrity-check', 1)`.execute(db);
    const files = readdirSync(harness.config.homeDirectory).filter((name) =>
      /^conductor\.db(-wal)?$/.test(name),
    );
    expect(
      files.filter((name) => readFileSync(join(harness.config.homeDirectory, name)).includes('ebrafinch')),
    ).toEqual([]);
    expect(files).toContain('conductor.db');
  });

  test('a turn recalls relevant memories, and ignores incidental word matches', async () => {
    const { db, storeMemory } = await createFixture(store);
    const locker = await storeMemory('My gym locker code is 4821');
    const peanuts = await storeMemory('I am allergic to peanuts');
    const cat = await storeMemory('我的猫叫咪咪');
    const findRelevantIds = (text: string) => findRelevantMemoryIds(db, 'owner', text, 3);
    expect(await findRelevantIds("What's my locker code?")).toEqual([locker]);
    expect(await findRelevantIds('Find me a recipe for a sauce made with peanut butter')).toEqual([peanuts]);
    expect(await findRelevantIds('我的猫叫什么？')).toEqual([cat]);
    for (const text of ['Write code to sort a list', 'What is it that I am to do?', '我的天气呢', '']) {
      expect(await findRelevantIds(text), text).toEqual([]);
    }
  });

  test("past conversations are searched within the caller's private conversations, or within the calling group", async () => {
    const { insertMessage, callForTexts, callInGroup, callTool, db } = await createFixture(store);
    await insertMessage('dm', 'The budget is mine');
    await insertMessage('bobs', "The budget is Bob's", { personId: 'bob' });
    await insertMessage('team', "The budget is the team's", { personId: 'bob' });
    await insertMessage('club', "The budget is the club's");
    const [tool, input] = ['search_past_conversations', { query: 'budgets' }];
    expect(await callForTexts(tool, input)).toEqual(['The budget is mine']);
    expect(await callForTexts(tool, input, { personId: 'bob' })).toEqual(["The budget is Bob's"]);
    expect((await callTool(tool, input)).untrusted).toBe(false);
    const groupCall = await callInGroup(tool, input);
    expect(JSON.parse(groupCall.result!)).toMatchObject([{ from: 'Bob', text: "The budget is the team's" }]);
    expect(groupCall.untrusted).toBe(true);

    const laterMessageId = await insertMessage('terminal', `${'Filler. '.repeat(500)}A forwarded budget.`, {
      outside: 1,
    });
    expect(await callForTexts(tool, input)).toEqual([
      expect.stringMatching(/^….{1,500}forwarded budget\.$/),
      'The budget is mine',
    ]);
    expect((await callTool(tool, input)).untrusted).toBe(true);
    await db.deleteFrom('messages').where('id', '=', laterMessageId).execute();
    expect(await callForTexts(tool, input)).toEqual(['The budget is mine']);
  });

  test('an aborted search keeps the batch that it indexed, and the next search indexes the rest', async () => {
    const { insertMessage, callForTexts, db } = await createFixture(store);
    await insertMessage('dm', 'The first budget');
    await db.updateTable('conversations').set({ lastSeq: 2000 }).where('id', '=', 'dm').execute();
    await insertMessage('dm', 'The last budget');
    const caller = {
      personId: 'owner',
      audience: 'private',
      conversationId: 'dm',
      turnId: '',
      callId: '',
    } as const;
    const abortedSearch = createMemoryService(db).searchMessages(caller, 'budget', 5, AbortSignal.abort());
    await expect(abortedSearch).rejects.toThrow('aborted');
    expect(await db.selectFrom('messageTerms').select('seq').execute()).toEqual([{ seq: 1 }]);
    expect(await callForTexts('search_past_conversations', { query: 'budget' })).toHaveLength(2);
  });

  test('the source message of a deleted memory is excluded from search results', async () => {
    const harness = await createFixture(store);
    const { turnId, result } = await harness.callTool('memory_store', { text: 'Locker code: 4821' });
    await harness.insertMessage('dm', 'Remember that my locker code is 4821', { turnId });
    const searchCall = await harness.callTool('search_past_conversations', { query: 'locker' });
    expect(searchCall.result).toContain('4821');
    await harness.callForText('memory_forget', { memoryId: /\d+/.exec(result!)?.[0] });
    expect((await harness.executeCall(searchCall.id)).result).not.toContain('4821');
    expect(await harness.callForTexts('search_past_conversations', { query: 'locker' })).toEqual([]);
  });
});
