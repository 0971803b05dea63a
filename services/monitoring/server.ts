import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ChannelHealth } from '../../domain/channels/channel.ts';
import { ConductorError } from '../../domain/errors.ts';
import type { TemporalClient } from '../../infrastructure/temporal/client.ts';
import { getSchemaVersion } from '../../store/migrate.ts';
import type { AppContext } from '../app-context.ts';

const HEALTH_CHECK_TIMEOUT_MS = 3000;

export interface MonitoringContext extends AppContext {
  readonly temporal: TemporalClient;
}

type MonitoringResponse = [status: number, type: string, body: string];

/**
 * Serves /healthz and /metrics if `metrics.port` is set, and returns a function that stops the server. Both
 * are unauthenticated, so neither includes message or error text. Only the hub passes `getChannelHealth`.
 */
export async function serveMonitoring(
  { config, db, temporal }: MonitoringContext,
  getChannelHealth?: () => Readonly<Record<string, ChannelHealth>>,
): Promise<() => void> {
  const { port, host } = config.getSettings().metrics;
  if (port === undefined) return () => {};
  const { addHubMetrics, createProcessMetrics } = await import('./metrics.ts');
  const registry = createProcessMetrics();
  const refreshMetrics = getChannelHealth && addHubMetrics(registry, db, getChannelHealth);

  async function checkHealth(): Promise<MonitoringResponse> {
    const [isStoreHealthy, isTemporalHealthy] = await Promise.all([
      succeedsWithinTimeout(getSchemaVersion(db)),
      succeedsWithinTimeout(temporal.client.workflowService.getSystemInfo({})),
    ]);
    // A channel outage is reported but does not fail the check, because restarting this process would not fix
    // it.
    const channelStates = Object.fromEntries(
      Object.entries(getChannelHealth?.() ?? {}).map(([name, { state }]) => [name, state]),
    );
    const ok = isStoreHealthy && isTemporalHealthy;
    return [
      ok ? 200 : 503,
      'application/json',
      JSON.stringify({ ok, store: isStoreHealthy, engine: isTemporalHealthy, channels: channelStates }),
    ];
  }

  async function handleRequest(path: string | undefined): Promise<MonitoringResponse> {
    if (path === '/healthz' || path === '/health') return checkHealth();
    if (path !== '/metrics') return [404, 'text/plain', 'Try /healthz or /metrics.\n'];
    await refreshMetrics?.();
    return [200, registry.contentType, await registry.metrics()];
  }

  const server = createServer((request, response) => {
    void handleRequest(request.url?.split('?')[0])
      .catch((): MonitoringResponse => [503, 'text/plain', 'The store does not answer.\n'])
      .then(([status, contentType, body]) =>
        response.writeHead(status, { 'content-type': contentType }).end(body),
      );
  });
  await once(server.listen(port, host), 'listening').catch((cause: NodeJS.ErrnoException) => {
    throw new ConductorError(
      'configuration',
      `Metrics cannot be served at ${host}:${port} (${cause.code}).`,
      {
        hint: 'Change metrics.port, or give each process its own CONDUCTOR_METRICS_PORT.',
        cause,
      },
    );
  });
  return () => server.close().closeAllConnections();
}

function succeedsWithinTimeout(check: Promise<unknown>): Promise<boolean> {
  const succeeded = check.then(
    () => true,
    () => false,
  );
  return Promise.race([succeeded, sleep(HEALTH_CHECK_TIMEOUT_MS, false, { ref: false })]);
}
