import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConductorError } from '../../../domain/errors.ts';
import { getHomeDirectory } from '../../../infrastructure/config/environment.ts';
import { getHubEndpointPath } from '../../../infrastructure/control/client.ts';
import { ensureHub } from '../background-hub.ts';
import type { Cli } from '../cli.ts';

const POLL_INTERVAL_MS = 15;
const HUB_CHECK_INTERVAL_MS = 3000;

/** Returns a function that waits one poll interval and periodically restarts the hub if it has crashed. */
export function createPoller(cli: Cli): () => Promise<void> {
  let lastCheckTime = Date.now();
  return async () => {
    await sleep(POLL_INTERVAL_MS);
    if (Date.now() - lastCheckTime < HUB_CHECK_INTERVAL_MS) return;
    // A graceful shutdown removes the hub's record file, whereas a crash leaves it.
    if (!existsSync(getHubEndpointPath(getHomeDirectory(cli.env)))) {
      throw new ConductorError('connection-failed', 'The hub was stopped.', {
        hint: 'The work is kept, and goes on after `conductor start`.',
      });
    }
    await ensureHub(cli);
    lastCheckTime = Date.now();
  };
}
