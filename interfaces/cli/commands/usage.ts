import { ConductorError } from '../../../domain/errors.ts';
import {
  computeUsageTotal,
  formatCost,
  formatCount,
  formatUsageDay,
  formatUsageTotal,
} from '../../../domain/models/usage.ts';
import { listStoredPeople } from '../../../store/people.ts';
import { listUsageSince } from '../../../store/usage.ts';
import type { Cli } from '../cli.ts';
import { formatTable, type OutputOptions, printResult } from '../output.ts';

const COLUMN_HEADERS = [
  'Day',
  'Person',
  'Run',
  'Model',
  'Calls',
  'Input',
  'Cache read',
  'Cache write',
  'Output',
  'Cost',
];

export async function showUsage(cli: Cli, options: OutputOptions & { readonly days: string }): Promise<void> {
  if (!/^[1-9]\d{0,3}$/.test(options.days))
    throw new ConductorError('invalid', '--days takes a whole number from 1 to 9999.');
  const { db, config } = await cli.getContext();
  const settings = config.getSettings();
  const startDate = new Date(formatUsageDay(Date.now(), settings));
  startDate.setUTCDate(startDate.getUTCDate() - Number(options.days) + 1);
  const since = startDate.toISOString().slice(0, 10);
  const usageRows = await listUsageSince(db, since);
  const people = await listStoredPeople(db);
  const rows = usageRows.map((row) => ({
    ...row,
    person: people.find(({ id }) => id === row.personId)?.name ?? row.personId,
    cost: computeUsageTotal([row], settings).cost,
  }));
  const total = computeUsageTotal(usageRows, settings);
  const { budget } = settings.ai;

  printResult(options, { since, rows, total, budget }, () => {
    const cells = rows.map((row) => [
      row.day,
      row.person,
      row.kind,
      row.model,
      ...[row.calls, row.input, row.cacheRead, row.cacheWrite, row.output].map(formatCount),
      row.cost === null ? '-' : formatCost(row.cost),
    ]);
    const formatLimit = (tokens: number | null): string =>
      tokens === null ? 'none' : `${formatCount(tokens)} tokens`;
    return [
      ...(rows.length > 0 ? [formatTable([COLUMN_HEADERS, ...cells]), ''] : []),
      `Since ${since}: ${formatUsageTotal(total)}.`,
      `Daily budgets: ${formatLimit(budget.person_tokens)} for each person, ${formatLimit(budget.background_tokens)} for background work.`,
      ...(total.cost === null ? ['To see money, give each model its price under `ai.prices`.'] : []),
    ].join('\n');
  });
}
