import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import envPaths from 'env-paths';
import which from 'which';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import type { Config } from '../../domain/ports.ts';
import { downloadTemporalRelease } from './download.ts';

const execFileAsync = promisify(execFile);

const CLI_VERSION = '1.7.0';
export const TEMPORAL_SERVER_VERSION = '1.31.0';
const EXECUTABLE_NAME = process.platform === 'win32' ? 'temporal.exe' : 'temporal';

type ProgressCallback = (line: string) => void;

/**
 * Returns the path of the Temporal CLI at the pinned version. Installs it in the user's cache directory on
 * first use.
 */
export async function ensureTemporalBinary(
  env: Config['env'],
  onProgress: ProgressCallback,
): Promise<string> {
  const configuredPath = env.CONDUCTOR_TEMPORAL_BIN;
  if (configuredPath) {
    if (existsSync(configuredPath)) return configuredPath;
    throw new ConductorError(
      'configuration',
      `CONDUCTOR_TEMPORAL_BIN names ${configuredPath}, which does not exist.`,
    );
  }
  const cachedPath = join(
    envPaths('conductor', { suffix: '' }).cache,
    `temporal-${CLI_VERSION}`,
    EXECUTABLE_NAME,
  );
  if (existsSync(cachedPath)) return cachedPath;
  const systemPath = await which('temporal', { nothrow: true, path: env.PATH });
  if (systemPath && (await isPinnedVersion(systemPath))) return systemPath;

  await mkdir(dirname(cachedPath), { recursive: true });
  const failures: string[] = [];
  for (const installBinary of [installFromConda, installFromRelease]) {
    const tempDirectory = await mkdtemp(join(dirname(cachedPath), 'fetch-'));
    try {
      const installedPath = await installBinary(tempDirectory, onProgress);
      if (!(await isPinnedVersion(installedPath)))
        throw new Error(`what was fetched is not server ${TEMPORAL_SERVER_VERSION}`);
      // Rename atomically, so that `cachedPath` never refers to a partially written binary.
      await copyFile(installedPath, join(tempDirectory, 'ready'));
      await chmod(join(tempDirectory, 'ready'), 0o755);
      await rename(join(tempDirectory, 'ready'), cachedPath);
      return cachedPath;
    } catch (error) {
      failures.push(toConductorError(error).message.split('\n')[0] ?? '');
    } finally {
      await rm(tempDirectory, { recursive: true, force: true });
    }
  }
  throw new ConductorError(
    'configuration',
    `Temporal's CLI ${CLI_VERSION} could not be fetched (${failures.join('; ')}).`,
    {
      hint: `Get it from https://github.com/temporalio/cli/releases/tag/v${CLI_VERSION}, then run: export CONDUCTOR_TEMPORAL_BIN=/path/to/temporal`,
    },
  );
}

/** Checks the server version, because some builds report the CLI version as 0.0.0-DEV. */
async function isPinnedVersion(binary: string): Promise<boolean> {
  const { stdout } = await execFileAsync(binary, ['--version']).catch(() => ({ stdout: '' }));
  return stdout.includes(`Server ${TEMPORAL_SERVER_VERSION},`);
}

async function installFromConda(tempDirectory: string, onProgress: ProgressCallback): Promise<string> {
  const candidatePaths = await Promise.all(
    ['micromamba', 'mamba', 'conda'].map((name) => which(name, { nothrow: true })),
  );
  const conda = candidatePaths.find(Boolean);
  if (!conda) throw new Error('no conda is installed');
  onProgress(`Installing Temporal ${CLI_VERSION} from conda-forge (about 50 MB, once)...`);
  const prefix = join(tempDirectory, 'env');
  await execFileAsync(conda, [
    'create',
    '-y',
    '-q',
    '-p',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    `temporalio-cli=${CLI_VERSION}`,
  ]);
  return which('temporal', { path: ['bin', 'Library/bin'].map((bin) => join(prefix, bin)).join(delimiter) });
}

async function installFromRelease(tempDirectory: string, onProgress: ProgressCallback): Promise<string> {
  await downloadTemporalRelease(
    `https://github.com/temporalio/cli/releases/download/v${CLI_VERSION}`,
    CLI_VERSION,
    tempDirectory,
    onProgress,
  );
  return join(tempDirectory, EXECUTABLE_NAME);
}
