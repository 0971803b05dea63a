import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ConductorError } from '../../../domain/errors.ts';
import { getHomeDirectory } from '../../../infrastructure/config/environment.ts';
import { BACKUP_USER_FILES } from '../../../services/backup/archive.ts';
import { createBackup } from '../../../services/backup/create-backup.ts';
import { type RestoreResult, restoreBackup } from '../../../services/backup/restore-backup.ts';
import { listEncryptedSecrets } from '../../../store/secrets.ts';
import type { Cli } from '../cli.ts';
import { type OutputOptions, printResult, printToStderr } from '../output.ts';
import { promptForSetting } from '../plugin-settings.ts';
import { promptForConfirmation } from '../terminal/confirmation-prompt.ts';
import { stopHub } from './stop.ts';

const PASSPHRASE_VARIABLE = 'CONDUCTOR_BACKUP_PASSPHRASE';

interface BackupCommandOptions extends OutputOptions {
  readonly secrets: boolean;
  readonly yes?: boolean;
}

export async function runBackupCommand(cli: Cli, path: string, options: BackupCommandOptions): Promise<void> {
  const { config, db } = await cli.getContext();
  const file = resolve(path);
  const existingFile = statSync(file, { throwIfNoEntry: false });
  if (existingFile?.isDirectory())
    throw new ConductorError('invalid', `${file} is a folder. Name a file, such as conductor.tar.gz.`);
  if (
    existingFile?.size &&
    !options.yes &&
    !(await promptForConfirmation(cli, `${file} exists, and would be replaced.`))
  )
    return;

  const secretCount = (await listEncryptedSecrets(db)).length;
  const passphrase = options.secrets && secretCount > 0 ? await getNewPassphrase(cli) : '';
  await createBackup(config, db, file, passphrase ? { passphrase } : 'none');
  const result = { file, bytes: statSync(file).size, secrets: passphrase ? secretCount : 0 };
  printResult(
    options,
    result,
    () =>
      `Backed up to ${file} (${Math.ceil(result.bytes / 1000)} kB). Conversations and notes in it are not encrypted.`,
  );
  if (options.secrets && result.secrets < secretCount)
    printToStderr(
      `Its secrets (${secretCount}) were left out. Set ${PASSPHRASE_VARIABLE} to take them along.`,
    );
}

async function getNewPassphrase(cli: Cli): Promise<string> {
  const envPassphrase = cli.env[PASSPHRASE_VARIABLE]?.trim() ?? '';
  if (envPassphrase || !cli.isInteractive) return envPassphrase;
  const passphrase = await promptForSetting(
    { label: 'A passphrase, to take the secrets along', secret: true },
    false,
  );
  if (
    !passphrase ||
    passphrase === (await promptForSetting({ label: 'The same again', secret: true, required: true }, false))
  )
    return passphrase;
  throw new ConductorError('invalid', 'The two passphrases differ. No backup was made.');
}

export async function runRestoreCommand(
  cli: Cli,
  path: string,
  options: BackupCommandOptions,
): Promise<void> {
  const homeDirectory = getHomeDirectory(cli.env);
  const restored = await restoreBackup({ homeDirectory, env: cli.env }, resolve(path), {
    withSecrets: options.secrets,
    async getPassphrase() {
      const envPassphrase = cli.env[PASSPHRASE_VARIABLE]?.trim();
      if (envPassphrase) return envPassphrase;
      if (cli.isInteractive)
        return promptForSetting({ label: "The backup's passphrase", secret: true, required: true }, false);
      throw new ConductorError('configuration', 'This backup holds secrets under a passphrase.', {
        hint: `Set ${PASSPHRASE_VARIABLE}, or add --no-secrets.`,
      });
    },
    async confirmRestore(createdAt) {
      const hasExistingData =
        cli.env.CONDUCTOR_DATABASE_URL ||
        ['conductor.db', ...BACKUP_USER_FILES].some((name) => existsSync(join(homeDirectory, name)));
      const question = `This replaces the store and files of ${homeDirectory} with the backup of ${new Date(createdAt).toISOString()}.`;
      if (hasExistingData && !options.yes && !(await promptForConfirmation(cli, question)))
        throw new ConductorError('failed', 'Cancelled. Nothing was changed.');
      if (await stopHub(homeDirectory)) printToStderr('The hub was stopped.');
    },
  });
  printResult(options, restored, formatRestoreResult);
}

function formatRestoreResult({
  secrets,
  waitingApprovals,
  unknownWrites,
  aside: safetyBackupPath,
}: RestoreResult): string {
  return [
    `Restored. Approvals waiting: ${waitingApprovals}. Writes whose outcome is now unknown: ${unknownWrites}.`,
    secrets > 0
      ? `Secrets restored: ${secrets}.`
      : 'No secrets were restored; any that this home had are kept.',
    `What was replaced is in ${safetyBackupPath}.`,
    'Stop the hub that the backup came from, if it still runs, and then run `conductor start`.',
  ].join('\n');
}
