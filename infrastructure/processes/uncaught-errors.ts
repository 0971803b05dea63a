import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { toConductorError } from '../../domain/errors.ts';
import type { Logger } from '../../domain/ports.ts';

/** Keeps the process alive after an unhandled rejection, or an uncaught exception from a user plugin. */
export function installUncaughtErrorHandlers(homeDirectory: string, log: Logger): void {
  const pluginDirectoryUrl = pathToFileURL(join(realpathSync(homeDirectory), 'plugins')).href;
  process.on('unhandledRejection', (error) =>
    log.error({ error: toConductorError(error).message }, 'Unhandled promise rejection'),
  );
  process.on('uncaughtException', (error) => {
    log.error({ error: error?.stack ?? String(error) }, 'Uncaught exception');
    // Any other exception may have corrupted process state, and a restart loses no work.
    if (!error?.stack?.includes(pluginDirectoryUrl)) process.exit(1);
  });
}
