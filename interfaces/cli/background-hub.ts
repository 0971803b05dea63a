import { fork } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConductorError } from '../../domain/errors.ts';
import type { Config } from '../../domain/ports.ts';
import { getHomeDirectory, hashConfigVariables } from '../../infrastructure/config/environment.ts';
import { getHubStatus, type HubStatus, requestControlApi } from '../../infrastructure/control/client.ts';
import { HUB_ALREADY_RUNNING_MESSAGE } from '../../infrastructure/processes/hub-lock.ts';
import { getEmbeddedAddress, loadExternalAddress } from '../../infrastructure/temporal/address.ts';
import type { TemporalClient } from '../../infrastructure/temporal/client.ts';
import type { AppContext } from '../../services/app-context.ts';
import type { CliHost } from './host.ts';
import { printToStderr } from './output.ts';

const HUB_LOCK_TIMEOUT_MS = 120_000;

/** The part of `Cli` that is needed to start a hub and connect to it. */
interface HubLauncher {
  readonly env: Config['env'];
  readonly host: Pick<CliHost, 'executable'>;
  getContext(): Promise<AppContext>;
}

/** IPC message from a forked hub to its parent process. */
export type HubStartupMessage =
  { readonly progress: string } | { readonly failure: string } | { readonly ready: true };

export async function ensureHub(cli: HubLauncher): Promise<HubStatus> {
  const { homeDirectory } = (await cli.getContext()).config;
  let status = await getHubStatus(homeDirectory);
  if (!status) printToStderr('Starting the hub in the background; `conductor stop` stops it.');
  // Another process that is starting or stopping may hold the hub lock, so retry until a hub is ready.
  for (
    const deadline = Date.now() + HUB_LOCK_TIMEOUT_MS;
    !status;
    status = await getHubStatus(homeDirectory)
  ) {
    const errorMessage = await spawnHub(cli, homeDirectory);
    if (!errorMessage) continue;
    if (!errorMessage.startsWith(HUB_ALREADY_RUNNING_MESSAGE) || Date.now() > deadline)
      throw new ConductorError('configuration', errorMessage);
    await sleep(500);
  }
  return status;
}

export async function connectToHub(cli: HubLauncher, { engine }: HubStatus): Promise<TemporalClient> {
  const { connectTemporal } = await import('../../infrastructure/temporal/client.ts');
  const address = engine.port ? getEmbeddedAddress(engine.port) : await loadExternalAddress(cli.env);
  return connectTemporal(address ?? { namespace: 'default', connection: { address: engine.address } });
}

/** Warns about variables in `env` that differ in the running hub, which keeps its startup environment. */
export async function warnAboutIgnoredVariables({ env }: HubLauncher): Promise<void> {
  const hubDigests = await requestControlApi<Record<string, string>>(getHomeDirectory(env), '/variables');
  const ignoredVariables = Object.entries(hashConfigVariables(env)).filter(
    ([name, digest]) => hubDigests && hubDigests[name] !== digest,
  );
  if (ignoredVariables.length === 0) return;
  printToStderr(
    `The running hub does not have this shell's ${ignoredVariables.map(([name]) => name).join(', ')}. Run \`conductor stop\` first for that to apply.`,
  );
}

/** Resolves with `undefined` when the hub is ready, or with an error message if startup fails. */
function spawnHub(cli: HubLauncher, homeDirectory: string): Promise<string | undefined> {
  const stderrLogFile = join(homeDirectory, 'logs', 'stderr.log');
  mkdirSync(join(homeDirectory, 'logs'), { recursive: true });
  const stderr = openSync(stderrLogFile, 'a', 0o600);
  const env = { ...cli.env, CONDUCTOR_HOME: homeDirectory };
  const hubProcess = fork(cli.host.executable, ['start'], {
    env,
    cwd: homeDirectory,
    detached: true,
    stdio: ['ignore', 'ignore', stderr, 'ipc'],
  });
  closeSync(stderr);
  return new Promise<string | undefined>((resolve) => {
    hubProcess.on('message', (message: HubStartupMessage) => {
      if ('progress' in message) printToStderr(message.progress);
      else resolve('failure' in message ? message.failure : undefined);
    });
    hubProcess.on('close', () => resolve(`The hub exited as it started. ${stderrLogFile} has the cause.`));
  }).finally(() => {
    if (hubProcess.connected) hubProcess.disconnect();
    hubProcess.unref();
  });
}
