import { cpus, loadavg, totalmem } from 'node:os';

export const computeQuantile = (numbers: number[], fraction: number) =>
  numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) * fraction)]!;

export const computeMedian = (numbers: number[]) => computeQuantile(numbers, 0.5);

export const createRange = (count: number) => Array.from({ length: count }, (_, index) => index);

export const generateText = (length: number) =>
  ''.padEnd(length, 'The ferns by the north window need water.\n');

export async function measureDuration(operation: () => unknown) {
  const startedAt = performance.now();
  await operation();
  return performance.now() - startedAt;
}

/** Runs `operation` `count` times in sequence and returns each duration in milliseconds. */
export async function measureDurations(count: number, operation: (runIndex: number) => unknown) {
  const durations: number[] = [];
  for (const runIndex of createRange(count)) durations.push(await measureDuration(() => operation(runIndex)));
  return durations;
}

export const roundMetric = (value: number) =>
  value >= 100 ? Math.round(value) : Number(value.toPrecision(3));

export const formatLoadAverage = () => `load average ${loadavg()[0]!.toFixed(1)}`;

export const describeMachine = () =>
  `${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}, ${formatLoadAverage()}`;
