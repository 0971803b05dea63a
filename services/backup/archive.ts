// A backup is a .tar.gz of manifest.json, store.db and files/.
import { scryptSync } from 'node:crypto';
import {
  createReadStream,
  createWriteStream,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { create, extract } from 'tar';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { generateId } from '../../domain/ids.ts';
import { PROACTIVE_INSTRUCTIONS_FILE } from '../../domain/proactive.ts';

/**
 * User-maintained files and directories in the home directory that a backup includes in addition to the
 * store.
 */
export const BACKUP_USER_FILES = [
  'config.json',
  PROACTIVE_INSTRUCTIONS_FILE,
  'notes',
  'plugins',
  'personas',
  'missions',
  'skills',
];
export const BACKUP_STORE_FILE = 'store.db';
export const BACKUP_MANIFEST_FILE = 'manifest.json';

const manifestSchema = z.object({
  format: z.literal('conductor-backup'),
  createdAt: z.number(),
  /**
   * Identifies the key that encrypts the secrets. `home` is the home's own key, for backups that stay in that
   * home.
   */
  secrets: z.union([z.enum(['none', 'home']), z.object({ salt: z.base64() })]),
});
export type BackupManifest = z.infer<typeof manifestSchema>;

export function derivePassphraseKey(passphrase: string, salt: string): Buffer {
  return scryptSync(passphrase.trim().normalize('NFKC'), salt, 32, { N: 2 ** 17, maxmem: 2 ** 28 });
}

/**
 * Runs `callback` with a temporary directory inside `homeDirectory`, so that it is private and on the same
 * file system for renames.
 */
export async function withStagingDirectory<T>(
  homeDirectory: string,
  callback: (directory: string) => Promise<T>,
): Promise<T> {
  mkdirSync(homeDirectory, { recursive: true, mode: 0o700 });
  const directory = mkdtempSync(join(homeDirectory, 'staging-'));
  try {
    return await callback(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Archives `directory` and writes `file` atomically. */
export async function createArchive(directory: string, file: string): Promise<void> {
  const tempFile = `${file}.${generateId()}`;
  try {
    const tar = create({ cwd: directory, gzip: { level: 3 }, portable: true, strict: true }, [
      BACKUP_MANIFEST_FILE,
      BACKUP_STORE_FILE,
      'files',
    ]);
    await pipeline(tar, createWriteStream(tempFile, { mode: 0o600, flush: true }));
    renameSync(tempFile, file);
  } finally {
    rmSync(tempFile, { force: true });
  }
}

export async function extractArchive(file: string, directory: string): Promise<BackupManifest> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new ConductorError('not-found', `There is no file at ${file}.`);
  try {
    // Decompress the whole file before extracting: the gzip checksum is in the trailer.
    await pipeline(
      createReadStream(file),
      createGunzip(),
      new Writable({ write: (_chunk, _encoding, next) => next() }),
    );
    await extract({
      file,
      cwd: directory,
      strict: true,
      preserveOwner: false,
      maxDecompressionRatio: Number.POSITIVE_INFINITY,
      filter: (_, entry) => 'type' in entry && (entry.type === 'File' || entry.type === 'Directory'),
    });
    statSync(join(directory, BACKUP_STORE_FILE));
    return manifestSchema.parse(JSON.parse(readFileSync(join(directory, BACKUP_MANIFEST_FILE), 'utf8')));
  } catch (cause) {
    if (cause instanceof Error && /ENOSPC|EACCES/.test(cause.message)) throw cause;
    throw new ConductorError(
      'invalid',
      `${file} is not a whole Conductor backup: it is cut short, damaged or another kind of file. Nothing was changed.`,
      { cause },
    );
  }
}
