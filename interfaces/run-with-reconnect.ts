import { setTimeout as sleep } from 'node:timers/promises';
import type { ListenerOptions } from '../domain/channels/channel.ts';
import { toConductorError } from '../domain/errors.ts';

const INITIAL_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 30_000;

/**
 * Restarts `runConnection` whenever it ends, until `options.signal` aborts, and reports the listener's
 * health. `runConnection` calls `onHeartbeat` on each successful contact with the platform.
 */
export async function runWithReconnect(
  options: ListenerOptions,
  runConnection: (onHeartbeat: () => void) => Promise<void>,
): Promise<void> {
  const { signal } = options;
  let failureCount = 0;
  let lastContact: number | undefined;
  options.onHealthChange({ state: 'connecting' });
  while (!signal.aborted) {
    let delayMs = INITIAL_BACKOFF_MS;
    try {
      await runConnection(() => {
        failureCount = 0;
        lastContact = Date.now();
        options.onHealthChange({ state: 'listening', lastContact });
      });
    } catch (cause) {
      if (signal.aborted) return;
      const error = toConductorError(cause);
      options.onHealthChange({ state: 'failing', lastContact, problem: error.messageWithHint });
      delayMs = error.retryAfterMs ?? Math.min(INITIAL_BACKOFF_MS * 2 ** failureCount++, MAX_BACKOFF_MS);
    }
    await sleep(delayMs, undefined, { signal }).catch(() => {});
  }
}
