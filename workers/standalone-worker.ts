import { ConductorError } from '../domain/errors.ts';
import { createLogger } from '../infrastructure/logger.ts';
import { installUncaughtErrorHandlers } from '../infrastructure/processes/uncaught-errors.ts';
import { loadExternalAddress } from '../infrastructure/temporal/address.ts';
import { connectTemporal } from '../infrastructure/temporal/client.ts';
import { ChatPlatforms } from '../interfaces/chat-platforms.ts';
import type { ProcessLifecycle } from '../interfaces/cli/host.ts';
import type { AppContext } from '../services/app-context.ts';
import { serveMonitoring } from '../services/monitoring/server.ts';
import { assertWorkflowFormat } from '../services/recovery/workflow-format.ts';
import { loadStoredSecrets } from '../services/secrets.ts';
import { createActivityContext } from './contexts.ts';
import { startWorker } from './worker.ts';

/** Runs an additional Temporal worker, without chat listeners, until `lifecycle.signal` aborts. */
export async function runStandaloneWorker(context: AppContext, lifecycle: ProcessLifecycle): Promise<void> {
  const { env } = context.config;
  const address = await loadExternalAddress(env);
  const missingVariables = [
    ...(address ? [] : ['TEMPORAL_ADDRESS']),
    ...['CONDUCTOR_DATABASE_URL', 'CONDUCTOR_SECRET_KEY'].filter((name) => !env[name]?.trim()),
  ];
  if (!address || missingVariables.length > 0) {
    throw new ConductorError(
      'configuration',
      "A worker shares the hub's Temporal, PostgreSQL and key for secrets.",
      {
        hint: `Set ${missingVariables.join(', ')} as on the hub. On one machine, \`conductor start\` is enough.`,
      },
    );
  }
  // Verifies the secret key first: with a wrong key, this worker would fail every call that it receives.
  await loadStoredSecrets(context.db, context.config);

  await assertWorkflowFormat(context.db);
  const log = createLogger(context.config, context.secrets);
  installUncaughtErrorHandlers(context.config.homeDirectory, log);

  await using resources = new AsyncDisposableStack();
  const temporal = resources.use(await connectTemporal(address));
  const platforms = new ChatPlatforms(context);
  const activityContext = createActivityContext(context, { log, temporal, platforms, role: 'worker' });
  resources.defer(await serveMonitoring(activityContext));
  const worker = await startWorker(activityContext, address, lifecycle.signal);

  log.info({}, 'A worker is ready');
  await lifecycle.onReady();
  await worker.stopped;
  await resources.disposeAsync();
  log.info({}, 'A worker has stopped');
}
