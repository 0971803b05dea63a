import { foldText, type Note } from './note.ts';

const EXCERPT_LENGTH = 200;
const foldedBodies = new WeakMap<Note, string>();

function getFoldedBody(note: Note): string {
  const folded = foldedBodies.get(note) ?? foldText(note.body);
  foldedBodies.set(note, folded);
  return folded;
}

/** Also matches nested tags: `work` matches `work/hiring`. */
export function hasTag(note: Note, tag: string): boolean {
  const prefix = `${foldText(tag).trim().replace(/^#/, '').replace(/\s+/g, '-')}/`;
  return note.tags.some((noteTag) => `${foldText(noteTag)}/`.startsWith(prefix));
}

export function parseSearchTerms(query: string): string[] {
  return Array.from(
    foldText(query).matchAll(/"([^"]+)"|#?(\S+?)[,.?!]?(?=\s|$)/g),
    ([, phrase, word]) => phrase ?? word ?? '',
  );
}

/**
 * Returns the notes that match the most `terms`, by descending weight. Terms match as substrings, to support
 * scripts written without spaces.
 */
export function rankNotes(notes: readonly Note[], terms: readonly string[]): Note[] {
  const scored = notes.map((note) => {
    const labels = `${note.names.join('\n')}\n${foldText(note.tags.join('\n'))}`;
    const weights = terms.map((term) =>
      labels.includes(term) ? 3 : Number(getFoldedBody(note).includes(term)),
    );
    return { note, found: weights.filter(Boolean).length, weight: weights.reduce((a, b) => a + b, 0) };
  });
  const maxMatchCount = scored.reduce(
    (maxCount, { found: matchCount }) => Math.max(maxCount, matchCount),
    Math.min(terms.length, 1),
  );
  return scored
    .filter(({ found: matchCount }) => matchCount === maxMatchCount)
    .sort((a, b) => b.weight - a.weight || b.note.updated - a.note.updated)
    .map(({ note }) => note);
}

export function getNoteExcerpt(note: Note, terms: readonly string[]): string {
  const lines = note.body.split('\n').filter((line) => line.trim());
  const findMatchIndex = (line: string): number =>
    terms.map((term) => foldText(line).indexOf(term)).find((index) => index >= 0) ?? -1;
  const line = lines.find((candidate) => findMatchIndex(candidate) >= 0) ?? lines[0] ?? '';
  const start = Math.max(0, findMatchIndex(line) - EXCERPT_LENGTH / 2);
  return line
    .slice(start, start + EXCERPT_LENGTH)
    .trim()
    .toWellFormed();
}

export function findBacklinks(notes: readonly Note[], target: Note): Note[] {
  return notes.filter(
    (note) => note.id !== target.id && note.links.some((name) => target.names.includes(foldText(name))),
  );
}
