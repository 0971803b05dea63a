import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseSimpleProperties } from '../../../plugins/notes/front-matter.ts';
import { applyNoteChange, parseNote } from '../../../plugins/notes/note.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

const HANDWRITTEN_NOTE = `---
# kept by hand
title: 007
aliases:
- Bond
tags: [film,   spy] # favourites
rating:    08.50
---
Seen at the Café with [[People/Ana|Ana]]. #cinema/classic #1

\`\`\`sh
#not-a-tag [[not a link]]
\`\`\`
`;

async function createFixture(files: Record<string, string | Buffer> = {}) {
  const harness = await createToolHarness({ config: { user: { timezone: 'Pacific/Kiritimati' } } });
  const root = join(harness.config.homeDirectory, 'notes');
  const writeNoteFile = (path: string, content: string | Buffer) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  };
  for (const [path, content] of Object.entries(files)) writeNoteFile(path, content);
  const callForNoteIds = async (tool: string, input = {}) =>
    (await harness.callForJson(tool, input)).notes.map((note: any) => note.id);
  /** Reruns a completed call, as after a crash that lost its result. */
  const rerunCall = async ({ id }: { id: string }) => {
    // `transitionToolCall` rejects the transition from `done`, so the row is updated directly.
    await harness.db
      .updateTable('calls')
      .set({ status: 'running' })
      .where('id', '=', id)
      .where('status', '=', 'done')
      .execute();
    return harness.executeCall(id);
  };
  return {
    ...harness,
    root,
    writeNoteFile,
    callForNoteIds,
    rerunCall,
    readNoteFile: (path: string) => readFileSync(join(root, path), 'utf8'),
  };
}

test('creates, finds, changes and trashes notes', async () => {
  const harness = await createFixture();
  await harness.callForText('notes_create', {
    title: 'Plan: Q3/Q4',
    content: '東京で会議',
    tags: ['#Work'],
    pin: true,
  });
  await harness.callForText('notes_create', {
    title: 'Ideas',
    content: 'A plan, see [[Plan: Q3/Q4]]',
    template: 'todo',
  });
  expect(await harness.callForJson('notes_read', { title: 'plan: q3/q4' })).toMatchObject({
    id: 'Plan Q3 Q4',
    tags: ['Work'],
    backlinks: ['Ideas'],
  });
  expect(await harness.callForNoteIds('notes_search', { query: 'plan' })).toEqual(['Plan Q3 Q4', 'Ideas']);
  expect(await harness.callForNoteIds('notes_search', { query: '会議', tags: ['work'] })).toEqual([
    'Plan Q3 Q4',
  ]);
  expect(await harness.callForNoteIds('notes_search', { query: 'absent' })).toEqual([]);
  expect(await harness.callForNoteIds('notes_list', { sortBy: 'title' })).toEqual(['Plan Q3 Q4', 'Ideas']);
  await harness.callForText('notes_update', { id: 'Ideas', archive: true, content: 'None' });
  expect(await harness.callForNoteIds('notes_list')).toEqual(['Plan Q3 Q4']);
  expect(await harness.callForJson('notes_stats')).toEqual({
    notes: 2,
    pinned: 1,
    archived: 1,
    words: 2,
    topTags: { work: 1 },
  });
  await harness.callForText('notes_delete', { id: 'Ideas' });
  expect((await harness.callTool('notes_read', { id: 'Ideas' })).result).toContain('No note is named');
  const trashed = readdirSync(join(harness.root, '.trash')).map((name) =>
    harness.readNoteFile(`.trash/${name}`),
  );
  expect(trashed).toEqual(
    expect.arrayContaining([expect.stringContaining('A plan'), expect.stringContaining('None')]),
  );
});

