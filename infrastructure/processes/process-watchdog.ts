import { spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';

/**
 * `sh -c` script that forks a watchdog and then execs the program. The watchdog kills the process group when
 * the parent's end of file descriptor 3 closes, which also happens on SIGKILL. Windows does not need it: Node
 * assigns children to a job object that terminates with the parent.
 */
export const PARENT_DEATH_WATCHDOG = '(read -r _ <&3; kill -KILL 0) 2>/dev/null & exec "$@" 3<&-';

export interface WatchdogProcess {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves when the process exits or fails to spawn. */
  readonly exited: Promise<void>;
  kill(): void;
}

/**
 * Spawns `command` so that it and its descendants are killed when this process exits. Not supported on
 * Windows.
 */
export function spawnWithWatchdog(
  command: string,
  args: readonly string[],
  options: { readonly cwd: string; readonly env: NodeJS.ProcessEnv },
): WatchdogProcess {
  const child = spawn('/bin/sh', ['-c', PARENT_DEATH_WATCHDOG, 'conductor', command, ...args], {
    ...options,
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  const { stdin, stdout, stderr } = child;
  const killProcessGroup = (): void => void child.stdio[3]?.destroy();
  // Ignore pipe errors: termination is reported once, through `exited`.
  for (const pipe of child.stdio) pipe?.on('error', () => {});
  const exited = new Promise<void>((resolve) => {
    child.on('error', () => resolve()).on('close', () => resolve());
    child.on('exit', () => {
      killProcessGroup();
      // A descendant that left the process group may keep the pipes open indefinitely.
      setTimeout(resolve, 500).unref();
    });
  });
  return { stdin, stdout, stderr, exited, kill: killProcessGroup };
}
