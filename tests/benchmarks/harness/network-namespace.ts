import { spawnSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';

export const hasOnlyLoopback = () => Object.keys(networkInterfaces()).join() === 'lo';

/** Reruns this program in a new network namespace that has only loopback, and returns its exit code. */
export function rerunInNetworkNamespace(extraArgument: string) {
  const userFlags = process.getuid?.() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const program = [process.execPath, ...process.execArgv, ...process.argv.slice(1), extraArgument];
  const script = ['sh', '-c', 'ip link set lo up && exec "$@"', 'bench'];
  const { status, error } = spawnSync('unshare', ['--net', ...userFlags, ...script, ...program], {
    stdio: 'inherit',
  });
  if (error) throw error;
  return status ?? 1;
}
