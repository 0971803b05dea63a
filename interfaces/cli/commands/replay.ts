import { ConductorError } from '../../../domain/errors.ts';
import { WORKFLOW_FORMAT } from '../../../domain/workflow-contract.ts';
import { listRunExecutions } from '../../../services/traces/run-executions.ts';
import type { Cli } from '../cli.ts';
import type { ReplayResult } from '../host.ts';
import { EXIT_CODES, formatTable, type OutputOptions, printResult } from '../output.ts';
import { withRunHome } from '../traces/run-homes.ts';

export function replayRun(cli: Cli, id: string, options: OutputOptions): Promise<void> {
  return withRunHome(cli, id, async (homeCli) => {
    const temporal = await homeCli.getTemporalClient();
    const executions = await listRunExecutions((await homeCli.getContext()).db, temporal, id);
    if (executions.length === 0) {
      throw new ConductorError(
        'not-found',
        'The engine has no history of that run: it keeps 30 days, and a pure tool called over MCP has none.',
        {
          hint: `\`conductor inspect ${id}\` still shows it.`,
        },
      );
    }
    const workflows = await homeCli.host.replayWorkflows(temporal, executions);
    const ok = workflows.every(({ problem }) => !problem);
    if (!ok) process.exitCode = EXIT_CODES.failed;
    printResult(options, { id, ok, workflows }, () =>
      formatTable(workflows.map((result) => [result.workflowId, formatReplayResult(result)])),
    );
  });
}

function formatReplayResult({ problem, olderFormat }: ReplayResult): string {
  if (olderFormat === undefined) return problem ?? 'replays';
  return `not replayed: it is of an older format (${olderFormat}; this build runs ${WORKFLOW_FORMAT})`;
}
