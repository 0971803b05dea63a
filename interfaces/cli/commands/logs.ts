import { readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConductorError } from '../../../domain/errors.ts';
import { getHomeDirectory } from '../../../infrastructure/config/environment.ts';
import { getLogFilePaths } from '../../../infrastructure/files/home-files.ts';
import type { Cli } from '../cli.ts';
import { type OutputOptions, printToStderr, printToStdout } from '../output.ts';

const POLL_INTERVAL_MS = 200;

interface LogsOptions extends OutputOptions {
  readonly lines: string;
  readonly follow?: boolean;
}

/** Does not open the settings or the store, so it works when they are corrupt. */
export async function showLogs(cli: Cli, { lines, follow, json }: LogsOptions): Promise<void> {
  if (!/^\d+$/.test(lines))
    throw new ConductorError('invalid', `--lines takes a whole number, not "${lines}".`);
  const files = getLogFilePaths(getHomeDirectory(cli.env));
  const printEntry = (line: string): void => printToStdout(json ? line : formatLogEntry(line));

  let previous = readLogFile(files[0]);
  let recentLines = previous.lines;
  for (const rotatedFile of files.slice(1))
    if (recentLines.length < Number(lines)) recentLines = [...readLogFile(rotatedFile).lines, ...recentLines];
  recentLines.slice(Math.max(0, recentLines.length - Number(lines))).forEach(printEntry);
  if (!follow) return recentLines.length === 0 ? printToStderr('The log is empty.') : undefined;

  for (;;) {
    await sleep(POLL_INTERVAL_MS);
    if (getFileFingerprint(files[0]) === previous.fingerprint) continue;
    const current = readLogFile(files[0]);
    const isSameLog = ({ lines: [firstLine] }: typeof previous): boolean => firstLine === previous.lines[0];
    // After a rotation, the remaining lines of the followed log are in `files[1]`.
    const followed = isSameLog(current) ? current : readLogFile(files[1] ?? '');
    if (isSameLog(followed)) followed.lines.slice(previous.lines.length).forEach(printEntry);
    if (followed !== current) current.lines.forEach(printEntry);
    previous = current;
  }
}

function getFileFingerprint(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats ? `${stats.ino}:${stats.size}` : '';
}

/** Returns complete lines only, because the last line may be partially written. */
function readLogFile(file: string): { fingerprint: string; lines: string[] } {
  const fingerprint = getFileFingerprint(file);
  return { fingerprint, lines: fingerprint ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [] };
}

function formatLogEntry(line: string): string {
  try {
    const { time, level, msg, pid: _, ...fields } = JSON.parse(line);
    const details = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    return [time, level.toUpperCase().padEnd(5), msg, ...details].join(' ');
  } catch {
    return line;
  }
}
