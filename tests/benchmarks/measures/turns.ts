import { setTimeout as sleep } from 'node:timers/promises';
import type { BenchmarkFixture, Task } from '../harness/fixture.ts';
import { getProcessUsage } from '../harness/process-tree.ts';
import { computeMedian, createRange, measureDuration } from '../harness/timing.ts';
import { type BenchmarkSubject, FIRST_USER_ID } from '../subjects/subject.ts';
import { isConductor, type Measure } from './measure.ts';

const MODEL_LATENCY_MS = 400;
/** Lets the work after a reply finish, so that it counts towards its own turn and does not delay the next. */
const PAUSE_MS = 50;

const PURE_TOOL_TASK: Task = {
  text: 'Give me the hashes of these three words',
  calls: ['one', 'two', 'three'].map((text) => ({ name: 'hash_text', input: { text } })),
  resultPattern: /[\da-f]{64}/,
};

/**
 * Runs up to `maxTurns` turns in a new chat, for up to `maxSeconds`. Returns the median wall time and the
 * mean CPU time.
 */
async function measureSequentialTurns(
  fixture: BenchmarkFixture,
  subject: BenchmarkSubject,
  task: Task,
  maxTurns: number,
  maxSeconds: number,
) {
  const chat = subject.createChat();
  const before = getProcessUsage(subject.getPids());
  const durations: number[] = [];
  for (
    const deadline = Date.now() + maxSeconds * 1000;
    durations.length < maxTurns && Date.now() < deadline;
  ) {
    durations.push((await fixture.runTask(chat, task)).ms);
    await sleep(PAUSE_MS);
  }
  const { cpuMs, rootUsage } = getProcessUsage(subject.getPids());
  return {
    wallMs: computeMedian(durations),
    cpuMs: (cpuMs - before.cpuMs) / durations.length,
    rootCpuMs: (rootUsage.cpuMs - before.rootUsage.cpuMs) / durations.length,
  };
}

export const measureTurn: Measure = async (fixture, subject) => {
  await measureSequentialTurns(fixture, subject, subject.threeToolTask, 40, 8);
  const { wallMs, cpuMs, rootCpuMs } = await measureSequentialTurns(
    fixture,
    subject,
    subject.threeToolTask,
    30,
    15,
  );
  const metrics = { '3-tool turn, ms': wallMs, '3-tool turn, CPU ms': cpuMs };
  if (!isConductor(subject)) return metrics;
  const pure = await measureSequentialTurns(fixture, subject, PURE_TOOL_TASK, 30, 15);
  return {
    ...metrics,
    '3-tool turn, CPU ms of the hub alone': rootCpuMs,
    '3 pure tools, ms': pure.wallMs,
    '3 pure tools, CPU ms': pure.cpuMs,
  };
};

export const measureSlowModel: Measure = async (fixture, subject) => {
  const { wallMs, cpuMs } = await measureSequentialTurns(
    fixture,
    subject,
    { ...subject.threeToolTask, onModelCall: () => sleep(MODEL_LATENCY_MS) },
    7,
    12,
  );
  return {
    '400 ms model, ms': wallMs,
    '400 ms model, CPU ms': cpuMs,
    "400 ms model, the model's own ms": 4 * MODEL_LATENCY_MS,
  };
};

export const measureRequestBytes: Measure = async (fixture, subject) => {
  const result = await fixture.runTask(subject.createChat(), subject.threeToolTask);
  return { 'Sent to the model, KB': result.bytes / 1000, 'Model calls': result.modelCalls };
};

/** Runs 20 concurrent users, each of whom sends the next message as soon as the reply arrives. */
async function measureConcurrentTurns(
  fixture: BenchmarkFixture,
  subject: BenchmarkSubject,
  task: Task,
  maxTurns: number,
) {
  const cpuMsBefore = getProcessUsage(subject.getPids()).cpuMs;
  const deadline = Date.now() + 8000;
  let turnCount = 0;
  async function runUserTurns(index: number) {
    for (
      let userTurnCount = 0;
      userTurnCount < maxTurns && Date.now() < deadline;
      userTurnCount++, turnCount++
    )
      await fixture.runTask({ user: FIRST_USER_ID + index }, task);
  }
  const ms = await measureDuration(() => Promise.all(createRange(20).map(runUserTurns)));
  return {
    turnsPerSecond: (turnCount / ms) * 1000,
    cpuMs: (getProcessUsage(subject.getPids()).cpuMs - cpuMsBefore) / turnCount,
  };
}

export const measureThroughput: Measure = async (fixture, subject) => {
  await measureConcurrentTurns(fixture, subject, {}, 2);
  const withoutTools = await measureConcurrentTurns(fixture, subject, {}, 40);
  const withTools = await measureConcurrentTurns(fixture, subject, subject.threeToolTask, 20);
  return {
    '20 chats, turns/s': withoutTools.turnsPerSecond,
    '20 chats, CPU ms a turn': withoutTools.cpuMs,
    '20 chats with 3 tools, turns/s': withTools.turnsPerSecond,
  };
};
