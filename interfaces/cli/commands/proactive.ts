import { join } from 'node:path';
import { ConductorError } from '../../../domain/errors.ts';
import { generateId } from '../../../domain/ids.ts';
import { PROACTIVE_INSTRUCTIONS_FILE } from '../../../domain/proactive.ts';
import type { PluginLoadError } from '../../../domain/tools/plugin.ts';
import { getHubStatus } from '../../../infrastructure/control/client.ts';
import { assertWorkflowFormat } from '../../../services/recovery/workflow-format.ts';
import { listRecentCycles } from '../../../store/cycles.ts';
import type { Db } from '../../../store/database.ts';
import { isConversationBusy } from '../../../store/open-work.ts';
import { getTurn } from '../../../store/turns.ts';
import type { Cli } from '../cli.ts';
import { formatTable, type OutputOptions, printResult, printToStdout } from '../output.ts';
import { createPoller } from '../terminal/poller.ts';

const OUTCOME_LABELS = {
  reasoned: 'something was new',
  unchanged: 'nothing new, no model call',
  quiet: 'quiet hours',
  busy: 'the cycle before was still running',
};

const MAX_LISTED_CYCLES = 10;

interface CycleSummary {
  readonly id: string;
  readonly at: string;
  readonly outcome: keyof typeof OUTCOME_LABELS;
  readonly status: string;
  readonly problems: readonly PluginLoadError[];
}

async function syncSchedule(cli: Cli): Promise<void> {
  const { syncProactiveSchedule } = await import('../../../infrastructure/temporal/proactive-schedule.ts');
  const { db, config } = await cli.getContext();
  const temporal = await cli.getTemporalClient();
  await assertWorkflowFormat(db);
  await syncProactiveSchedule(temporal, config.getSettings().proactive);
}

export async function enableProactiveMode(cli: Cli, intervalMinutes?: number): Promise<void> {
  const { config } = await cli.getContext();
  if (Number.isNaN(intervalMinutes))
    throw new ConductorError('invalid', 'The interval must be a number of minutes.');
  if (intervalMinutes !== undefined) config.set('proactive.interval_minutes', intervalMinutes);
  config.set('proactive.enabled', true);
  await syncSchedule(cli);
  const { interval_minutes, quiet_hours } = config.getSettings().proactive;
  printToStdout(`Proactive mode is on, every ${interval_minutes} minutes. Quiet hours: ${quiet_hours}.`);
  printToStdout(`Write standing instructions in ${join(config.homeDirectory, PROACTIVE_INSTRUCTIONS_FILE)}.`);
}

export async function disableProactiveMode(cli: Cli): Promise<void> {
  const { config } = await cli.getContext();
  config.set('proactive.enabled', false);
  if (await getHubStatus(config.homeDirectory)) await syncSchedule(cli);
  printToStdout('Proactive mode is off.');
}

export async function showProactiveStatus(cli: Cli, options: OutputOptions): Promise<void> {
  const { config, db } = await cli.getContext();
  const {
    enabled,
    interval_minutes: intervalMinutes,
    quiet_hours: quietHours,
  } = config.getSettings().proactive;
  const hubRunning = (await getHubStatus(config.homeDirectory)) !== undefined;
  const cycles = await listCycleSummaries(db);
  const state = enabled
    ? `on, every ${intervalMinutes} minutes${hubRunning ? '' : ', but the hub is not running'}`
    : 'off';
  printResult(options, { enabled, intervalMinutes, quietHours, hubRunning, cycles }, () =>
    `Proactive mode is ${state}. Quiet hours: ${quietHours}.\n${formatTable(cycles.map(formatCycleRow))}`.trim(),
  );
}

export async function runProactiveCycleNow(cli: Cli, options: OutputOptions): Promise<void> {
  const { db } = await cli.getContext();
  const [{ client }, { WORKFLOW_START_OPTIONS }] = await Promise.all([
    cli.getTemporalClient(),
    import('../../../infrastructure/temporal/client.ts'),
  ]);
  await assertWorkflowFormat(db);
  const id = `cycle-${generateId()}`;
  await client.workflow.execute('proactiveCycle', {
    ...WORKFLOW_START_OPTIONS,
    workflowId: id,
    args: [{ forced: true }],
  });
  const { conversationId } = await getTurn(db, id);
  const waitForNextPoll = createPoller(cli);
  while (conversationId && (await isConversationBusy(db, conversationId))) await waitForNextPoll();
  const cycles = (await listCycleSummaries(db)).filter((cycle) => cycle.id === id);
  printResult(options, cycles[0], () => formatTable(cycles.map(formatCycleRow)));
  const { reason } = await getTurn(db, id);
  if (reason) throw new ConductorError('failed', reason);
}

async function listCycleSummaries(db: Db): Promise<CycleSummary[]> {
  return (await listRecentCycles(db, MAX_LISTED_CYCLES)).map(
    ({ id, createdAt, outcome, status, errors }) => ({
      id,
      at: new Date(createdAt).toISOString(),
      outcome,
      status,
      problems: errors,
    }),
  );
}

function formatCycleRow({ id, at, outcome, status, problems }: CycleSummary): string[] {
  return [
    id,
    at,
    OUTCOME_LABELS[outcome],
    status,
    problems.map(({ plugin, reason }) => `${plugin}: ${reason}`).join('; '),
  ];
}
