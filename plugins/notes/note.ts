import { posix } from 'node:path';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding.js';
import { ConductorError } from '../../domain/errors.ts';
import { type NoteParts, setFrontMatterProperty, splitFrontMatter } from './front-matter.ts';

export const MAX_NOTE_BYTES = 5 * 2 ** 20;

const CODE_PATTERN = /^(```|~~~)[^]*?(?:^\1|$(?![^]))|`[^`\n]*`/gm;
const INLINE_TAG_PATTERN = /(?<=^|\s)#([\p{L}\p{M}\p{N}_/-]+)/gu;
const LINK_PATTERN = /\[\[([^[\]|#\n]+)[^[\]\n]{0,500}\]\]/g;

export interface Note extends NoteParts {
  /** The path relative to the person's notes directory, without `.md`. The target of `[[links]]`. */
  readonly id: string;
  readonly title: string;
  /** The id, base name, title, heading and aliases, normalized with `foldText`. */
  readonly names: readonly string[];
  readonly tags: readonly string[];
  readonly links: readonly string[];
  readonly pinned: boolean;
  readonly archived: boolean;
  /** Whether the note was written by a request that contained untrusted content. */
  readonly untrusted: boolean;
  readonly created: number;
  readonly updated: number;
  readonly fileFormat: { readonly bom: boolean; readonly lineEnd: string; readonly lossy: boolean };
}

export interface NoteChange {
  readonly content?: string;
  readonly append?: string;
  readonly title?: string;
  readonly tags?: readonly string[];
  readonly addTags?: readonly string[];
  readonly pin?: boolean;
  readonly archive?: boolean;
}

/** Normalizes case, diacritics and character width for comparison. */
export function foldText(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .toLowerCase();
}

function toStringList(value: unknown): string[] {
  return [value]
    .flat()
    .filter((item): item is string => typeof item === 'string' && !/^(null|~|)$/.test(item));
}

export function normalizeTags(tags: readonly string[]): string[] {
  const cleaned = tags.map((tag) => tag.trim().replace(/^#/, '').replace(/\s+/g, '-')).filter(Boolean);
  return [...new Map(cleaned.map((tag) => [foldText(tag), tag])).values()];
}

function getFrontMatterTags({ properties }: NoteParts): string[] {
  const value = properties.tags ?? properties.tag;
  return normalizeTags(typeof value === 'string' ? toStringList(value.split(/[,\s]+/)) : toStringList(value));
}

export function parseNote(id: string, bytes: Buffer, times: { birthtimeMs: number; mtimeMs: number }): Note {
  const text = legacyHookDecode(bytes, 'UTF-8');
  const parts = splitFrontMatter(text.replace(/\r\n?/g, '\n'));
  const { properties, body } = parts;
  const isSet = (key: string): boolean => /^(true|yes|on|1)$/i.test(toStringList(properties[key])[0] ?? '');
  const bodyWithoutCode = body.replace(CODE_PATTERN, '');
  const inlineTags = Array.from(bodyWithoutCode.matchAll(INLINE_TAG_PATTERN), ([, tag = '']) => tag).filter(
    (tag) => /\D/.test(tag),
  );
  const title = toStringList(properties.title)[0] ?? posix.basename(id);
  const heading = /^\s*# (.+)/.exec(body)?.[1]?.trim();
  const lossy = text.includes('\uFFFD') && !bytes.includes('\uFFFD');
  return {
    ...parts,
    id,
    title,
    names: toStringList([id, posix.basename(id), title, heading, ...toStringList(properties.aliases)]).map(
      foldText,
    ),
    tags: normalizeTags([...getFrontMatterTags(parts), ...inlineTags]),
    links: [
      ...new Set(
        Array.from((parts.head + bodyWithoutCode).matchAll(LINK_PATTERN), ([, name = '']) =>
          name.replace(/(\.md)?\\?$/, '').trim(),
        ),
      ),
    ],
    pinned: isSet('pinned'),
    archived: isSet('archived'),
    // A syntax error elsewhere in the front matter must not clear the untrusted flag.
    untrusted: isSet('outside') || /^outside: true/m.test(parts.head || text),
    created: Date.parse(toStringList(properties.created)[0] ?? '') || times.birthtimeMs || times.mtimeMs,
    updated: times.mtimeMs,
    problem: lossy ? 'It is not saved as UTF-8, so some characters cannot be read.' : parts.problem,
    fileFormat: {
      bom: Boolean(getBOMEncoding(bytes)),
      lineEnd: /\r\n?|\n/.exec(text)?.[0] ?? '\n',
      lossy,
    },
  };
}

/** Returns the file content after `change`, preserving the BOM and line endings. */
export function applyNoteChange(note: Note, change: NoteChange, hasUntrustedInput: boolean): string {
  const baseTags = change.tags ?? (change.addTags && getFrontMatterTags(note));
  const properties = Object.entries({
    title: change.title,
    tags: baseTags && normalizeTags([...baseTags, ...(change.addTags ?? [])]),
    pinned: change.pin,
    archived: change.archive,
    outside:
      hasUntrustedInput && !note.untrusted && (change.content ?? change.append ?? change.title ?? baseTags)
        ? true
        : undefined,
  }).filter(([, value]) => value !== undefined);
  if (note.fileFormat.lossy || (note.problem && properties.length > 0)) {
    throw new ConductorError('invalid', `"${note.id}" was left as it is. ${note.problem}`, {
      hint: 'Correct the file first.',
    });
  }
  let head = properties.reduce((text, [key, value]) => setFrontMatterProperty(text, key, value), note.head);
  let body = change.content ?? note.body;
  if (change.append) body += `${body && !body.endsWith('\n') ? '\n' : ''}${change.append.trimEnd()}\n`;
  // Empty front matter prevents a new body that starts with --- from being parsed as properties.
  if (!head && body !== note.body && /^\s*---/.test(body)) head = '---\n---\n';
  if (head && body && !head.endsWith('\n')) head += '\n';
  return (note.fileFormat.bom ? '\uFEFF' : '') + (head + body).replace(/\r\n?|\n/g, note.fileFormat.lineEnd);
}
