import { totalmem } from 'node:os';
import { expect, test } from 'vitest';
import { createResourceMonitor } from '../../../plugins/system/resource-monitor.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

test('reports on this machine, without command lines', async () => {
  const harness = await createToolHarness();
  const info = await harness.callForJson('system_info');
  expect(info.memory.totalGiB).toBeCloseTo(totalmem() / 2 ** 30, 0);
  const [topProcess] = await harness.callForJson('system_processes', { sortBy: 'memory' });
  expect(Object.keys(topProcess)).toEqual(['pid', 'name', 'cpuPercent', 'memoryMiB']);
  expect(await harness.callForText('system_network')).toContain('127.0.0.1/8');
});

test('an observation changes at a threshold, and not with jitter', () => {
  const getObservations = createResourceMonitor();
  const getDiskObservation = (usedPercent: number, hasFileAccess = false) =>
    getObservations(
      { cpu: 5, memory: 40, disks: [{ mount: '/data', usedPercent, freeGiB: 1 }] },
      hasFileAccess,
    )[2]!;
  expect(
    [40, 89, 90, 89, 91, 98, 84].map((percent) => getDiskObservation(percent).key.replace('disk /data ', '')),
  ).toEqual(['ok', 'ok', 'over 90', 'over 90', 'over 90', 'over 97', 'ok']);
  expect(getDiskObservation(95).text).toMatch(/\/data.*conductor config set security.filesystem_access/);
  expect(getDiskObservation(95, true).text).toContain('files_archive');
});