test.each([
  ['plain', HANDWRITTEN_NOTE],
  ['with CRLF and a BOM', `\uFEFF${HANDWRITTEN_NOTE.replaceAll('\n', '\r\n')}`],
  ['as UTF-16', Buffer.from(`\uFEFF${HANDWRITTEN_NOTE}`, 'utf16le')],
])('reads a hand-written note saved %s', async (_, content) => {
  const harness = await createFixture({
    'Films/bond.md': content,
    'People/Ana.md': '# Ana Silva\n',
    '.obsidian/x.md': '',
  });
  expect(await harness.callForJson('notes_read', { title: 'Bond' })).toMatchObject({
    title: '007',
    tags: ['film', 'spy', 'cinema/classic'],
    links: ['People/Ana'],
  });
  expect((await harness.callForJson('notes_read', { title: 'Ana Silva' })).backlinks).toEqual(['Films/bond']);
  expect(await harness.callForNoteIds('notes_search', { query: 'cafe', tags: ['cinema'] })).toEqual([
    'Films/bond',
  ]);
  harness.writeNoteFile('People/Ana.md', 'Edited elsewhere');
  expect(await harness.callForNoteIds('notes_search', { query: 'elsewhere' })).toEqual(['People/Ana']);
});

test('an update keeps every byte that it does not change', async () => {
  const toWindowsText = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  const harness = await createFixture({ 'bond.md': toWindowsText(HANDWRITTEN_NOTE) });
  await harness.callForText('notes_update', { id: 'bond', pin: true, addTags: ['uk'], append: 'More' });
  const expected = HANDWRITTEN_NOTE.replace('08.50\n', '08.50\npinned: true\n').replace(
    'tags: [film,   spy] # favourites',
    'tags: # favourites\n  - film\n  - spy\n  - uk',
  );
  expect(harness.readNoteFile('bond.md')).toBe(toWindowsText(`${expected}More\n`));
});

test('a file that cannot be fully parsed is reported, and never overwritten', async () => {
  const malformedNote = '---\ntitle: a: b\n---\nBody';
  const harness = await createFixture({
    'broken.md': malformedNote,
    'latin.md': Buffer.from('café', 'latin1'),
  });
  expect(await harness.callForJson('notes_read', { id: 'broken' })).toMatchObject({
    content: 'Body',
    problem: expect.stringContaining('line 2'),
  });
  expect((await harness.callTool('notes_update', { id: 'broken', pin: true })).status).toBe('failed');
  expect((await harness.callTool('notes_update', { id: 'latin', append: 'x' })).result).toContain(
    'not saved as UTF-8',
  );
  expect(harness.readNoteFile('broken.md')).toBe(malformedNote);
});

test('any title and content round-trip unchanged, and set no other property', async () => {
  const times = { birthtimeMs: 0, mtimeMs: 0 };
  const pieces = fc.constantFrom('---\n', 'pinned: true\n', '#', ': ', '"', '\n', 'é', '$&', 'a', '- ', '\t');
  const words = fc.string({ unit: pieces, minLength: 1 });
  await fc.assert(
    fc.property(
      fc.constantFrom('', HANDWRITTEN_NOTE, '---\ntitle:\nb: 1\n---'),
      fc.option(words, { nil: undefined }),
      words,
      (before, rawTitle, content) => {
        const title = rawTitle?.trim() || undefined;
        const note = parseNote('n', Buffer.from(before), times);
        const after = parseNote('n', Buffer.from(applyNoteChange(note, { title, content }, false)), times);
        expect(after).toMatchObject({
          title: title ?? note.title,
          body: content,
          pinned: false,
          problem: undefined,
        });
      },
    ),
    { seed: 6, numRuns: 300 },
  );
});

test("a person cannot access another person's notes", async () => {
  const harness = await createFixture({ 'secret.md': 'owner only' });
  await harness.db
    .insertInto('people')
    .values({ id: 'mia', name: 'Mia', role: 'member', grants: '[]' })
    .execute();
  const asMia = { personId: 'mia' };
  await harness.callForText('notes_create', { title: '../../diary', content: 'mine' }, asMia);
  symlinkSync(join(harness.root, '.members/mia'), join(harness.root, 'linked'));
  expect(await harness.callForNoteIds('notes_list')).toEqual(['secret']);
  expect((await harness.callForJson('notes_list', {}, asMia)).notes).toMatchObject([{ id: 'diary' }]);
  for (const id of ['secret', '../../secret'])
    expect((await harness.callTool('notes_read', { id }, asMia)).status).toBe('failed');
  for (const id of ['.members/mia/diary', 'linked/diary'])
    expect((await harness.callTool('notes_read', { id })).status).toBe('failed');
});

