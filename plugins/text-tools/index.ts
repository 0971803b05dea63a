import { camelCase, constantCase, kebabCase, pascalCase, snakeCase } from 'change-case';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool } from '../../domain/tools/tool.ts';
import { createSandboxedFunction } from '../sandbox/sandbox.ts';
import { formatJson } from './format-json.ts';
import type matchPattern from './match-pattern.ts';

const WORDS_PER_MINUTE = 240;
const matchPatternInSandbox = createSandboxedFunction<typeof matchPattern>(
  './match-pattern',
  import.meta.url,
  2000,
);
const textSchema = z.string().max(200_000);
const splitLines = (value: string): string[] => (value ? value.replace(/\r?\n$/, '').split(/\r\n?|\n/) : []);

const TRANSFORMS: Readonly<Record<string, (value: string) => string>> = {
  upper: (value) => value.toUpperCase(),
  lower: (value) => value.toLowerCase(),
  title: (value) =>
    value.toLowerCase().replace(/(?<![\p{L}\p{M}\p{N}'’])\p{L}/gu, (letter) => letter.toUpperCase()),
  camel: camelCase,
  pascal: pascalCase,
  snake: snakeCase,
  kebab: kebabCase,
  constant: constantCase,
  slug: (value) =>
    kebabCase(
      value
        .normalize('NFKD')
        .replace(/[\u0300-\u036f'’]/g, '')
        .normalize()
        .toLowerCase(),
    ),
  reverse: (value) => segmentText(value, 'grapheme').reverse().join(''),
  trim: (value) => value.trim(),
  sort: (value) =>
    splitLines(value)
      .sort(new Intl.Collator('en', { numeric: true }).compare)
      .join('\n'),
  unique: (value) => [...new Set(splitLines(value))].join('\n'),
};
const TRANSFORM_NAMES = Object.keys(TRANSFORMS).join(', ');

export const textToolsPlugin: Plugin = {
  name: 'text-tools',
  description: 'JSON formatting, word counts, regular expressions and case changes',
  hints: [
    'json',
    'pretty print',
    'minify',
    'word count',
    'how many words',
    'characters',
    'reading time',
    'regex',
    'regular expression',
    'pattern match',
    'uppercase',
    'lowercase',
    'title case',
    'camelcase',
    'snake case',
    'slug',
    'reverse',
    'sort lines',
    'duplicate lines',
    'mayúsculas',
    'contar palabras',
    'majuscules',
    'nombre de mots',
    'wörter zählen',
    'maiúsculas',
    'регулярное выражение',
    'сколько слов',
    '正则',
    '字数',
    '正規表現',
    '文字数',
  ],
  access: 'public',
  enabledByDefault: true,
  tools: [
    defineTool({
      name: 'json_format',
      description: 'Check JSON, and indent or minify it.',
      input: z.object({ json: z.string().max(1_000_000), minify: z.boolean().default(false) }),
      effect: 'pure',
      run: ({ json, minify }) => formatJson(json, minify),
    }),
    defineTool({
      name: 'text_stats',
      description: 'Count characters, words, lines and paragraphs.',
      input: z.object({ text: textSchema }),
      effect: 'pure',
      run(args) {
        const wordCount = segmentText(args.text.replace(/(?<=\p{L})-(?=\p{L})/gu, ''), 'word').length;
        return {
          characters: segmentText(args.text, 'grapheme').length,
          words: wordCount,
          lines: splitLines(args.text).length,
          paragraphs: args.text.split(/\n\s*\n/).filter((part) => part.trim()).length,
          readingMinutes: Math.ceil(wordCount / WORDS_PER_MINUTE),
        };
      },
    }),
    defineTool({
      name: 'regex_test',
      description: 'Matches of a JavaScript regular expression: the count, and the first 50.',
      input: z.object({ pattern: z.string().max(10_000), text: textSchema, flags: z.string().optional() }),
      effect: 'pure',
      run: (args, { signal }) => matchPatternInSandbox(args, signal),
    }),
    defineTool({
      name: 'text_transform',
      description: `Transform text: ${TRANSFORM_NAMES} (the last two by line).`,
      input: z.object({ text: textSchema, transform: z.string() }),
      effect: 'pure',
      run(args) {
        const name = args.transform
          .toLowerCase()
          .replace(/[^a-z]/g, '')
          .replace(/(case|lines|ify)$/, '');
        const transform = Object.hasOwn(TRANSFORMS, name) && TRANSFORMS[name];
        if (transform) return transform(args.text);
        throw new ConductorError('invalid', `"${args.transform}" is not a transform.`, {
          hint: `Use one of ${TRANSFORM_NAMES}.`,
        });
      },
    }),
  ],
};

const CHUNK_PATTERN = /[^]{1,500}(?:\s|$)|[^]{1,500}/gu;

/** Segments `text` in chunks, because the cost of `Intl.Segmenter` is quadratic in the input length. */
function segmentText(text: string, granularity: 'grapheme' | 'word'): string[] {
  const segmenter = new Intl.Segmenter('en', { granularity });
  return (text.match(CHUNK_PATTERN) ?? []).flatMap((chunk) =>
    Array.from(segmenter.segment(chunk))
      .filter(({ isWordLike }) => isWordLike !== false)
      .map(({ segment }) => segment),
  );
}
