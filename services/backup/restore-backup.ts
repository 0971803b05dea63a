import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { ConductorError } from '../../domain/errors.ts';
import { loadSecretKey } from '../../infrastructure/config/secret-key.ts';
import { acquireHubLock } from '../../infrastructure/processes/hub-lock.ts';
import { loadExternalAddress } from '../../infrastructure/temporal/address.ts';
import { countPendingApprovals } from '../../store/approvals.ts';
import { listStoreTables, replaceRows, withStoreFile } from '../../store/copy.ts';
import { type Db, openDatabase, withTransaction } from '../../store/database.ts';
import { migrateDatabase } from '../../store/migrate.ts';
import { loadStoredSecrets, replaceSecrets } from '../secrets.ts';
import {
  BACKUP_STORE_FILE,
  BACKUP_USER_FILES,
  type BackupManifest,
  derivePassphraseKey,
  extractArchive,
  withStagingDirectory,
} from './archive.ts';
import { createSafetyBackup, type HomeConfig } from './create-backup.ts';
import { invalidateRestoredCalls } from './restored-work.ts';

export interface RestoreOptions {
  readonly withSecrets: boolean;
  getPassphrase(): Promise<string>;
  /** Called after the backup is validated and before anything is modified. Throw to abort the restore. */
  confirmRestore(createdAt: number): Promise<void>;
}

export interface RestoreResult {
  readonly createdAt: number;
  readonly secrets: number;
  readonly waitingApprovals: number;
  readonly unknownWrites: number;
  /** Directory that contains the replaced data. */
  readonly aside: string;
}

/** Replaces the home's store and files. Does not read config.json, so it works when that file is invalid. */
export function restoreBackup(
  config: HomeConfig,
  file: string,
  options: RestoreOptions,
): Promise<RestoreResult> {
  return withStagingDirectory(config.homeDirectory, async (stagingDirectory) => {
    const manifest = await extractArchive(file, stagingDirectory);
    return withStoreFile(join(stagingDirectory, BACKUP_STORE_FILE), async (backupDb) => {
      await migrateDatabase(backupDb, 'sqlite');
      const secrets = options.withSecrets
        ? await readBackupSecrets(backupDb, manifest, config, options)
        : new Map<string, string>();
      await options.confirmRestore(manifest.createdAt);
      using _hubLock = acquireHubLock(config.homeDirectory);
      const result = await replaceHomeContents(config, stagingDirectory, backupDb, secrets);
      return {
        ...result,
        createdAt: manifest.createdAt,
        secrets: secrets.size,
        waitingApprovals: await countPendingApprovals(backupDb),
      };
    });
  });
}

async function readBackupSecrets(
  backupDb: Db,
  { secrets }: BackupManifest,
  config: HomeConfig,
  options: RestoreOptions,
): Promise<Map<string, string>> {
  if (typeof secrets === 'string') return loadStoredSecrets(backupDb, config);
  const key = derivePassphraseKey(await options.getPassphrase(), secrets.salt);
  return loadStoredSecrets(backupDb, key).catch(() => {
    throw new ConductorError('denied', 'The passphrase is wrong. Nothing was changed.', {
      hint: 'Add --no-secrets to restore everything else.',
    });
  });
}

async function replaceHomeContents(
  config: HomeConfig,
  stagingDirectory: string,
  backupDb: Db,
  secrets: ReadonlyMap<string, string>,
): Promise<Pick<RestoreResult, 'aside' | 'unknownWrites'>> {
  const { homeDirectory } = config;
  const existingDb = await openDatabaseUnlessCorrupt(config);
  let db = existingDb;
  try {
    await terminateClusterWorkflows(config);
    const safetyBackupDirectory = await createSafetyBackup(config, existingDb, 'restore');
    const moveToSafetyBackup = (name: string): void =>
      moveIfExists(join(homeDirectory, name), join(safetyBackupDirectory, name));
    // Existing workflows must not act on the restored rows. Recovery starts the workflows that those rows
    // need.
    moveToSafetyBackup('engine');
    if (!existingDb) for (const suffix of ['', '-wal', '-shm']) moveToSafetyBackup(`conductor.db${suffix}`);
    db ??= await openDatabase(config);

    const key =
      secrets.size > 0 ? loadOrReplaceSecretKey(config, () => moveToSafetyBackup('keychain')) : undefined;
    const tables = (await listStoreTables(backupDb)).filter((table) => table !== 'secrets');
    const unknownWrites = await withTransaction(db, async (tx) => {
      await replaceRows(tables, backupDb, tx);
      if (key) await replaceSecrets(tx, secrets, key);
      return invalidateRestoredCalls(tx);
    });
    for (const name of BACKUP_USER_FILES) {
      moveToSafetyBackup(name);
      moveIfExists(join(stagingDirectory, 'files', name), join(homeDirectory, name));
    }
    return { aside: safetyBackupDirectory, unknownWrites };
  } finally {
    await db?.destroy();
  }
}

function openDatabaseUnlessCorrupt(config: HomeConfig): Promise<Db | undefined> {
  return openDatabase(config).catch((error: unknown) => {
    if (/not a database|disk image is malformed/.test(String(error))) return undefined;
    throw error;
  });
}

/**
 * Loads the secret key. A key file that cannot be decrypted, such as one from another machine, is replaced.
 */
function loadOrReplaceSecretKey(config: HomeConfig, removeKeyFile: () => void): Buffer {
  try {
    return loadSecretKey(config, true);
  } catch (error) {
    if (config.env.CONDUCTOR_SECRET_KEY) throw error;
    removeKeyFile();
    return loadSecretKey(config, true);
  }
}

async function terminateClusterWorkflows({ env }: HomeConfig): Promise<void> {
  const address = await loadExternalAddress(env);
  if (!address) return;
  const [{ connectTemporal }, { listOpenWorkflows, terminateWorkflows }] = await Promise.all([
    import('../../infrastructure/temporal/client.ts'),
    import('../../infrastructure/temporal/open-workflows.ts'),
  ]);
  await using temporal = await connectTemporal(address);
  await terminateWorkflows(temporal, await listOpenWorkflows(temporal), 'The store was restored.');
}

function moveIfExists(sourcePath: string, targetPath: string): void {
  if (existsSync(sourcePath)) renameSync(sourcePath, targetPath);
}
