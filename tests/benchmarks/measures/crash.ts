import { setTimeout as sleep } from 'node:timers/promises';
import type { BenchmarkFixture } from '../harness/fixture.ts';
import { computeMedian, createRange } from '../harness/timing.ts';
import type { Conductor } from '../subjects/conductor.ts';
import type { BenchmarkSubject } from '../subjects/subject.ts';
import { isConductor, type Measure, type Metrics } from './measure.ts';

/** Kills the subject while it waits for the second model call of a turn. */
async function measureKillInModelCall(fixture: BenchmarkFixture, subject: BenchmarkSubject) {
  let killed: { killedAt: number; restarted: Promise<void> } | undefined;
  async function killInSecondCall(round: number) {
    if (round !== 1 || killed) return;
    killed = { killedAt: performance.now(), restarted: subject.killAndRestart!() };
    await killed.restarted;
  }
  await fixture.runTask(subject.createChat(), {
    ...subject.threeToolTask,
    resultPattern: undefined,
    onModelCall: killInSecondCall,
  });
  await killed!.restarted;
  return performance.now() - killed!.killedAt;
}

/** Kills Conductor after a service without idempotency keys has accepted a write, but before it responds. */
async function measureKillInWrite(fixture: BenchmarkFixture, conductor: Conductor) {
  const { parcelService } = conductor;
  parcelService.accepted = [];
  parcelService.isResponding = false;
  const calls = [{ name: 'parcel_log', input: { to: 'Oslo' } }];
  const reply = fixture.runTask(conductor.createChat(), { calls, resultPattern: /Outcome unknown/ });
  for (let pollCount = 0; parcelService.accepted.length === 0 && pollCount < 10_000; pollCount++)
    await sleep(2);
  const killedAt = performance.now();
  parcelService.isResponding = true;
  await Promise.all([conductor.killAndRestart(), reply]);
  if (parcelService.accepted.length !== 1)
    throw new Error(`Expected 1 write, but it happened ${parcelService.accepted.length} times.`);
  return performance.now() - killedAt;
}

export const measureCrashRecovery: Measure = async (fixture, subject): Promise<Metrics> => {
  // OpenClaw disables Telegram after three unclean starts, so it is killed only once.
  if (!isConductor(subject))
    return { 'kill -9 to answer, ms': await measureKillInModelCall(fixture, subject) };
  const [modelCallDurations, writeDurations]: [number[], number[]] = [[], []];
  for (const _ of createRange(3)) {
    modelCallDurations.push(await measureKillInModelCall(fixture, subject));
    writeDurations.push(await measureKillInWrite(fixture, subject));
  }
  return {
    'kill -9 to answer, ms': computeMedian(modelCallDurations),
    'kill -9 inside a write to answer, ms': computeMedian(writeDurations),
  };
};
