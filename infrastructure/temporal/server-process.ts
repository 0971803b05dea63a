import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createConnection } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConductorError } from '../../domain/errors.ts';
import { PARENT_DEATH_WATCHDOG } from '../processes/process-watchdog.ts';
import { TEMPORAL_DYNAMIC_CONFIG, TEMPORAL_SQLITE_PRAGMAS } from './server-settings.ts';

/** Relative, so that the browser sends codec requests to the origin that served the page. */
export const CODEC_PATH = '/codec';

export interface TemporalServerOptions {
  readonly binary: string;
  readonly databaseFile: string;
  readonly port: number;
  readonly uiPort: number | undefined;
}

export interface TemporalServerProcess {
  readonly pid: number;
  /** Resolves with the tail of stderr when the process exits. */
  readonly exited: Promise<string>;
  kill(): Promise<void>;
}

/** Starts the Temporal server and resolves once it is listening. */
export async function startTemporalServer(options: TemporalServerOptions): Promise<TemporalServerProcess> {
  const child = spawnServer(options);
  let output = '';
  child.stderr?.on('data', (chunk: Buffer) => {
    output = (output + chunk.toString()).slice(-2000);
  });
  child.on('exit', () => child.stdio[3]?.destroy());
  let hasExited = false;
  const exited = once(child, 'close')
    .then(() => output.trim(), String)
    .finally(() => {
      hasExited = true;
    });
  while (!(await isListening(options.uiPort ?? options.port))) {
    if (hasExited)
      throw new ConductorError(
        'failed',
        `Temporal's server did not start: ${(await exited).split('\n').at(-1)}`,
      );
    await sleep(20);
  }
  return {
    pid: child.pid ?? 0,
    exited,
    async kill() {
      // The database is crash-safe, and a graceful shutdown takes seconds.
      child.kill('SIGKILL');
      await exited;
    },
  };
}

function spawnServer({ binary, databaseFile, port, uiPort }: TemporalServerOptions): ChildProcess {
  const flags = [
    'server',
    'start-dev',
    '--ip',
    '127.0.0.1',
    '--port',
    `${port}`,
    '--db-filename',
    databaseFile,
    '--log-level',
    'error',
    ...(uiPort ? ['--ui-port', `${uiPort}`, '--ui-codec-endpoint', CODEC_PATH] : ['--headless']),
    ...TEMPORAL_SQLITE_PRAGMAS.flatMap((pragma) => ['--sqlite-pragma', pragma]),
    ...Object.entries(TEMPORAL_DYNAMIC_CONFIG).flatMap(([key, value]) => [
      '--dynamic-config-value',
      `${key}=${JSON.stringify(value)}`,
    ]),
  ];
  // Allowlist, so that the server inherits no credentials.
  const { HOME, PATH, SystemRoot, TEMP, TMPDIR } = process.env;
  const env = { HOME, PATH, SystemRoot, TEMP, TMPDIR };
  if (process.platform === 'win32')
    return spawn(binary, flags, { env, stdio: ['ignore', 'ignore', 'pipe'], windowsHide: true });
  // A separate process group, so that Ctrl-C signals only the hub, which drains before it stops the server.
  return spawn('/bin/sh', ['-c', PARENT_DEATH_WATCHDOG, 'conductor-engine', binary, ...flags], {
    env,
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  });
}

async function isListening(port: number): Promise<boolean> {
  const socket = createConnection(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
