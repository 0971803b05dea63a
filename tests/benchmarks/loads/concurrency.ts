import { setTimeout as sleep } from 'node:timers/promises';
import { getProcessUsage } from '../harness/process-tree.ts';
import { computeMedian, createRange, measureDuration, measureDurations } from '../harness/timing.ts';
import { FIRST_USER_ID } from '../subjects/subject.ts';
import type { LoadScenario } from './load-scenario.ts';

/** `size` users send a message simultaneously, each in a separate chat. */
export const chatsLoad: LoadScenario = {
  sizes: [100, 1000],
  async measureSize(size, fixture, conductor) {
    await conductor.addMembers(size);
    const cpuMsBefore = getProcessUsage(conductor.getPids()).cpuMs;
    const ms = await measureDuration(() =>
      Promise.all(createRange(size).map((index) => fixture.runTask({ user: FIRST_USER_ID + index }))),
    );
    const { cpuMs, mib } = getProcessUsage(conductor.getPids());
    return {
      'All answered, s': ms / 1000,
      'CPU ms a chat': (cpuMs - cpuMsBefore) / size,
      'Memory, MiB': mib,
    };
  },
};

/** One member sends `size` messages at once across 50 threads, and then the owner sends one. */
export const floodLoad: LoadScenario = {
  sizes: [0, 100, 1000, 10_000],
  async measureSize(size, fixture, conductor) {
    const user = FIRST_USER_ID + this.sizes.indexOf(size);
    const chat = conductor.createChat();
    await fixture.runTask(chat);
    for (const index of createRange(size))
      fixture.sendMessage({ user, topic: 1 + (index % 50) }, `Message ${index}`);
    const [first, ...later] = await measureDurations(10, () => fixture.runTask(chat));
    await sleep(3000);
    return { "The owner's next turn, ms": first!, 'The nine after it, ms': computeMedian(later) };
  },
};

const SOAK_STEP_MINUTES = 3;

/** One 3-tool turn per second across 20 chats. Each size is the total of elapsed minutes. */
export const soakLoad: LoadScenario = {
  sizes: createRange(5).map((step) => (step + 1) * SOAK_STEP_MINUTES),
  async measureSize(_, fixture, conductor) {
    const [durations, hubMibSamples, totalMibSamples]: [number[], number[], number[]] = [[], [], []];
    for (const deadline = Date.now() + SOAK_STEP_MINUTES * 60_000; Date.now() < deadline;) {
      const chat = { user: FIRST_USER_ID + (durations.length % 20) };
      const [{ ms }] = await Promise.all([fixture.runTask(chat, conductor.threeToolTask), sleep(1000)]);
      const { mib, rootUsage } = getProcessUsage(conductor.getPids());
      durations.push(ms);
      hubMibSamples.push(rootUsage.mib);
      totalMibSamples.push(mib);
    }
    return {
      Turns: durations.length,
      '3-tool turn, ms': computeMedian(durations),
      'Memory, MiB': computeMedian(totalMibSamples),
      'Of that the hub, MiB': computeMedian(hubMibSamples),
    };
  },
};
