import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseMarkdown } from '../../../interfaces/markup/parse-markdown.ts';
import type { StyledText } from '../../../interfaces/markup/styled-text.ts';
import { splitStyledText } from '../../../interfaces/markup/styled-text.ts';
import { toRichTextBlock } from '../../../interfaces/slack/rich-text.ts';

const TELEGRAM_LIMITS = { length: 4096, spans: 100 };
const PROPERTY_OPTIONS = { seed: 3, numRuns: 300 };
const fragments = [
  '**',
  '*',
  '_',
  '~~',
  '`',
  '\n```js\n',
  '\n```\n',
  '\n',
  '\n\n',
  '\n> ',
  '\n- ',
  '\n1. ',
  '\n# ',
  ' ',
  '. ',
].concat([
  'word',
  '😀',
  '👩‍👩‍👧',
  '漢字',
  '\ud83d',
  '<!here>',
  '&',
  '\\',
  '[a](https://example.com)',
  '\n|a|b|\n|-|-|\n|',
]);
const markdown = fc
  .array(fc.constantFrom(...fragments), { maxLength: 150, size: 'max' })
  .map((parts) => parts.join(''));
const limits = fc.record({
  length: fc.integer({ min: 8, max: 120 }),
  spans: fc.integer({ min: 8, max: 20 }),
});

/** Lists each non-whitespace UTF-16 code unit with the styles that apply to it. */
const listStyledCodeUnits = ({ text, spans }: StyledText) =>
  text.split('').flatMap((unit, index) =>
    /\s/.test(unit)
      ? []
      : [
          unit +
            spans
              .filter(({ start, end }) => start <= index && index < end)
              .map(({ style }) => style)
              .join(),
        ],
  );

test('parts fit the limits, are well-formed, and together contain every character with its formatting', async () => {
  await fc.assert(
    fc.property(markdown, limits, (source, limit) => {
      const styledText = parseMarkdown(source);
      const parts = splitStyledText(styledText, limit);
      expect(parts.flatMap(listStyledCodeUnits)).toEqual(listStyledCodeUnits(styledText));
      for (const { text, spans } of parts) {
        expect(text.length <= limit.length && spans.length <= limit.spans).toBe(true);
        expect(text.isWellFormed() && text.trim() !== '').toBe(true);
        expect(spans.every(({ start, end }) => start >= 0 && start < end && end <= text.length)).toBe(true);
      }
    }),
    PROPERTY_OPTIONS,
  );
});

test("Slack's rich text contains exactly the text, with no empty element", async () => {
  await fc.assert(
    fc.property(markdown, (source) => {
      const styled = parseMarkdown(source);
      const texts = toRichTextBlock(styled).elements.flatMap(({ elements }) =>
        elements.map(({ text }) => text),
      );
      expect(texts.join('')).toBe(styled.text);
      expect(texts).not.toContain('');
    }),
    PROPERTY_OPTIONS,
  );
});

test('lists, tasks and tables keep their layout', () => {
  const source = '# Plan\n\n3. one\n   - [x] done\n4. two\n\n| City | °C |\n|-|-|\n| **Oslo** | -3 |';
  expect(parseMarkdown(source).text).toBe(
    'Plan\n\n3. one\n    ☑ done\n4. two\n\nCity  °C\n────  ──\nOslo  -3',
  );
});

test('one long cell does not widen the other rows', () => {
  const { text } = parseMarkdown(`|a|b|\n|-|-|\n|${'x'.repeat(5000)}|b|\n|a|b|`);
  expect(text.split('\n').at(-1)).toBe(`${'a'.padEnd(40)}  b`);
});

test('text is split between paragraphs, and not inside a code block that fits in one message', () => {
  const [first, second, code] = ['a '.repeat(1200), 'b '.repeat(1200), 'line\n\n'.repeat(500)].map((text) =>
    text.trim(),
  );
  const parts = splitStyledText(
    parseMarkdown(`${first}\n\n${second}\n\n\`\`\`py\n${code}\n\`\`\``),
    TELEGRAM_LIMITS,
  );
  expect(parts.map(({ text }) => text)).toEqual([first, second, code]);
  expect(parts[2]!.spans).toEqual([{ style: 'block', start: 0, end: code!.length, detail: 'py' }]);
});

test('an emoji that spans the limit moves intact to the next message', () => {
  const parts = splitStyledText(parseMarkdown(`${'x'.repeat(4093)}👩‍👩‍👧`), TELEGRAM_LIMITS);
  expect(parts.map(({ text }) => text)).toEqual(['x'.repeat(4093), '👩‍👩‍👧']);
});

test('1,300 quoted lines are one quote, and nesting too deep to parse keeps its text', () => {
  expect(splitStyledText(parseMarkdown('> a\n'.repeat(1300)), TELEGRAM_LIMITS)).toMatchObject([
    { spans: [{ style: 'quote' }] },
  ]);
  expect(parseMarkdown(`${'>'.repeat(10_000)} deep`).text).toMatch(/deep$/);
});
