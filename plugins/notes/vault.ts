import { readFileSync, statSync } from 'node:fs';
import { cp, link, mkdir, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import writeFileAtomic from 'write-file-atomic';
import { ConductorError } from '../../domain/errors.ts';
import { foldText, MAX_NOTE_BYTES, type Note, parseNote } from './note.ts';

const NOTES_PER_TICK = 200;
const CACHE_TTL_MS = 15 * 60_000;

/**
 * One person's notes directory. The files are the source of truth: every read validates the cache against
 * them.
 */
export class Vault {
  readonly #root: string;
  #cache = new Map<string, { fingerprint: string; note: Note }>();
  readonly #writeMutex = new Mutex();
  readonly #evictionTimer = setTimeout(() => this.#cache.clear(), CACHE_TTL_MS).unref();

  constructor(root: string) {
    this.#root = root;
  }

  /** Runs `operation` after all earlier writes, to prevent lost updates. */
  withWriteLock<T>(operation: () => Promise<T>): Promise<T> {
    return this.#writeMutex.runExclusive(operation);
  }

  async loadAll(): Promise<Note[]> {
    const ids = await this.listIds();
    const notes: Note[] = [];
    for (const [index, id] of ids.entries()) {
      if (index % NOTES_PER_TICK === NOTES_PER_TICK - 1) await setImmediate();
      const note = this.load(id);
      if (note) notes.push(note);
    }
    for (const cachedId of this.#cache.size > notes.length ? this.#cache.keys() : []) this.load(cachedId);
    this.#evictionTimer.refresh();
    return notes;
  }

  /** Skips symlinks and hidden directories, which contain the trash and other people's notes. */
  async listIds(directory = ''): Promise<string[]> {
    if (!statSync(join(this.#root, directory), { throwIfNoEntry: false })) return [];
    const entries = await readdir(join(this.#root, directory), { withFileTypes: true });
    const visible = entries.filter((entry) => !entry.name.startsWith('.'));
    const nested = await Promise.all(
      visible
        .filter((entry) => entry.isDirectory())
        .map((entry) => this.listIds(`${directory}${entry.name}/`)),
    );
    const files = visible.filter((entry) => entry.isFile() && entry.name.endsWith('.md'));
    return [...files.map((entry) => directory + entry.name.slice(0, -'.md'.length)), ...nested.flat()];
  }

  /** Returns the notes that match `input`. It is only compared with existing names, never used as a path. */
  async findByName(input: string): Promise<Note[]> {
    const name = input
      .trim()
      .replace(/^\[\[|\]\]$/g, '')
      .replace(/\.md$/, '');
    const exactMatch = (await this.listIds()).includes(name) && this.load(name);
    if (exactMatch) return [exactMatch];
    const foldedName = foldText(name);
    return (await this.loadAll()).filter((note) => note.names.includes(foldedName));
  }

  /** `id` must come from `listIds` or `create`. */
  load(id: string): Note | undefined {
    const file = this.#getFilePath(id);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return void this.#cache.delete(id);
    const fingerprint = `${stats.ino} ${stats.ctimeMs} ${stats.size}`;
    const cached = this.#cache.get(id);
    if (cached?.fingerprint === fingerprint) return cached.note;
    let note: Note;
    try {
      if (stats.size > MAX_NOTE_BYTES) throw createTooLargeError();
      note = parseNote(id, readFileSync(file), stats);
    } catch (error) {
      const empty = parseNote(id, Buffer.alloc(0), stats);
      const problem = `It cannot be read. ${error instanceof Error ? error.message : ''}`;
      note = { ...empty, problem, fileFormat: { ...empty.fileFormat, lossy: true } };
    }
    this.#cache.set(id, { fingerprint, note });
    return note;
  }

  async save(id: string, text: string): Promise<void> {
    if (Buffer.byteLength(text) > MAX_NOTE_BYTES) throw createTooLargeError();
    await mkdir(dirname(this.#getFilePath(id)), { recursive: true, mode: 0o700 });
    await writeFileAtomic(this.#getFilePath(id), text);
    this.#cache.delete(id);
  }

  /**
   * Saves under the first unused name. Idempotent: returns an existing candidate whose `uid` property
   * matches.
   */
  async create(name: string, text: string, uid: string): Promise<string> {
    const tempId = `.draft-${uid}`;
    await this.save(tempId, text);
    try {
      for (let suffix = 1; ; suffix++) {
        const id = suffix === 1 ? name : `${name} ${suffix}`;
        try {
          // Unlike a rename, a link never replaces a file.
          await link(this.#getFilePath(tempId), this.#getFilePath(id));
          return id;
        } catch (error) {
          if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
          if (this.load(id)?.properties.uid === uid) return id;
        }
      }
    } finally {
      await rm(this.#getFilePath(tempId));
    }
  }

  async trash(id: string, uid: string): Promise<void> {
    await mkdir(join(this.#root, '.trash'), { recursive: true });
    await rename(this.#getFilePath(id), this.#getFilePath(getTrashId(id, uid)));
  }

  copyToTrash(id: string, uid: string): Promise<void> {
    return cp(this.#getFilePath(id), this.#getFilePath(getTrashId(id, uid)));
  }

  isTrashed(id: string, uid: string): boolean {
    return Boolean(statSync(this.#getFilePath(getTrashId(id, uid)), { throwIfNoEntry: false }));
  }

  #getFilePath(id: string): string {
    return join(this.#root, `${id}.md`);
  }
}

function getTrashId(id: string, uid: string): string {
  return `.trash/${basename(id)} ${uid}`;
}

function createTooLargeError(): ConductorError {
  return new ConductorError('invalid', `A note holds at most ${MAX_NOTE_BYTES / 2 ** 20} MB.`);
}
