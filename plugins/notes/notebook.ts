import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { DateTime } from 'luxon';
import { stringify } from 'yaml';
import { ConductorError } from '../../domain/errors.ts';
import { OWNER_ID } from '../../domain/person.ts';
import type { ToolContext } from '../../domain/tools/tool.ts';
import { applyNoteChange, foldText, type Note, type NoteChange, normalizeTags, parseNote } from './note.ts';
import { findBacklinks, getNoteExcerpt, hasTag, parseSearchTerms, rankNotes } from './search.ts';
import { Vault } from './vault.ts';

const PAGE_LENGTH = 20_000;
const RESERVED_PROPERTIES = ['title', 'tags', 'pinned', 'archived', 'outside', 'uid'];
const ZERO_TIMESTAMPS = { birthtimeMs: 0, mtimeMs: 0 };
const vaultsByRoot = new Map<string, Vault>();

const COMPARATORS = {
  updated: (a: Note, b: Note) => b.updated - a.updated,
  created: (a: Note, b: Note) => b.created - a.created,
  title: (a: Note, b: Note) => a.title.localeCompare(b.title),
};

interface NoteQuery {
  readonly query?: string;
  readonly tags?: readonly string[];
  readonly pinnedOnly?: boolean;
  readonly includeArchived?: boolean;
  readonly sortBy?: keyof typeof COMPARATORS;
  readonly limit: number;
  readonly offset?: number;
}

