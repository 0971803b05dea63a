import { createLogger } from '../infrastructure/logger.ts';
import { acquireHubLock } from '../infrastructure/processes/hub-lock.ts';
import { installUncaughtErrorHandlers } from '../infrastructure/processes/uncaught-errors.ts';
import { getEmbeddedAddress, loadExternalAddress } from '../infrastructure/temporal/address.ts';
import { ensureTemporalBinary } from '../infrastructure/temporal/binary.ts';
import { EmbeddedTemporalServer } from '../infrastructure/temporal/embedded-server.ts';
import type { ProcessLifecycle } from '../interfaces/cli/host.ts';
import type { AppContext } from '../services/app-context.ts';
import { adoptWorkflowFormat } from '../services/recovery/workflow-format.ts';

/** Runs the Temporal server (unless external), a worker and the chat listeners until shutdown. */
export async function runHub(context: AppContext, lifecycle: ProcessLifecycle): Promise<void> {
  const { config } = context;
  using _hubLock = acquireHubLock(config.homeDirectory);
  const log = createLogger(config, context.secrets);
  installUncaughtErrorHandlers(config.homeDirectory, log);
  await adoptWorkflowFormat(context.db);

  const address = await loadExternalAddress(config.env);
  if (address) return await (await import('./serve-hub.ts')).serveHub(context, lifecycle, log, { address });

  const binaryPath = await ensureTemporalBinary(config.env, lifecycle.onProgress);
  await using embedded = await EmbeddedTemporalServer.launch(
    config.homeDirectory,
    binaryPath,
    config.getSettings().temporal.ui,
    log,
  );
  // Imports the worker modules while the server process starts.
  const [{ serveHub }] = await Promise.all([import('./serve-hub.ts'), embedded.getPid()]);
  await serveHub(context, lifecycle, log, { address: getEmbeddedAddress(embedded.port), embedded });
}
