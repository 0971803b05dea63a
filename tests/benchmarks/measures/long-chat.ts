import { getProcessUsage } from '../harness/process-tree.ts';
import { computeMedian, createRange } from '../harness/timing.ts';
import { isConductor, type Measure, type Metrics } from './measure.ts';

/** A checkpoint is sampled over the 20 turns around it, which span a whole workflow run. */
const SAMPLE_TURN_COUNT = 20;

/** Runs 3-tool turns in one chat and samples the metrics at each turn number in `checkpoints`. */
export const createLongChatMeasure =
  (checkpoints: number[]): Measure =>
  async (fixture, subject) => {
    const [warmUpChat, chat] = [subject.createChat(), subject.createChat()];
    for (const _ of createRange(SAMPLE_TURN_COUNT * 2))
      await fixture.runTask(warmUpChat, subject.threeToolTask);
    const initialBytes = await subject.getStoredBytes!();
    const getTemporalBytes = () => (isConductor(subject) ? subject.getStorageBytes().temporal : 0);
    const initialTemporalBytes = getTemporalBytes();
    const metrics: Metrics = {};
    let turnCount = 0;
    for (const checkpoint of checkpoints) {
      for (; turnCount < checkpoint - SAMPLE_TURN_COUNT / 2; turnCount++)
        await fixture.runTask(chat, subject.threeToolTask);
      const cpuMsBefore = getProcessUsage(subject.getPids()).cpuMs;
      const [durations, requestSizes, historySizes]: [number[], number[], number[]] = [[], [], []];
      for (const _ of createRange(SAMPLE_TURN_COUNT)) {
        const { ms, bytes } = await fixture.runTask(chat, subject.threeToolTask);
        durations.push(ms);
        requestSizes.push(bytes);
        if (isConductor(subject)) historySizes.push(await subject.getHistoryBytes(chat));
        if (++turnCount !== checkpoint) continue;
        metrics[`Turn ${checkpoint}, stored MB`] = ((await subject.getStoredBytes!()) - initialBytes) / 1e6;
        metrics[`Turn ${checkpoint}, Temporal's share, MB`] =
          (getTemporalBytes() - initialTemporalBytes) / 1e6;
      }
      metrics[`Turn ${checkpoint}, ms`] = computeMedian(durations);
      metrics[`Turn ${checkpoint}, CPU ms`] =
        (getProcessUsage(subject.getPids()).cpuMs - cpuMsBefore) / SAMPLE_TURN_COUNT;
      metrics[`Turn ${checkpoint}, MiB`] = getProcessUsage(subject.getPids()).mib;
      metrics[`Turn ${checkpoint}, KB to the model`] = computeMedian(requestSizes) / 1000;
      if (historySizes.length > 0)
        metrics[`Turn ${checkpoint}, history KB`] = Math.max(...historySizes) / 1000;
    }
    return metrics;
  };
