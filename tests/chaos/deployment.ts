import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getHubStatus } from '../../infrastructure/control/client.ts';
import { findFreePort } from '../../infrastructure/processes/free-port.ts';
import {
  startTemporalServer,
  type TemporalServerProcess,
} from '../../infrastructure/temporal/server-process.ts';
import type { FakeServices } from './fake-services.ts';

export type KillTarget = 'hub' | 'engine' | 'worker';
export type Deployment = Awaited<ReturnType<typeof createDeployment>>;

export interface DeploymentOptions {
  directory: string;
  executable: string;
  temporalBinary: string;
  /** PostgreSQL URL. When omitted, the store is SQLite. */
  databaseUrl?: string;
  /** Whether the Temporal server and a second worker run as separate processes. */
  scaled?: boolean;
}

const START_TIMEOUT_MS = 120_000;
/** Delay after SIGKILL, so that the OS has closed the process's sockets. */
const POST_KILL_DELAY_MS = 30;

/** Runs and supervises the product's processes. `ensureRunning` restarts any that were killed. */
export async function createDeployment(
  { directory, executable, temporalBinary, databaseUrl, scaled }: DeploymentOptions,
  services: FakeServices,
) {
  const homeDirectory = join(directory, 'home');
  mkdirSync(join(homeDirectory, 'plugins'), { recursive: true });
  writeFileSync(join(homeDirectory, 'plugins', 'depot.mjs'), services.pluginSource);
  writeFileSync(join(homeDirectory, 'config.json'), JSON.stringify({ mcp: { wait_seconds: 5 } }));
  const serverOptions = {
    binary: temporalBinary,
    databaseFile: join(directory, 'temporal.db'),
    port: await findFreePort(),
    uiPort: undefined,
  };
  const env: Record<string, string> = {
    ...services.env,
    PATH: process.env.PATH ?? '',
    HOME: directory,
    CONDUCTOR_HOME: homeDirectory,
    CONDUCTOR_TEMPORAL_BIN: temporalBinary,
    ...(databaseUrl && { CONDUCTOR_DATABASE_URL: databaseUrl }),
    ...(scaled && {
      TEMPORAL_ADDRESS: `127.0.0.1:${serverOptions.port}`,
      CONDUCTOR_SECRET_KEY: randomBytes(32).toString('base64'),
    }),
  };
  const children: Partial<Record<'start' | 'worker', ChildProcess>> = {};
  let temporalServer: TemporalServerProcess | undefined;
  let stderrTail = '';
  /** The stderr tail of each process that exited without being killed. */
  const crashes: string[] = [];
  const readyChildren = new WeakSet<ChildProcess>();
  const killedPids = new Set<number | undefined>();
  const isAlive = (child?: ChildProcess) =>
    child?.exitCode === null && child.signalCode === null && !killedPids.has(child.pid);

  function ensureProcess(command: 'start' | 'worker') {
    if (isAlive(children[command])) return children[command]!;
    const child = spawn(process.execPath, [executable, command], { env, stdio: ['ignore', 'pipe', 'pipe'] });
    child.stdout.on('data', (chunk) => String(chunk).includes('ready') && readyChildren.add(child));
    child.stderr.on('data', (chunk) => (stderrTail = (stderrTail + chunk).slice(-2000)));
    child.on(
      'close',
      () => readyChildren.has(child) && !killedPids.has(child.pid) && crashes.push(stderrTail),
    );
    return (children[command] = child);
  }

  async function killProcess(pid: number) {
    killedPids.add(pid);
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      crashes.push(`Process ${pid} exited before SIGKILL was sent.`);
    }
    await sleep(POST_KILL_DELAY_MS);
  }

  /**
   * Restarts killed processes and returns the hub's status. The MCP server also starts a hub when none runs,
   * so the hub is identified through the control API.
   */
  async function ensureRunning() {
    if (scaled) temporalServer ??= await startTemporalServer(serverOptions);
    for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
      const hub = await getHubStatus(homeDirectory);
      if (!hub) ensureProcess('start');
      else if (!killedPids.has(hub.engine.pid) && (!scaled || readyChildren.has(ensureProcess('worker'))))
        return hub;
    }
    throw new Error(`The deployment was not ready within ${START_TIMEOUT_MS} ms:\n${stderrTail}`);
  }

  return {
    env,
    crashes,
    ensureRunning,
    /** Resolves the pid of `target` in advance and returns a function that kills it immediately. */
    async prepareKill(target: KillTarget) {
      const hub = await ensureRunning();
      if (target === 'hub') return () => killProcess(hub.pid);
      if (target === 'worker') return () => killProcess(children.worker!.pid!);
      if (!temporalServer) return () => killProcess(hub.engine.pid!);
      return () => temporalServer!.kill().then(() => void (temporalServer = undefined));
    },
    /**
     * Spawns a hub and kills it after `delayMs`. Returns false if it had already exited or reported ready.
     */
    async killWhileStarting(delayMs: number) {
      const child = ensureProcess('start');
      await sleep(delayMs);
      if (!isAlive(child) || readyChildren.has(child)) return false;
      await killProcess(child.pid!);
      return true;
    },
    async stop() {
      // A hub that the MCP server is starting has no discoverable pid until it is ready.
      const hub = await ensureRunning().catch(() => undefined);
      const running = Object.values(children).filter(isAlive);
      await Promise.all(
        [...new Set([hub?.pid, ...running.map(({ pid }) => pid)])].flatMap((pid) =>
          pid ? killProcess(pid) : [],
        ),
      );
      await temporalServer?.kill();
    },
  };
}
