// Paths of the user's extensions in the home directory. Nothing here loads them.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

export function listPluginFiles(homeDirectory: string): string[] {
  const directory = join(homeDirectory, 'plugins');
  return listDirectory(directory)
    .filter((name) => /(?<!\.test)\.m?js$/.test(name))
    .map((name) => join(directory, name));
}

/** Returns the SKILL.md path for each entry of `skills/`, whether or not the file exists. */
export function listSkillFiles(homeDirectory: string): string[] {
  const directory = join(homeDirectory, 'skills');
  return listDirectory(directory).map((name) => join(directory, name, 'SKILL.md'));
}

/** Directory that caches the tool list of each MCP server. */
export function getToolCacheDirectory(homeDirectory: string): string {
  return join(homeDirectory, 'cache', 'mounts');
}

/** Returns the path of the active log file, followed by the rotated files from newest to oldest. */
export function getLogFilePaths(homeDirectory: string): [current: string, ...rotated: string[]] {
  const current = join(homeDirectory, 'logs', 'conductor.log');
  return [current, ...[1, 2, 3, 4].map((index) => `${current}.${index}`)];
}

/** Returns a string that changes whenever `file` is written, replaced or removed. */
export function getFileFingerprint(file: string): string {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    return `${stats?.ino} ${stats?.mtimeMs} ${stats?.size}`;
  } catch {
    return 'unreadable';
  }
}

/**
 * Returns the sorted entry names of `directory`, excluding dotfiles. Empty if the directory does not exist.
 */
export function listDirectory(directory: string): string[] {
  const names = existsSync(directory) && statSync(directory).isDirectory() ? readdirSync(directory) : [];
  return names.filter((name) => !name.startsWith('.')).sort();
}
