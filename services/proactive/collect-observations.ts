import { toConductorError } from '../../domain/errors.ts';
import type { Person } from '../../domain/person.ts';
import type { SourcedObservation } from '../../domain/proactive.ts';
import type { Observation, PluginLoadError } from '../../domain/tools/plugin.ts';
import { listCycleNotificationCalls } from '../../store/cycles.ts';
import type { Db } from '../../store/database.ts';
import { countTurnsByKind } from '../../store/run-reports.ts';
import { listUnknownOutcomeCalls } from '../../store/tool-calls.ts';
import type { ToolExecutionContext } from '../tool-calls/execute-tool-call.ts';
import { createPluginContext } from '../tool-calls/plugin-context.ts';

const SOURCE_TIMEOUT_MS = 30_000;
const MAX_RECENT_NOTIFICATIONS = 10;
const DAY_MS = 24 * 60 * 60_000;

export interface ObservationResult {
  readonly observations: readonly SourcedObservation[];
  readonly errors: readonly PluginLoadError[];
}

/** Calls `observe` on all enabled plugins concurrently. A failure or timeout affects only that plugin. */
export async function collectObservations(
  context: ToolExecutionContext,
  owner: Person,
  cancellationSignal: AbortSignal,
): Promise<ObservationResult> {
  const signal = AbortSignal.any([cancellationSignal, AbortSignal.timeout(SOURCE_TIMEOUT_MS)]);
  const timeoutPromise = new Promise<never>((_, reject) =>
    signal.addEventListener('abort', () => reject(new Error('It took too long.')), { once: true }),
  );
  timeoutPromise.catch(() => {});
  const errors: PluginLoadError[] = [];
  const pluginObservations = await Promise.all(
    (await context.getCatalog()).enabled.map(async (plugin) => {
      try {
        const observations = await Promise.race([
          plugin.observe?.(createPluginContext(context, plugin, owner, signal)) ?? [],
          timeoutPromise,
        ]);
        return observations.map((observation) => ({
          ...observation,
          text: context.secrets.redact(observation.text),
          source: plugin.name,
        }));
      } catch (error) {
        errors.push({ plugin: plugin.name, reason: context.secrets.redact(toConductorError(error).message) });
        return [];
      }
    }),
  );
  return {
    observations: [...pluginObservations.flat(), ...(await observeRecentActivity(context.db, owner))],
    errors,
  };
}

/**
 * The run count has a constant key, so it does not recur as new. Each call with status `unknown` has its own
 * key.
 */
async function observeRecentActivity(db: Db, owner: Person): Promise<SourcedObservation[]> {
  const since = Date.now() - DAY_MS;
  const turnCounts = (await countTurnsByKind(db, owner.id, since)).filter(({ kind }) => kind !== 'cycle');
  const unknownCalls = await listUnknownOutcomeCalls(db, owner.id, since);
  return [
    {
      key: 'runs',
      text: `Runs in the last day: ${turnCounts.map(({ kind, count }) => `${count} ${kind}`).join(', ') || 'none'}`,
    },
    ...unknownCalls.map(({ id, tool }) => ({
      key: id,
      text: `The outcome of a call to ${tool} is unknown (${id}).`,
    })),
  ].map((observation) => ({ ...observation, source: 'activity', untrusted: false }));
}

/** Lists the notifications and the waiting or denied approval requests of the last week's cycles. */
export async function listRecentNotifications(db: Db): Promise<Observation[]> {
  const calls = await listCycleNotificationCalls(db, Date.now() - 7 * DAY_MS, MAX_RECENT_NOTIFICATIONS);
  return calls.map(({ id, tool, input, approval, hasUntrustedInput, status }) => ({
    key: id,
    text: approval
      ? `${status}: ${tool} ${JSON.stringify(approval.fields)}`
      : `said: ${JSON.stringify(input)}`,
    untrusted: hasUntrustedInput,
  }));
}