/** Returns a name that is valid on every file system and in an Obsidian link. */
function toFileName(title: string): string {
  const sanitized = title.replace(/[\p{Cc}\\/:*?"<>|#^[\]\s]+/gu, ' ').replace(/^[. ]+/, '');
  const truncated = Buffer.from(sanitized)
    .subarray(0, 150)
    .toString()
    .replace(/[\uFFFD. ]+$/, '');
  return truncated.replace(/^(con|prn|aux|nul|com\d|lpt\d|)$/i, '$1 note').trim();
}

function computeDigest({ head, body }: Note): string {
  return createHash('sha256')
    .update(head + body)
    .digest('hex');
}

/** The caller's notes, scoped to one tool call. */
export class Notebook {
  readonly #vault: Vault;
  readonly #context: ToolContext;

  constructor(homeDirectory: string, context: ToolContext) {
    const { id } = context.caller;
    const root =
      id === OWNER_ID
        ? join(homeDirectory, 'notes')
        : join(homeDirectory, 'notes', '.members', encodeURIComponent(id));
    this.#vault = vaultsByRoot.get(root) ?? new Vault(root);
    vaultsByRoot.set(root, this.#vault);
    this.#context = context;
  }

  async create(note: {
    title: string;
    content: string;
    tags?: readonly string[];
    pin?: boolean;
  }): Promise<object> {
    const { idempotencyKey: uid, proposedAt, hasUntrustedInput } = this.#context;
    const properties = {
      title: note.title,
      tags: note.tags?.length ? normalizeTags(note.tags) : undefined,
      pinned: note.pin || undefined,
      outside: hasUntrustedInput || undefined,
      created: this.#toLocalTime(proposedAt).toISO({ precision: 'second' }),
      uid,
    };
    const text = `---\n${stringify(properties, { lineWidth: 0 })}---\n${note.content}`;
    return { created: await this.#vault.create(toFileName(note.title), text, uid) };
  }

  async read(name: string, offset = 0): Promise<object> {
    const note = await this.#resolveNote(name);
    const linkingNotes = findBacklinks(await this.#vault.loadAll(), note).slice(0, 50);
    const end = offset + PAGE_LENGTH;
    const properties = Object.entries(note.properties).filter(([key]) => !RESERVED_PROPERTIES.includes(key));
    return {
      ...this.#summarizeNote(note),
      properties: properties.length > 0 ? Object.fromEntries(properties) : undefined,
      content: note.body.slice(offset, end),
      nextOffset: end < note.body.length ? end : undefined,
      links: note.links,
      backlinks: linkingNotes.map((other) => this.#propagateUntrusted(other).id),
    };
  }

  async select(options: NoteQuery): Promise<object> {
    const { query, tags = [], offset = 0 } = options;
    const eligible = (await this.#vault.loadAll())
      .filter((note) => (options.includeArchived || !note.archived) && (note.pinned || !options.pinnedOnly))
      .filter((note) => tags.every((tag) => hasTag(note, tag)));
    const terms = parseSearchTerms(query ?? '');
    const comparator = COMPARATORS[options.sortBy ?? 'updated'];
    const matches = query
      ? rankNotes(eligible, terms)
      : eligible.sort((a, b) => Number(b.pinned) - Number(a.pinned) || comparator(a, b));
    const page = matches.slice(offset, offset + options.limit);
    return {
      total: matches.length,
      notes: page.map((note) => ({
        ...this.#summarizeNote(note),
        excerpt: query && getNoteExcerpt(note, terms),
      })),
    };
  }

  update(name: string, change: NoteChange): Promise<object> {
    return this.#vault.withWriteLock(async () => this.#applyChange(await this.#resolveNote(name), change));
  }

  /** Reads or appends to today's note. An existing daily note in any directory is reused. */
  readOrAppendDaily(append: string | undefined): Promise<object> {
    const date = this.#toLocalTime(this.#context.proposedAt).toFormat('yyyy-MM-dd');
    return this.#vault.withWriteLock(async () => {
      const ids = await this.#vault.listIds();
      const id = ids.find((candidate) => `/${candidate}`.endsWith(`/${date}`)) ?? `daily/${date}`;
      const note = ids.includes(id) ? this.#vault.load(id) : undefined;
      if (!append) return note ? this.read(id) : { id, content: '' };
      return this.#applyChange(
        this.#propagateUntrusted(note ?? parseNote(id, Buffer.alloc(0), ZERO_TIMESTAMPS)),
        { append },
      );
    });
  }

  delete(name: string): Promise<object> {
    return this.#vault.withWriteLock(async () => {
      const id = await this.#context.runStepOnce('trashing', async () => (await this.#resolveNote(name)).id);
      const { idempotencyKey } = this.#context;
      if (!this.#vault.isTrashed(id, idempotencyKey)) await this.#vault.trash(id, idempotencyKey);
      return { movedToTrash: id };
    });
  }

  /** Returns the result of an interrupted change if the file matches the digest recorded before the write. */
  findAppliedChange(): object | undefined {
    const expected = this.#context.getStepResult('saving') as { id: string; digest: string } | undefined;
    const note = expected && this.#vault.load(expected.id);
    return note && computeDigest(note) === expected.digest
      ? { updated: this.#propagateUntrusted(note).id }
      : undefined;
  }

  async getStats(): Promise<object> {
    const notes = await this.#vault.loadAll();
    const tagCounts = new Map<string, number>();
    for (const note of notes) {
      for (const tag of note.tags)
        tagCounts.set(tag.toLowerCase(), (tagCounts.get(tag.toLowerCase()) ?? 0) + 1);
      if (note.tags.length > 0) this.#propagateUntrusted(note);
    }
    return {
      notes: notes.length,
      pinned: notes.filter((note) => note.pinned).length,
      archived: notes.filter((note) => note.archived).length,
      words: notes.reduce((total, note) => total + (note.body.match(/\S+/g)?.length ?? 0), 0),
      topTags: Object.fromEntries([...tagCounts].sort(([, a], [, b]) => b - a).slice(0, 20)),
    };
  }

  async #applyChange(note: Note, change: NoteChange): Promise<object> {
    const text = applyNoteChange(note, change, this.#context.hasUntrustedInput);
    const newDigest = computeDigest(parseNote(note.id, Buffer.from(text), ZERO_TIMESTAMPS));
    await this.#context.runStepOnce('saving', async () => ({ id: note.id, digest: newDigest }));
    // Copy the old content to the trash, so that the replacement can be undone.
    if (change.content !== undefined && note.body.trim()) {
      await this.#vault.copyToTrash(note.id, this.#context.idempotencyKey);
    }
    await this.#vault.save(note.id, text);
    return { updated: note.id };
  }

  async #resolveNote(name: string): Promise<Note> {
    const notes = (await this.#vault.findByName(name)).map((note) => this.#propagateUntrusted(note));
    const [firstMatch] = notes;
    if (firstMatch && notes.length === 1) return firstMatch;
    const suggestions = firstMatch ? notes : rankNotes(await this.#vault.loadAll(), [foldText(name)]);
    const ids = suggestions.slice(0, 5).map((note) => JSON.stringify(this.#propagateUntrusted(note).id));
    throw new ConductorError(
      firstMatch ? 'invalid' : 'not-found',
      `${firstMatch ? 'Several notes are' : 'No note is'} named "${name}".`,
      {
        hint: ids.length > 0 ? `Use an id, such as ${ids.join(', ')}.` : 'Try notes_search.',
      },
    );
  }

  /** Marks the result untrusted if `note` is. Must be called for every note that contributes to a result. */
  #propagateUntrusted(note: Note): Note {
    if (note.untrusted) this.#context.markUntrusted();
    return note;
  }

  #summarizeNote(note: Note): object {
    const { id, title, tags, pinned, archived, problem } = this.#propagateUntrusted(note);
    const updated = this.#toLocalTime(note.updated).toISO({ precision: 'minute' });
    return {
      id,
      title,
      tags,
      pinned: pinned || undefined,
      archived: archived || undefined,
      updated,
      problem,
    };
  }

  #toLocalTime(epochMs: number): DateTime {
    return DateTime.fromMillis(epochMs, { zone: this.#context.caller.timezone, locale: 'en' });
  }
}
