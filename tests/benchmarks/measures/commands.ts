import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { runCommand } from '../../support/processes.ts';
import { computeMedian, createRange, measureDuration } from '../harness/timing.ts';
import type { Conductor } from '../subjects/conductor.ts';
import type { Measure } from './measure.ts';

/** Runs a `conductor` command and returns its stdout. Throws on a non-zero exit code. */
export async function runCheckedCommand({ env }: Conductor, ...args: string[]) {
  const { code, stdout, stderr } = await runCommand(env, args);
  if (code !== 0) throw new Error(`conductor ${args[0]} failed: ${stderr}${stdout}`);
  return stdout;
}

export const measureCommands: Measure<Conductor> = async (_, conductor) => {
  const cases = Object.entries({
    'node -e 0, ms': () => promisify(execFile)(process.execPath, ['-e', '0'], { env: {} }),
    '--help, ms': () => runCheckedCommand(conductor, '--help'),
    'status, ms': () => runCheckedCommand(conductor, 'status'),
  }).map(([label, run]) => ({ label, run, durations: [] as number[] }));
  // Interleaved, so that a change in system load affects all cases equally.
  for (const _round of createRange(11))
    for (const { run, durations } of cases) durations.push(await measureDuration(run));
  return Object.fromEntries(cases.map(({ label, durations }) => [label, computeMedian(durations)]));
};
