import { ConductorError } from '../../../domain/errors.ts';
import { requestControlApi } from '../../../infrastructure/control/client.ts';
import { listRunExecutions } from '../../../services/traces/run-executions.ts';
import { ensureHub } from '../background-hub.ts';
import type { Cli } from '../cli.ts';
import { printToStderr, printToStdout } from '../output.ts';

const WORKFLOWS_PATH = '/namespaces/default/workflows';

const WORKFLOW_TYPE_BY_KIND = {
  chat: 'conversation',
  call: 'toolCall',
  schedule: 'scheduledTask',
  cycle: 'proactiveCycle',
  mission: 'mission',
};

interface UiOptions {
  readonly off?: boolean;
  readonly waiting?: boolean;
  readonly kind?: keyof typeof WORKFLOW_TYPE_BY_KIND;
  readonly channel?: string;
}

export async function runUiCommand(cli: Cli, id: string | undefined, options: UiOptions): Promise<void> {
  const { homeDirectory } = (await cli.getContext()).config;
  if (options.off) {
    await requestControlApi(homeDirectory, '/ui/off');
    return printToStdout('The UI is closed.');
  }
  if (!(await ensureHub(cli)).engine.port)
    throw new ConductorError(
      'configuration',
      "This hub uses an external Temporal, so open that cluster's own UI.",
    );
  const url = await requestControlApi<string>(
    homeDirectory,
    '/ui/on',
    id ? await getRunPagePath(cli, id) : getListPagePath(options),
  );
  if (!url) throw new ConductorError('failed', 'The hub stopped before the UI opened.');
  printToStdout(url);
  printToStderr(
    "The link works once, and shows arguments and results. Until `conductor ui --off`, Temporal's own port, which shows ids only, is open to everyone on this machine.",
  );
  if (cli.isInteractive) await (await import('open')).default(url);
}

async function getRunPagePath(cli: Cli, id: string): Promise<string> {
  const [rootExecution] = await listRunExecutions(
    (await cli.getContext()).db,
    await cli.getTemporalClient(),
    id,
  );
  if (!rootExecution) throw new ConductorError('not-found', 'The engine has no history of that run.');
  return `${WORKFLOWS_PATH}/${rootExecution.workflowId}/${rootExecution.runId}/timeline`;
}

function getListPagePath({ waiting, kind, channel }: UiOptions): string {
  const query = [
    ...(waiting ? ['`WorkflowType`="approval"', '`ExecutionStatus`="Running"'] : []),
    ...(kind ? [`\`WorkflowType\`="${WORKFLOW_TYPE_BY_KIND[kind]}"`] : []),
    ...(channel ? [`\`WorkflowId\` STARTS_WITH ${JSON.stringify(`conversation-${channel}-`)}`] : []),
  ].join(' AND ');
  return query ? `${WORKFLOWS_PATH}?query=${encodeURIComponent(query)}` : WORKFLOWS_PATH;
}
