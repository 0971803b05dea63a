import { ConductorError } from '../../../domain/errors.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import { formatLocalTime } from '../../../domain/text/format.ts';
import { findPerson } from '../../../services/people/people.ts';
import { toRunSummary } from '../../../services/traces/load-trace.ts';
import { loadRunRecord } from '../../../services/traces/run-record.ts';
import { listPersonCommits } from '../../../store/missions.ts';
import { listRuns, type RunFilter } from '../../../store/run-reports.ts';
import type { Cli } from '../cli.ts';
import { formatTable, type OutputOptions, printResult } from '../output.ts';
import { collectFromHomes, withRunHome } from '../traces/run-homes.ts';
import { formatElapsedTime, formatExcerpt, formatTimeline } from '../traces/timeline.ts';

const MAX_LISTED_COMMITS = 100;

interface RunFilters extends RunFilter, OutputOptions {
  readonly limit: string;
}

async function getOwnerTimezone(cli: Cli): Promise<string> {
  const { db, config } = await cli.getContext();
  return (await findPerson(db, config.getSettings(), OWNER_ID))?.timezone ?? 'UTC';
}

export async function showRuns(cli: Cli, filters: RunFilters): Promise<void> {
  const limit = Number(filters.limit);
  if (!Number.isInteger(limit) || limit < 1)
    throw new ConductorError('invalid', 'The limit must be a whole number above 0.');
  const summaries = await collectFromHomes(cli, async (homeCli) => {
    const { db } = await homeCli.getContext();
    return (await listRuns(db, filters, limit)).map(toRunSummary);
  });
  const timezone = await getOwnerTimezone(cli);
  printResult(
    filters,
    summaries.sort((a, b) => b.createdAt - a.createdAt).slice(0, limit),
    (rows) =>
      formatTable(
        rows.map((run) => [
          run.id,
          run.demo ? `${run.kind} (demo)` : run.kind,
          run.status,
          run.channel,
          run.personId,
          formatLocalTime(run.createdAt, timezone),
          run.finishedAt ? formatElapsedTime(run.finishedAt - run.createdAt) : '',
        ]),
      ) || 'No runs.',
  );
}

export async function inspectRun(cli: Cli, id: string, options: OutputOptions): Promise<void> {
  const timezone = await getOwnerTimezone(cli);
  await withRunHome(cli, id, async (homeCli) => {
    const context = await homeCli.getContext();
    const record = await loadRunRecord(context.db, await homeCli.host.loadCatalog(context), id, OWNER_ID);
    printResult(options, record, () => formatTimeline(record, timezone));
  });
}

export async function showMissionCommits(cli: Cli, options: OutputOptions): Promise<void> {
  const commits = await collectFromHomes(cli, async (homeCli) =>
    listPersonCommits((await homeCli.getContext()).db, OWNER_ID, MAX_LISTED_COMMITS),
  );
  printResult(
    options,
    commits.sort((a, b) => b.createdAt - a.createdAt),
    (rows) =>
      rows.length === 0
        ? 'No mission has committed anything yet.'
        : formatTable([
            ['commit', 'parent', 'mission', 'step', ''],
            ...rows.map((commit) => [
              commit.id,
              commit.parentId ?? '',
              commit.missionId,
              commit.step,
              formatExcerpt(commit.summary, 80),
            ]),
          ]),
  );
}
