import { setTimeout as sleep } from 'node:timers/promises';
import { ConductorError } from '../../../domain/errors.ts';
import { getHomeDirectory } from '../../../infrastructure/config/environment.ts';
import { getHubStatus, requestControlApi } from '../../../infrastructure/control/client.ts';
import { acquireHubLock } from '../../../infrastructure/processes/hub-lock.ts';
import type { Cli } from '../cli.ts';
import { printToStdout } from '../output.ts';

const SHUTDOWN_TIMEOUT_MS = 90_000;

export async function runStopCommand(cli: Cli): Promise<void> {
  printToStdout(
    (await stopHub(getHomeDirectory(cli.env))) ? 'The hub has stopped.' : 'The hub is not running.',
  );
}

/**
 * Returns true if a hub was running. Reads no settings, so an invalid config.json cannot prevent the stop.
 */
export async function stopHub(homeDirectory: string): Promise<boolean> {
  const status = await getHubStatus(homeDirectory);
  if (!status) return false;
  await requestControlApi(homeDirectory, '/stop');
  for (const deadline = Date.now() + SHUTDOWN_TIMEOUT_MS; Date.now() < deadline; await sleep(20)) {
    try {
      acquireHubLock(homeDirectory)[Symbol.dispose]();
      return true;
    } catch {
      // Still locked: releasing the lock is the last step of the hub's shutdown.
    }
  }
  throw new ConductorError('failed', `The hub (process ${status.pid}) has not stopped after 90 seconds.`, {
    hint: 'It is safe to kill it.',
  });
}
