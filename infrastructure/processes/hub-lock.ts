import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { ConductorError } from '../../domain/errors.ts';

export const HUB_ALREADY_RUNNING_MESSAGE = 'A hub is already running in this home.';

/**
 * Acquires the exclusive hub lock of `homeDirectory` until the result is disposed.
 * The lock is an SQLite file lock, which every operating system releases when the process terminates.
 */
export function acquireHubLock(homeDirectory: string): Disposable {
  const database = new DatabaseSync(join(homeDirectory, 'hub.lock'));
  try {
    database.exec('pragma busy_timeout = 300; pragma journal_mode = memory; begin exclusive');
  } catch (cause) {
    database.close();
    throw new ConductorError('configuration', HUB_ALREADY_RUNNING_MESSAGE, {
      hint: 'Run `conductor stop` first.',
      cause,
    });
  }
  return database;
}
