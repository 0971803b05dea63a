import os from 'node:os';
import { z } from 'zod';
import type { Config } from '../../domain/ports.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool } from '../../domain/tools/tool.ts';
import { createResourceMonitor, type ResourceUsage } from './resource-monitor.ts';

const toGiB = (bytes: number): number => Number((bytes / 2 ** 30).toFixed(1));

async function readResourceUsage(): Promise<ResourceUsage> {
  const { default: systemInformation } = await import('systeminformation');
  const [memory, disks] = await Promise.all([systemInformation.mem(), systemInformation.fsSize()]);
  return {
    cpu: Math.round((100 * (os.loadavg()[1] ?? 0)) / os.cpus().length),
    memory: Math.round(100 * (1 - memory.available / memory.total)),
    // Read-only images are always full.
    disks: disks
      .filter((disk) => disk.size > 0 && disk.rw !== false && disk.type !== 'squashfs')
      .map((disk) => ({
        mount: disk.mount,
        usedPercent: Math.round(disk.use),
        freeGiB: toGiB(disk.available),
      })),
  };
}

export function createSystemPlugin(config: Config): Plugin {
  const monitorResources = createResourceMonitor();
  return {
    name: 'system',
    description: "This machine's CPU, memory, disks, processes and network",
    hints: [
      'cpu',
      'ram',
      'memory usage',
      'disk space',
      'disk full',
      'storage',
      'free space',
      'uptime',
      'load',
      'processes',
      'what is running',
      'computer slow',
      'my machine',
      'server health',
      'network interfaces',
      'local ip',
      'espacio en disco',
      'procesos',
      'espace disque',
      'processeur',
      'speicherplatz',
      'arbeitsspeicher',
      'espaço em disco',
      'место на диске',
      'процессы',
      '内存',
      '磁盘',
      'メモリ',
      'ディスク',
    ],
    access: 'granted',
    enabledByDefault: true,
    local: true,
    observe: async () =>
      monitorResources(await readResourceUsage(), config.getSettings().security.filesystem_access.enabled),
    tools: [
      defineTool({
        name: 'system_info',
        description: "This machine's OS, uptime, CPU load, memory and disks.",
        input: z.object({}),
        effect: 'read',
        async run() {
          const { cpu, memory, disks } = await readResourceUsage();
          return {
            host: os.hostname(),
            os: `${os.type()} ${os.release()} ${os.arch()}`,
            uptimeHours: Number((os.uptime() / 3600).toFixed(1)),
            cpu: { model: os.cpus()[0]?.model, cores: os.cpus().length, fiveMinuteLoadPercent: cpu },
            memory: { totalGiB: toGiB(os.totalmem()), usedPercent: memory },
            disks,
          };
        },
      }),
      defineTool({
        name: 'system_processes',
        description: 'The processes that use the most CPU or memory.',
        input: z.object({
          sortBy: z.enum(['cpu', 'memory']).default('cpu'),
          limit: z.int().min(1).max(100).default(10),
        }),
        effect: 'read',
        async run({ sortBy, limit }) {
          const { list } = await (await import('systeminformation')).processes();
          const sortKey = sortBy === 'cpu' ? 'cpu' : 'memRss';
          // Strip arguments: command lines can contain secrets, and a process can copy its command line into
          // its name.
          return list
            .sort((a, b) => b[sortKey] - a[sortKey])
            .slice(0, limit)
            .map(({ pid, name, cpu, memRss }) => ({
              pid,
              name: name.split(/\s+-|\s+\S*[=:/]/)[0],
              cpuPercent: Number(cpu.toFixed(1)),
              memoryMiB: Math.round(memRss / 1024),
            }));
        },
      }),
      defineTool({
        name: 'system_network',
        description: "This machine's network interfaces and their addresses.",
        input: z.object({}),
        effect: 'read',
        run: () =>
          Object.entries(os.networkInterfaces()).map(([name, addresses = []]) => ({
            name,
            addresses: addresses.map(({ cidr }) => cidr),
          })),
      }),
    ],
  };
}
