import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import { ensureHub, type HubStartupMessage } from '../background-hub.ts';
import type { Cli } from '../cli.ts';
import { printToStderr, printToStdout } from '../output.ts';

interface StartOptions {
  readonly detach?: boolean;
  readonly chat?: boolean;
}

export async function runStartCommand(cli: Cli, options: StartOptions): Promise<void> {
  if (options.chat && cli.isInteractive) return (await import('./onboarding.ts')).runOnboarding(cli);
  if (options.detach) return printReadyMessage(cli, (await ensureHub(cli)).pid);
  try {
    await cli.host.runHub(await cli.getContext(), {
      signal: createShutdownSignal(),
      onProgress(line) {
        if (!sendToParent({ progress: line })) printToStderr(line);
      },
      async onReady() {
        if (!sendToParent({ ready: true })) await printReadyMessage(cli, process.pid);
      },
    });
  } catch (error) {
    if (
      !(sendToParent({ failure: toConductorError(error).messageWithHint }) && error instanceof ConductorError)
    )
      throw error;
  }
}

/** Aborts on the first SIGINT or SIGTERM. Repeating the signal terminates the process immediately. */
export function createShutdownSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'] as const) process.once(name, () => controller.abort());
  return controller.signal;
}

/** Sends `message` over IPC. Returns false if no parent process is connected. */
function sendToParent(message: HubStartupMessage): boolean {
  if (!process.send || !process.connected) return false;
  process.send(message, () => {});
  return true;
}

async function printReadyMessage(cli: Cli, pid: number): Promise<void> {
  const context = await cli.getContext();
  printToStdout(`Conductor is ready (process ${pid}, home ${context.config.homeDirectory}).`);
  const model = await cli.host.getModelSummary(context);
  if (!model)
    printToStdout(
      'No model is set up. Run `conductor ai setup`, or `conductor demo` for a tour that needs none.',
    );
  else if (model.problem) printToStdout(model.problem);
}

export async function runWorkerCommand(cli: Cli): Promise<void> {
  await cli.host.runWorker(await cli.getContext(), {
    signal: createShutdownSignal(),
    onProgress: printToStderr,
    onReady: async () => printToStdout(`The worker is ready (process ${process.pid}).`),
  });
}