test('untrusted content stays marked, and only creating and appending need no approval', async () => {
  const harness = await createFixture({ 'own.md': 'mine', 'clean.md': 'mine' });
  const untrustedOptions = { hasUntrustedInput: true };
  expect((await harness.proposeCall('notes_create', { title: 'Mail' }, untrustedOptions)).status).toBe(
    'done',
  );
  expect(
    (await harness.proposeCall('notes_update', { id: 'own', append: 'theirs' }, untrustedOptions)).status,
  ).toBe('done');
  expect(
    (await harness.proposeCall('notes_update', { id: 'clean', content: '' }, untrustedOptions)).status,
  ).toBe('waiting');
  expect((await harness.proposeCall('notes_delete', { id: 'clean' }, untrustedOptions)).status).toBe(
    'waiting',
  );
  for (const [id, isUntrusted] of Object.entries({ Mail: true, own: true, clean: false })) {
    expect((await harness.callTool('notes_read', { id })).untrusted).toBe(isUntrusted);
  }
  expect((await harness.callTool('notes_search', { query: 'theirs' })).untrusted).toBe(true);
});

test('a retried write is applied once', async () => {
  const harness = await createFixture({ 'List.md': 'first' });
  const created = await harness.callTool('notes_create', { title: 'List' });
  expect((await harness.rerunCall(created)).result).toBe('{"created":"List 2"}');
  expect(
    (await harness.rerunCall(await harness.callTool('notes_update', { id: 'List', append: 'milk' }))).status,
  ).toBe('done');
  expect(harness.readNoteFile('List.md')).toBe('first\nmilk\n');
  expect((await harness.rerunCall(await harness.callTool('notes_delete', { id: 'List' }))).status).toBe(
    'done',
  );
  expect(await harness.callForNoteIds('notes_list')).toEqual(['List 2']);
});

test("the daily note uses the person's local date, and keeps every concurrent entry", async () => {
  const harness = await createFixture();
  const calls = await Promise.all(
    ['a', 'b', 'c'].map((append) => harness.callTool('notes_daily', { append })),
  );
  const date = new Date(calls[0]!.createdAt + 14 * 3_600_000).toISOString().slice(0, 10);
  const daily = await harness.callForJson('notes_daily');
  expect(daily.id).toBe(`daily/${date}`);
  expect(daily.content.trim().split('\n').sort()).toEqual(['a', 'b', 'c']);
});

test('the front matter fast path agrees with the YAML parser', async () => {
  const words = fc.string({
    unit: fc.constantFrom('a', 'a', 'é', '1', '1', ' ', ':', '-', ',', '#'),
    minLength: 1,
    maxLength: 4,
  });
  await fc.assert(
    fc.property(words, words, words, (a, b, c) => {
      const yaml = `title: ${a}\ntags: [${b}, x]\naliases:\n  - ${c}\n  - y\n`;
      const properties = parseSimpleProperties(yaml);
      fc.pre(properties !== undefined);
      expect(properties).toEqual(parse(yaml, { schema: 'failsafe' }));
    }),
    { seed: 6, numRuns: 300 },
  );
});

test('with untrusted input, adding text requires approval only if it embeds remote content', async () => {
  const harness = await createToolHarness();
  const getWriteStatuses = async (text: string) => {
    const calls = [
      ['notes_create', { title: 'Digest', content: text }],
      ['notes_update', { id: 'Digest', append: text }],
      ['notes_daily', { append: text }],
    ] as const;
    const statuses: string[] = [];
    for (const [tool, input] of calls)
      statuses.push((await harness.proposeCall(tool, input, { hasUntrustedInput: true })).status);
    return new Set(statuses);
  };
  expect(await getWriteStatuses('See [this](https://example.com), <ann@example.com>! 1 < 2')).toEqual(
    new Set(['done']),
  );
  for (const text of ['![](https://example.com/4821)', '![a][ref]', '<IMG src=//example.com/4821>', '<img'])
    expect(await getWriteStatuses(text), text).toEqual(new Set(['waiting']));
});
