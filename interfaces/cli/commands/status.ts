import type { ChannelHealth } from '../../../domain/channels/channel.ts';
import { formatUsageTotal, type UsageTotal } from '../../../domain/models/usage.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import type { Job } from '../../../domain/schedules/jobs.ts';
import type { PluginLoadError } from '../../../domain/tools/plugin.ts';
import { getHubStatus, type HubStatus } from '../../../infrastructure/control/client.ts';
import { tryLoadCatalogSummary } from '../../../services/catalog/catalog-summary.ts';
import { getTodayUsage } from '../../../services/models/usage.ts';
import { findStuckRuns } from '../../../services/recovery/stuck-runs.ts';
import { countPendingApprovals } from '../../../store/approvals.ts';
import { isSqlite } from '../../../store/database.ts';
import { listUpcomingJobs } from '../../../store/jobs.ts';
import type { StuckRun } from '../../../store/run-reports.ts';
import type { Cli } from '../cli.ts';
import type { ModelSummary } from '../host.ts';
import { formatTable, type OutputOptions, printResult } from '../output.ts';

const MAX_LISTED_ITEMS = 3;

interface UpcomingJob {
  readonly id: string;
  readonly name: string;
  readonly nextAt: number;
}

interface StatusReport {
  readonly running: boolean;
  readonly hub: HubStatus | null;
  readonly home: string;
  readonly store: 'sqlite' | 'postgres';
  readonly model: ModelSummary | null;
  readonly waitingApprovals: number;
  readonly nextSchedules: readonly UpcomingJob[];
  readonly proactiveMinutes: number | null;
  readonly stuckRuns: readonly StuckRun[];
  readonly usageToday: UsageTotal;
  readonly pluginProblems: readonly PluginLoadError[];
}

export async function showStatus(cli: Cli, options: OutputOptions): Promise<void> {
  const context = await cli.getContext();
  const { db, config } = context;
  const settings = config.getSettings();
  const [hub, model, catalog] = await Promise.all([
    getHubStatus(config.homeDirectory),
    cli.host.getModelSummary(context),
    tryLoadCatalogSummary(cli.env).then(async (summary) => summary ?? cli.host.loadCatalog(context)),
  ]);
  const statusReport: StatusReport = {
    running: hub !== undefined,
    hub: hub ?? null,
    home: config.homeDirectory,
    store: isSqlite(db) ? 'sqlite' : 'postgres',
    model: model ?? null,
    waitingApprovals: await countPendingApprovals(db),
    nextSchedules: (await listUpcomingJobs(db, MAX_LISTED_ITEMS)).map(toUpcomingJob),
    proactiveMinutes: settings.proactive.enabled ? settings.proactive.interval_minutes : null,
    stuckRuns: await findStuckRuns(db),
    usageToday: await getTodayUsage(db, settings),
    pluginProblems: catalog.errors,
  };
  printResult(options, statusReport, formatStatus);
}

/** The name of a member's job is private. */
function toUpcomingJob({ id, name, nextAt, personId }: Job): UpcomingJob {
  return { id, name: personId === OWNER_ID ? name : "a member's job", nextAt: Number(nextAt) };
}

function formatStatus({ hub, model, ...statusReport }: StatusReport): string {
  const channels = Object.entries(hub?.channels ?? {});
  const listedStuckRuns = statusReport.stuckRuns.slice(0, MAX_LISTED_ITEMS);
  const omittedCount = statusReport.stuckRuns.length - listedStuckRuns.length;
  return formatTable([
    [
      'Hub',
      hub
        ? `running for ${formatApproximateDuration(Date.now() - hub.startedAt)} (process ${hub.pid})`
        : 'not running; `conductor start` runs it',
    ],
    ['Home', statusReport.home],
    [
      'Engine',
      hub ? `${hub.engine.port ? 'embedded' : 'external'}, at ${hub.engine.address}` : 'not connected',
    ],
    ['Store', statusReport.store === 'sqlite' ? 'SQLite' : 'PostgreSQL'],
    [
      'Model',
      model ? `${model.provider} ${model.model}. ${model.problem ?? ''}` : 'none; run `conductor ai setup`',
    ],
    ...formatSection(
      'Channels',
      channels.map(([name, health]) => `${name}: ${formatChannelHealth(health)}`),
      'none listening',
    ),
    ...formatSection(
      'Plugins',
      statusReport.pluginProblems.map(({ plugin, reason }) => `${plugin}: ${reason}`),
      'no problems',
    ),
    ['Approvals', `${statusReport.waitingApprovals} waiting`],
    ...formatSection('Schedules', statusReport.nextSchedules.map(formatNextJob), 'none'),
    ['Proactive', statusReport.proactiveMinutes ? `every ${statusReport.proactiveMinutes} min` : 'off'],
    ...formatSection(
      'Stuck runs',
      [
        ...listedStuckRuns.map(
          ({ id, kind, createdAt }) =>
            `${kind} ${id}, begun ${formatApproximateDuration(Date.now() - createdAt)} ago`,
        ),
        ...(omittedCount ? [`and ${omittedCount} more`] : []),
      ],
      'none',
    ),
    ['Today', formatUsageTotal(statusReport.usageToday)],
  ]);
}

function formatSection(label: string, lines: readonly string[], emptyText: string): string[][] {
  return (lines.length > 0 ? lines : [emptyText]).map((line, index) => [index === 0 ? label : '', line]);
}

function formatNextJob({ name, nextAt }: UpcomingJob): string {
  const remainingMs = nextAt - Date.now();
  return remainingMs < 0
    ? `${name}, due ${formatApproximateDuration(-remainingMs)} ago`
    : `${name}, in ${formatApproximateDuration(remainingMs)}`;
}

function formatChannelHealth({ state, lastContact, problem }: ChannelHealth): string {
  const contact = lastContact
    ? `, last heard ${formatApproximateDuration(Date.now() - lastContact)} ago`
    : '';
  return `${state}${contact}${problem ? `: ${problem}` : ''}`;
}

function formatApproximateDuration(ms: number): string {
  const minutes = ms / 60_000;
  if (minutes < 2) return `${Math.round(ms / 1000)} s`;
  if (minutes < 120) return `${Math.round(minutes)} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}
