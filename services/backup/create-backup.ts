import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Config } from '../../domain/ports.ts';
import { snapshotStore, withStoreFile } from '../../store/copy.ts';
import type { Db } from '../../store/database.ts';
import { deleteAllSecrets } from '../../store/secrets.ts';
import { loadStoredSecrets, replaceSecrets } from '../secrets.ts';
import {
  BACKUP_MANIFEST_FILE,
  BACKUP_STORE_FILE,
  BACKUP_USER_FILES,
  type BackupManifest,
  createArchive,
  derivePassphraseKey,
  withStagingDirectory,
} from './archive.ts';

export type HomeConfig = Pick<Config, 'homeDirectory' | 'env'>;

/** Writes a backup archive to `file`. Safe while other processes use the home. */
export function createBackup(
  config: HomeConfig,
  db: Db,
  file: string,
  secrets: 'none' | 'home' | { readonly passphrase: string },
): Promise<void> {
  return withStagingDirectory(config.homeDirectory, async (directory) => {
    const salt = randomBytes(16).toString('base64');
    const manifest: BackupManifest = {
      format: 'conductor-backup',
      createdAt: Date.now(),
      secrets: typeof secrets === 'string' ? secrets : { salt },
    };
    await withStoreFile(join(directory, BACKUP_STORE_FILE), async (backupDb) => {
      await snapshotStore(db, backupDb);
      // SQLite overwrites deleted content, so the original secret rows cannot be recovered from the file.
      if (secrets === 'none') await deleteAllSecrets(backupDb);
      else if (secrets !== 'home')
        await replaceSecrets(
          backupDb,
          await loadStoredSecrets(backupDb, config),
          derivePassphraseKey(secrets.passphrase, salt),
        );
    });
    await mkdir(join(directory, 'files'));
    for (const name of BACKUP_USER_FILES) {
      await cp(join(config.homeDirectory, name), join(directory, 'files', name), {
        recursive: true,
        dereference: true,
        preserveTimestamps: true,
        // Installed packages are platform-specific.
        filter: (source) => basename(source) !== 'node_modules' && existsSync(source),
      });
    }
    await writeFile(join(directory, BACKUP_MANIFEST_FILE), JSON.stringify(manifest));
    await mkdir(dirname(file), { recursive: true });
    await createArchive(directory, file);
  });
}

/**
 * Creates a timestamped directory under `backups/`, writes a backup there if `db` is set, and returns the
 * directory.
 */
export async function createSafetyBackup(
  config: HomeConfig,
  db: Db | undefined,
  reason: 'restore' | 'upgrade',
): Promise<string> {
  const directory = join(
    config.homeDirectory,
    'backups',
    `before-${reason}-${new Date().toISOString().replaceAll(':', '-')}`,
  );
  await mkdir(directory, { recursive: true });
  if (db) await createBackup(config, db, join(directory, 'backup.tar.gz'), 'home');
  return directory;
}
