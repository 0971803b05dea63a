// CPU and memory usage of process trees, read from Linux's /proc.
import { readdirSync, readFileSync } from 'node:fs';

const MS_PER_TICK = 10;
const MIB_PER_PAGE = 4096 / 2 ** 20;

function readProcessStat(pid: string) {
  try {
    const line = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = line
      .slice(line.lastIndexOf(')') + 2)
      .split(' ')
      .map(Number);
    // utime, stime, cutime and cstime: the CPU time of the process and of its reaped children.
    const ticks = fields.slice(11, 15).reduce((sum, value) => sum + value);
    return [{ pid: Number(pid), parent: fields[1]!, ticks, pages: fields[21]! }];
  } catch {
    return [];
  }
}

function sumUsage(processes: ReturnType<typeof readProcessStat>) {
  return {
    cpuMs: processes.reduce((sum, { ticks }) => sum + ticks, 0) * MS_PER_TICK,
    mib: processes.reduce((sum, { pages }) => sum + pages, 0) * MIB_PER_PAGE,
  };
}

/**
 * Returns the cumulative CPU time and current RSS of `rootPids` and their descendants. `rootUsage` excludes
 * the descendants.
 */
export function getProcessUsage(rootPids: number[]) {
  const processes = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readProcessStat);
  const tree = processes.filter(({ pid }) => rootPids.includes(pid));
  const rootUsage = sumUsage(tree);
  for (const { pid } of tree) tree.push(...processes.filter(({ parent }) => parent === pid));
  return { ...sumUsage(tree), rootUsage };
}
