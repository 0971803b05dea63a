import { setTimeout as sleep } from 'node:timers/promises';
import { getProcessUsage } from '../harness/process-tree.ts';
import type { Measure } from './measure.ts';

/** V8 shrinks its heap once, within a minute of the last turn. That CPU time is not idle cost. */
const SETTLE_MS = 60_000;

export const createIdleMeasure =
  (sampleMs: number): Measure =>
  async (fixture, subject) => {
    await fixture.runTask(subject.createChat(), subject.threeToolTask);
    await sleep(SETTLE_MS);
    const before = getProcessUsage(subject.getPids());
    await sleep(sampleMs);
    const { cpuMs, mib, rootUsage } = getProcessUsage(subject.getPids());
    return {
      'Idle memory, MiB': mib,
      'Idle memory of the first process, MiB': rootUsage.mib,
      'Idle CPU, % of a core': ((cpuMs - before.cpuMs) / sampleMs) * 100,
    };
  };
