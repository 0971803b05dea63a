import { ConductorError } from '../../../domain/errors.ts';
import { countFinishedRuns, deleteFinishedRuns } from '../../../store/cleanup.ts';
import type { Cli } from '../cli.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { promptForConfirmation } from '../terminal/confirmation-prompt.ts';
import { collectFromHomes } from '../traces/run-homes.ts';

const DAY_MS = 24 * 60 * 60_000;

export async function cleanRuns(
  cli: Cli,
  options: OutputOptions & { readonly olderThan: string; readonly yes?: boolean },
): Promise<void> {
  const [, days] = /^(\d+(?:\.\d+)?) ?(?:d|days?)?$/.exec(options.olderThan.trim()) ?? [];
  if (!days) throw new ConductorError('invalid', 'The age must be a number of days.');
  const cutoffTime = Date.now() - Number(days) * DAY_MS;
  async function sumAcrossHomes(countRuns: typeof countFinishedRuns): Promise<number> {
    const counts = await collectFromHomes(cli, async (homeCli) => [
      { runs: await countRuns((await homeCli.getContext()).db, cutoffTime) },
    ]);
    return counts.reduce((sum, { runs }) => sum + runs, 0);
  }

  const runCount = await sumAcrossHomes(countFinishedRuns);
  const question = `Remove ${runCount} finished runs older than ${days} days, with their messages?`;
  const removed =
    runCount > 0 && (options.yes || (await promptForConfirmation(cli, question)))
      ? await sumAcrossHomes(deleteFinishedRuns)
      : 0;
  printResult(options, { removed }, () => `Removed ${removed} runs.`);
}
