import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PARENT_DEATH_WATCHDOG } from '../../../infrastructure/processes/process-watchdog.ts';

/**
 * Spawns a peer under the parent-death watchdog. Prints the tail of its output if it exits without being
 * killed.
 */
export function spawnPeer(command: string[], cwd: string, env: NodeJS.ProcessEnv) {
  const child = spawn('/bin/sh', ['-c', PARENT_DEATH_WATCHDOG, 'peer', ...command], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, ...env },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  let outputTail = '';
  for (const pipe of [child.stdout, child.stderr])
    pipe!.on('data', (chunk) => (outputTail = (outputTail + chunk).slice(-3000)));
  const exited = once(child, 'exit').then(([code]) => code !== null && console.error(outputTail));
  return {
    pid: child.pid!,
    /** Sends SIGKILL to the whole process group. */
    async kill() {
      child.stdio[3]!.destroy();
      await exited;
    },
  };
}
