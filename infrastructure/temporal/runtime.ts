import { fileURLToPath } from 'node:url';
import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import type { Logger } from '../../domain/ports.ts';

export const WORKFLOW_BUNDLE_PATH = fileURLToPath(new URL('../../workflows/bundle.js', import.meta.url));

/**
 * Forwards Temporal warnings to `log`, if given, and disables Temporal's process signal handlers. Call once.
 *
 * Native core errors report an unresponsive server, and a fatal one also fails the worker. Forwarding them
 * wakes the process ten times per second, so it is enabled only with `onCluster`; the embedded server's exits
 * are logged by the code that restarts it.
 */
export function installTemporalRuntime(log?: Logger, { onCluster = false } = {}): void {
  const logger = new DefaultLogger('WARN', ({ message, meta }) => {
    // Failed attempts are already logged, with their cause, by the activity.
    if (message === 'Activity failed') return;
    // Expected for the hub task queue, which has only activities.
    if (message.startsWith('No workflows registered')) return;
    log?.warn({ workflowId: meta?.workflowId, error: meta?.error && String(meta.error) }, message);
  });
  const logging = onCluster
    ? { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} }
    : { filter: 'off' };
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging } });
}
