import { constants, copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify } from 'jsonc-parser';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import type { Config } from '../../domain/ports.ts';
import { parseConfigText, readConfigText } from '../../infrastructure/config/config-file.ts';
import { listDirectory } from '../../infrastructure/files/home-files.ts';

const SERVER_NAME = 'conductor';
const desktopConfigSchema = z.object({ mcpServers: z.record(z.string(), z.unknown()).nullish() });

export interface DesktopServerEntry {
  readonly command: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

export interface DesktopConfigChange {
  readonly changed: boolean;
  readonly backup?: string;
}

/**
 * Builds the server entry for `homeDirectory`. Paths are absolute because desktop apps lack the shell's PATH.
 */
export function createServerEntry(executable: string, homeDirectory: string): DesktopServerEntry {
  return {
    command: process.execPath,
    args: [executable, 'mcp', 'start'],
    env: { CONDUCTOR_HOME: homeDirectory },
  };
}

export function getDesktopConfigPath(
  env: Config['env'],
  platform: NodeJS.Platform = process.platform,
): string {
  return join(getDesktopConfigDirectory(env, platform), 'claude_desktop_config.json');
}

function getDesktopConfigDirectory(env: Config['env'], platform: NodeJS.Platform): string {
  const userDirectory = (platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
  if (platform === 'darwin') return join(userDirectory, 'Library', 'Application Support', 'Claude');
  if (platform !== 'win32') return join(env.XDG_CONFIG_HOME || join(userDirectory, '.config'), 'Claude');
  // The packaged app reads a private copy of the Roaming directory.
  const packagesDirectory = join(env.LOCALAPPDATA || join(userDirectory, 'AppData', 'Local'), 'Packages');
  const packagedDirectories = listDirectory(packagesDirectory)
    .filter((name) => name.startsWith('Claude_'))
    .map((name) => join(packagesDirectory, name, 'LocalCache', 'Roaming', 'Claude'));
  return (
    packagedDirectories.find((directory) => existsSync(directory)) ??
    join(env.APPDATA || join(userDirectory, 'AppData', 'Roaming'), 'Claude')
  );
}

function readServerEntries(file: string): Record<string, unknown> | null | undefined {
  const parsed = desktopConfigSchema.safeParse(parseConfigText(readConfigText(file), file));
  if (!parsed.success)
    throw new ConductorError('configuration', `In ${file}, mcpServers must be an object, in { }.`);
  return parsed.data.mcpServers;
}

export function readDesktopEntry(file: string): Partial<DesktopServerEntry> | undefined {
  return readServerEntries(file)?.[SERVER_NAME] ?? undefined;
}

/**
 * Returns what `addDesktopEntry` would write: `entry`, plus any fields the user added to the existing one.
 */
export function mergeDesktopEntry(file: string, entry: DesktopServerEntry): DesktopServerEntry {
  const existing = readDesktopEntry(file);
  return { ...existing, ...entry, env: { ...existing?.env, ...entry.env } };
}

export function addDesktopEntry(file: string, entry: DesktopServerEntry): DesktopConfigChange {
  return writeEntry(file, mergeDesktopEntry(file, entry));
}

export function removeDesktopEntry(file: string): DesktopConfigChange {
  return writeEntry(file, undefined);
}

/** Edits only the `SERVER_NAME` entry. Never overwrites a file that fails to parse. */
function writeEntry(file: string, entry: DesktopServerEntry | undefined): DesktopConfigChange {
  if (isDeepStrictEqual(readDesktopEntry(file), entry)) return { changed: false };
  const originalText = readConfigText(file);
  const options = { formattingOptions: { insertSpaces: true, tabSize: 2, insertFinalNewline: true } };
  const edits = readServerEntries(file)
    ? modify(originalText, ['mcpServers', SERVER_NAME], entry, options)
    : modify(originalText, ['mcpServers'], { [SERVER_NAME]: entry }, options);
  const backup = existsSync(file) ? `${file}.${Date.now()}.bak` : undefined;
  mkdirSync(dirname(file), { recursive: true });
  if (backup) copyFileSync(file, backup, constants.COPYFILE_EXCL);
  writeFileAtomic.sync(file, applyEdits(originalText, edits));
  return { changed: true, backup };
}
