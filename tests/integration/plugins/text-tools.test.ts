import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatJson } from '../../../plugins/text-tools/format-json.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

test('formats JSON as JSON.stringify does', async () => {
  await fc.assert(
    fc.property(fc.json(), (json) => formatJson(json, false) === JSON.stringify(JSON.parse(json), null, 2)),
    { seed: 6 },
  );
});

test('formats, counts and transforms without loss', async () => {
  const harness = await createToolHarness();
  expect(
    await harness.callForText('json_format', {
      json: '{ "2": 12345678901234567890, "1": 1.0 }',
      minify: true,
    }),
  ).toBe('{"2":12345678901234567890,"1":1.0}');
  expect((await harness.callTool('json_format', { json: '{a:1}' })).result).toContain('not valid JSON');
  expect(await harness.callForJson('text_stats', { text: "It's well-known 👍🏽\n\nYes" })).toMatchObject({
    characters: 22,
    words: 3,
    lines: 3,
    paragraphs: 2,
  });
  expect(await harness.callForText('text_transform', { text: 'Hello World', transform: 'snake_case' })).toBe(
    'hello_world',
  );
  expect(await harness.callForText('text_transform', { text: 'a👍🏽', transform: 'reverse' })).toBe('👍🏽a');
});

test('a pattern with catastrophic backtracking times out, and the next one runs', async () => {
  const harness = await createToolHarness();
  expect(
    (await harness.callTool('regex_test', { pattern: '(a+)+$', text: `${'a'.repeat(60)}!` })).result,
  ).toContain('more than 2 s');
  expect(await harness.callForJson('regex_test', { pattern: '/(\\w)\\1/i', text: 'Aardvark' })).toMatchObject(
    {
      count: 1,
      matches: [{ match: 'Aa', groups: ['A'] }],
    },
  );
});
