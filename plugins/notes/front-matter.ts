import { isMap, isNode, isScalar, parseDocument, stringify } from 'yaml';
import { ConductorError } from '../../domain/errors.ts';

const FRONT_MATTER_PATTERN = /^(\s*---[ \t]*\n)((?:[^\n]*\n)*?)((?:---|\.\.\.)[ \t]*(?:\n|$))/;
const MAX_YAML_LENGTH = 50_000;

export interface NoteParts {
  /** The raw front matter, including its delimiters. Empty if there is none. */
  readonly head: string;
  readonly body: string;
  /** Keys are lower-cased. Every scalar is a string, so that a title such as 007 is preserved. */
  readonly properties: Readonly<Record<string, unknown>>;
  readonly problem?: string;
}

function parseYaml(yaml: string): ReturnType<typeof parseDocument> {
  // YAML forbids indenting with tabs, but editors do it.
  const spaced = yaml.replace(/^\t+/gm, (tabs) => ' '.repeat(tabs.length));
  return parseDocument(spaced, { schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' });
}

/** Splits `text`, which must have LF line endings, into front matter and body. */
export function splitFrontMatter(text: string): NoteParts {
  const [head, opening = '', yaml = ''] = FRONT_MATTER_PATTERN.exec(text) ?? [];
  const withoutFrontMatter = { head: '', body: text, properties: {} };
  if (!head || yaml.length > MAX_YAML_LENGTH) return withoutFrontMatter;
  const body = text.slice(head.length);
  const properties = parseSimpleProperties(yaml);
  if (properties) return { head, body, properties };
  // A note may open with a horizontal rule.
  if (yaml.trim() && !/^[^\n]*:(\s|$)/m.test(yaml)) return withoutFrontMatter;
  const document = parseYaml(yaml);
  const [error] = document.errors;
  if (!error && document.contents && !isMap(document.contents)) return withoutFrontMatter;
  try {
    if (error) throw error;
    const entries = Object.entries(document.toJS() ?? {});
    return {
      head,
      body,
      properties: Object.fromEntries(entries.map(([key, value]) => [key.toLowerCase(), value])),
    };
  } catch {
    const line = opening.split('\n').length - 1 + (error?.linePos?.[0].line ?? 1);
    return { head, body, properties: {}, problem: `Its front matter is not valid YAML (line ${line}).` };
  }
}

/**
 * Returns `head` with `key` set to `value`, or removed if `value` is `undefined`. All other bytes are
 * preserved.
 */
export function setFrontMatterProperty(head: string, key: string, value: unknown): string {
  const [, opening = '---\n', yaml = '', closing = '---\n'] = FRONT_MATTER_PATTERN.exec(head) ?? [];
  const { contents } = parseYaml(yaml);
  if (isMap(contents) && contents.flow) {
    throw new ConductorError(
      'invalid',
      'The front matter is written in { }, which cannot be edited in place.',
      {
        hint: 'Put each property on a line of its own.',
      },
    );
  }
  const pairs = isMap(contents) ? contents.items : [];
  const pair = pairs.findLast((item) => isScalar(item.key) && String(item.key.value).toLowerCase() === key);
  const getRange = (node: unknown): readonly number[] => (isNode(node) ? (node.range ?? []) : []);
  const indent = /^( *)[^\s#]/m.exec(yaml)?.[1] ?? '';
  const serialized =
    value === undefined ? '' : stringify({ [key]: value }, { lineWidth: 0 }).replace(/^(?=.)/gm, indent);
  const [start] = getRange(pair?.key);
  if (start === undefined) return yaml || serialized ? opening + yaml + serialized + closing : head;
  const valueEnd = yaml.slice(0, getRange(pair?.value)[1] ?? start + 1).trimEnd().length;
  const lineEnd = yaml.indexOf('\n', valueEnd) + 1;
  const comment = yaml.slice(valueEnd, lineEnd - 1).trimEnd();
  const edited = serialized.replace('\n', () => `${comment}\n`);
  return opening + yaml.slice(0, start - indent.length) + edited + yaml.slice(lineEnd) + closing;
}

/** A scalar without YAML special characters. */
const PLAIN_SCALAR_PATTERN = String.raw`[\p{L}\p{N}](?:[ :]?[\p{L}\p{N}_./+-])*`;
const SIMPLE_PROPERTY_PATTERN = new RegExp(
  String.raw`([a-zA-Z][\w-]{0,60}):(?: (${PLAIN_SCALAR_PATTERN})\n| \[(${PLAIN_SCALAR_PATTERN}(?:, ${PLAIN_SCALAR_PATTERN})*)\]\n|\n((?:  - ${PLAIN_SCALAR_PATTERN}\n)+))`,
  'guy',
);

/**
 * Fast path for simple front matter; the YAML parser would take seconds over a large directory. Returns
 * `undefined` if `yaml` uses any other syntax.
 */
export function parseSimpleProperties(yaml: string): Record<string, unknown> | undefined {
  const matches = [...yaml.matchAll(SIMPLE_PROPERTY_PATTERN)];
  if (matches.reduce((length, [text]) => length + text.length, 0) < yaml.length) return undefined;
  return Object.fromEntries(
    matches.map(([, key = '', text, inline, lines = '']) => [
      key.toLowerCase(),
      text ?? inline?.split(', ') ?? lines.slice('  - '.length, -1).split('\n  - '),
    ]),
  );
}
