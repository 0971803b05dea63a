import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { pino } from 'pino';
import type { Config, Logger, SecretStore } from '../domain/ports.ts';
import { getLogFilePaths } from './files/home-files.ts';

const MAX_LOG_FILE_BYTES = 5_000_000;

/**
 * Creates a logger that writes JSON lines with known secrets redacted. Log ids and errors, never message
 * text.
 */
export function createLogger(
  { homeDirectory, env }: Pick<Config, 'homeDirectory' | 'env'>,
  secrets: SecretStore,
): Logger {
  const files = getLogFilePaths(homeDirectory);
  function writeLine(line: string): void {
    const redacted = secrets.redact(line);
    if (env.CONDUCTOR_LOG_STDERR) process.stderr.write(redacted);
    try {
      appendLogLine(files, redacted);
    } catch {
      // A logging failure, such as a full disk, must not crash the process.
    }
  }
  return pino(
    {
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write: writeLine },
  );
}

/** Reopens the file for each line, so that rotation works across processes that share a home directory. */
function appendLogLine(files: ReturnType<typeof getLogFilePaths>, line: string): void {
  const [activeFile] = files;
  const size = statSync(activeFile, { throwIfNoEntry: false })?.size;
  if (size === undefined) mkdirSync(dirname(activeFile), { recursive: true });
  else if (size >= MAX_LOG_FILE_BYTES) {
    files.reduceRight((older, newer) => {
      if (statSync(newer, { throwIfNoEntry: false })) renameSync(newer, older);
      return newer;
    });
  }
  appendFileSync(activeFile, line, { mode: 0o600 });
}
