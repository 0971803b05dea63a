import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from '@prometheus-io/client';
import type { ChannelHealth } from '../../domain/channels/channel.ts';
import { countPendingApprovals } from '../../store/approvals.ts';
import type { Db } from '../../store/database.ts';
import { listFinishedTurns } from '../../store/run-reports.ts';
import { sumTokensByModel } from '../../store/usage.ts';

const DURATION_BUCKETS_SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300];
const TOKEN_TYPES = ['input', 'cacheRead', 'cacheWrite', 'output'] as const;
/**
 * A row is committed shortly after its timestamp, so rows newer than this are deferred to the next scrape.
 */
const COMMIT_LAG_MS = 2000;

/** Creates a registry with this process's memory, CPU and event loop metrics. */
export function createProcessMetrics(): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  return registry;
}

/**
 * Registers the hub's metrics and returns their refresh function. They are read from the store, so they cover
 * all workers.
 */
export function addHubMetrics(
  registry: Registry,
  db: Db,
  getChannelHealth: () => Readonly<Record<string, ChannelHealth>>,
): () => Promise<void> {
  const buildMetricOptions = (
    name: string,
    help: string,
    ...labelNames: string[]
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } => ({
    name: `conductor_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const turnCounter = new Counter(buildMetricOptions('turns_total', 'Finished turns.', 'kind', 'status'));
  const durationHistogram = new Histogram({
    ...buildMetricOptions('turn_duration_seconds', 'Length of turns that waited for no approval.', 'kind'),
    buckets: DURATION_BUCKETS_SECONDS,
  });
  const tokenCounter = new Counter(
    buildMetricOptions('tokens_total', 'Model tokens.', 'provider', 'model', 'type'),
  );
  const pendingApprovalsGauge = new Gauge(
    buildMetricOptions('approvals_waiting', 'Calls that wait for a decision.'),
  );
  const channelUpGauge = new Gauge(
    buildMetricOptions('channel_up', 'Whether a chat platform is being heard.', 'channel'),
  );
  let countedUntil = Date.now();

  async function countTurns(): Promise<void> {
    const [windowStart, windowEnd] = [countedUntil, Math.max(countedUntil, Date.now() - COMMIT_LAG_MS)];
    countedUntil = windowEnd;
    for (const { kind, status, durationMs, requiredApproval } of await listFinishedTurns(
      db,
      windowStart,
      windowEnd,
    )) {
      turnCounter.inc({ kind, status });
      if (!requiredApproval) durationHistogram.observe({ kind }, durationMs / 1000);
    }
  }

  return async () => {
    await countTurns();
    pendingApprovalsGauge.set(await countPendingApprovals(db));
    const totals = await sumTokensByModel(db);
    tokenCounter.reset();
    for (const { provider, model, ...sums } of totals)
      for (const type of TOKEN_TYPES) tokenCounter.inc({ provider, model, type }, sums[type]);
    channelUpGauge.reset();
    for (const [channel, { state }] of Object.entries(getChannelHealth()))
      channelUpGauge.set({ channel }, Number(state === 'listening'));
  };
}
