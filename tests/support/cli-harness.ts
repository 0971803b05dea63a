import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFailed, onTestFinished, vi } from 'vitest';
import { getHubStatus } from '../../infrastructure/control/client.ts';
import { getEmbeddedAddress } from '../../infrastructure/temporal/address.ts';
import { Cli } from '../../interfaces/cli/cli.ts';
import type { CliHost } from '../../interfaces/cli/host.ts';
import { openAppContext } from '../../services/app-context.ts';
import { createToolExecutionContext } from '../../workers/contexts.ts';
import { runCommand, startProcess } from './processes.ts';
import { createTempEnv, type TempContextOptions } from './temp-context.ts';

/** Runs the built CLI in a temporary home directory. Any hub still running there is killed after the test. */
export async function createCliHarness(
  options: TempContextOptions & { plugins?: Record<string, string> } = {},
) {
  const env: Record<string, string> = await createTempEnv(options);
  const homeDirectory = env.CONDUCTOR_HOME!;
  mkdirSync(join(homeDirectory, 'plugins'));
  for (const [file, source] of Object.entries(options.plugins ?? {}))
    writeFileSync(join(homeDirectory, 'plugins', file), source);

  let hub: Awaited<ReturnType<typeof startProcess>> | undefined;
  let finalLog = '';
  const readLog = () =>
    readFileSync(join(homeDirectory, 'logs', 'conductor.log'), { encoding: 'utf8', flag: 'a+' });
  mkdirSync(join(homeDirectory, 'logs'));
  onTestFailed(() => console.error(`${hub?.getOutput() ?? ''}\n${finalLog.slice(-4000)}`));
  onTestFinished(async () => {
    await hub?.kill();
    const backgroundHub = await getHubStatus(homeDirectory);
    if (backgroundHub) process.kill(backgroundHub.pid, 'SIGKILL');
    finalLog = readLog();
  });

  const runInHome = (...args: string[]) => runCommand(env, args);
  return {
    env,
    homeDirectory,
    runCommand: runInHome,
    readLog,
    /** Runs a command with `--json`, and returns the parsed output. */
    runJsonCommand: async (...args: string[]) => JSON.parse((await runInHome(...args, '--json')).stdout),
    getHubStatus: async () => (await getHubStatus(homeDirectory))!,
    async startHub() {
      hub = await startProcess(env);
      return hub;
    },
    /** Kills the hub with SIGKILL, which also terminates its Temporal server. */
    killHub: () => hub!.kill(),
    /** Opens the home directory's store, secrets and config in this process. */
    async openContext() {
      const context = await openAppContext(env);
      onTestFinished(() => context.db.destroy());
      return context;
    },
    /** Connects to the running hub's Temporal server. */
    async connectTemporal() {
      const { connectTemporal } = await import('../../infrastructure/temporal/client.ts');
      const temporal = await connectTemporal(
        getEmbeddedAddress((await getHubStatus(homeDirectory))!.engine.port!),
      );
      onTestFinished(() => temporal[Symbol.asyncDispose]());
      return temporal;
    },
  };
}

/**
 * Runs commands that need no hub in this process. `drainOutput` returns what they printed since its last
 * call.
 */
export function createInProcessCli(env: Record<string, string>) {
  const host: Partial<CliHost> = {
    loadCatalog: (context) => createToolExecutionContext(context).getCatalog(),
  };
  const cli = new Cli(host as CliHost, env);
  const chunks: unknown[] = [];
  const spies = [process.stdout, process.stderr].map((stream) =>
    vi.spyOn(stream, 'write').mockImplementation((text) => chunks.push(text) > 0),
  );
  onTestFinished(async () => {
    for (const spy of spies) spy.mockRestore();
    await cli.close();
  });
  return { cli, drainOutput: () => chunks.splice(0).join('') };
}
