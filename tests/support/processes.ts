import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const EXECUTABLE_PATH = fileURLToPath(new URL('../../dist/workers/conductor.js', import.meta.url));

type Env = Record<string, string | undefined>;

/** Spawns the built CLI. It inherits only the environment variables needed to locate the Temporal binary. */
export function spawnCommand(env: Env, args: string[], executable = EXECUTABLE_PATH) {
  const { PATH, HOME, XDG_CACHE_HOME, CONDUCTOR_TEMPORAL_BIN } = process.env;
  return spawn(process.execPath, [executable, ...args], {
    env: { PATH, HOME, XDG_CACHE_HOME, CONDUCTOR_TEMPORAL_BIN, ...env },
  });
}

export async function runCommand(env: Env, args: string[], input = '') {
  const child = spawnCommand(env, args);
  child.stdin.end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit'),
  ]);
  return { stdout, stderr, code };
}

/** Runs `start` or `worker` in the foreground, and resolves once it prints "ready". */
export async function startProcess(env: Env, args = ['start'], executable = EXECUTABLE_PATH) {
  const child = spawnCommand(env, args, executable);
  const exited = once(child, 'exit');
  let output = '';
  await new Promise<void>((resolve, reject) => {
    child.stderr.on('data', (chunk) => (output += chunk));
    child.stdout.on('data', (chunk) => (output += chunk).includes('ready') && resolve());
    void exited.then(() => reject(new Error(`The process exited before it was ready:\n${output}`)));
  });
  return {
    pid: child.pid!,
    getOutput: () => output,
    /** Returns the exit code. */
    async kill(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}

export function isProcessAlive(pid: number) {
  try {
    // A killed child of a killed parent may remain as a zombie.
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' })
      .trim()
      .startsWith('Z');
  } catch {
    return false;
  }
}
