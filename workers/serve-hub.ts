import type { ActivityContext } from '../activities/activity-context.ts';
import { toConductorError } from '../domain/errors.ts';
import type { Logger } from '../domain/ports.ts';
import { hashConfigVariables } from '../infrastructure/config/environment.ts';
import type { HubStatus } from '../infrastructure/control/client.ts';
import { type OwnerUi, serveOwnerUi } from '../infrastructure/control/owner-ui.ts';
import { type ControlRoutes, serveControlApi } from '../infrastructure/control/server.ts';
import { dispatchSignal, SIGNAL_ROUTE } from '../infrastructure/control/signal-proxy.ts';
import type { TemporalAddress } from '../infrastructure/temporal/address.ts';
import { connectTemporal, setNamespaceRetention } from '../infrastructure/temporal/client.ts';
import type { EmbeddedTemporalServer } from '../infrastructure/temporal/embedded-server.ts';
import { createInboundHandler } from '../interfaces/chat/inbound-handler.ts';
import { ChatPlatforms } from '../interfaces/chat-platforms.ts';
import type { ProcessLifecycle } from '../interfaces/cli/host.ts';
import type { AppContext } from '../services/app-context.ts';
import { transcribeAudio } from '../services/models/configured-models.ts';
import { serveMonitoring } from '../services/monitoring/server.ts';
import { failOrphanedActivities } from '../services/recovery/orphaned-activities.ts';
import { recoverWorkflows } from '../services/recovery/recover-workflows.ts';
import { resolvePayloadIds } from '../services/traces/resolve-payload-ids.ts';
import { createActivityContext } from './contexts.ts';
import { startWorker } from './worker.ts';

const RECOVERY_INTERVAL_MS = 60_000;

export interface TemporalServerInfo {
  readonly address: TemporalAddress;
  readonly embedded?: EmbeddedTemporalServer;
}

/** Runs the hub against a reachable Temporal server until shutdown. */
export async function serveHub(
  appContext: AppContext,
  lifecycle: ProcessLifecycle,
  log: Logger,
  server: TemporalServerInfo,
): Promise<void> {
  const { address, embedded } = server;
  await using resources = new AsyncDisposableStack();
  const temporal = resources.use(await connectTemporal(address));
  const platforms = new ChatPlatforms(appContext);
  const context = createActivityContext(appContext, {
    log,
    temporal,
    platforms,
    role: embedded ? 'alone' : 'hub',
  });
  if (embedded) {
    await setNamespaceRetention(temporal);
    await failOrphanedActivities(context.db, temporal);
  }
  resources.defer(await serveMonitoring(context, () => platforms.health));

  const stopController = new AbortController();
  const signal = AbortSignal.any([lifecycle.signal, stopController.signal]);
  const worker = await startWorker(context, address, signal);
  resources.use(startRecovery(context, embedded));

  const handleInboundMessage = createInboundHandler(context, temporal, (audio, abortSignal) =>
    transcribeAudio(context, audio, abortSignal),
  );
  const syncListeners = (): Promise<void> => platforms.syncListeners(handleInboundMessage, signal);
  void syncListeners();

  let ownerUi: OwnerUi | undefined;
  resources.defer(() => ownerUi?.close());
  const startedAt = Date.now();
  const controlRoutes: ControlRoutes = {
    '/status': async (): Promise<HubStatus> => ({
      pid: process.pid,
      startedAt,
      engine: {
        address: address.connection.address ?? '',
        port: embedded?.port,
        pid: await embedded?.getPid(),
        ui: embedded?.uiUrl,
      },
      channels: platforms.health,
    }),
    '/ui/on': async (page) => {
      await embedded?.setUiEnabled(true);
      ownerUi ??= await serveOwnerUi(
        () => embedded?.uiUrl,
        async (value) => resolvePayloadIds(context.db, await context.getCatalog(), value),
      );
      return ownerUi.createLoginUrl(page);
    },
    '/ui/off': () => embedded?.setUiEnabled(false),
    [SIGNAL_ROUTE]: (request) => dispatchSignal(temporal, request),
    '/channels': syncListeners,
    '/variables': () => hashConfigVariables(context.config.env),
    '/stop': () => stopController.abort(),
  };
  resources.defer(await serveControlApi(context.config.homeDirectory, controlRoutes));
  resources.defer(() => {
    stopController.abort();
    return syncListeners();
  });

  log.info({}, 'The hub is ready');
  await lifecycle.onReady();
  await worker.stopped;
  await resources.disposeAsync();
  log.info({}, 'The hub has stopped');
}

/** Runs recovery now, at every interval and after each restart of `embedded`, one pass at a time. */
function startRecovery(context: ActivityContext, embedded: EmbeddedTemporalServer | undefined): Disposable {
  const { temporal, log } = context;
  let activeRecovery: Promise<void> | undefined;
  function triggerRecovery(): void {
    activeRecovery ??= recoverWorkflows(context, temporal)
      .catch((error: unknown) =>
        log.warn({ error: toConductorError(error).message }, 'Workflow recovery failed and will be retried'),
      )
      .finally(() => {
        activeRecovery = undefined;
      });
  }
  triggerRecovery();
  embedded?.on(
    'restarted',
    () => void setNamespaceRetention(temporal).then(triggerRecovery, triggerRecovery),
  );
  return setInterval(triggerRecovery, RECOVERY_INTERVAL_MS);
}
