import { toConductorError } from '../../../domain/errors.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import { getHubStatus } from '../../../infrastructure/control/client.ts';
import { findPerson } from '../../../services/people/people.ts';
import { findStuckRuns } from '../../../services/recovery/stuck-runs.ts';
import { createPluginContext } from '../../../services/tool-calls/plugin-context.ts';
import {
  type CheckFinding,
  createProblem,
  createWarning,
  type DiagnosticCheck,
  defaultToOk,
} from './finding.ts';

const PLUGIN_CHECK_TIMEOUT_MS = 15_000;

export const checkModels: DiagnosticCheck = async (context, cli) => {
  const access = await cli.host.getModelInspector(context);
  const chain = await access.getFailoverChain();
  if (chain.length === 0) return [createProblem('No model is set up.', 'Run `conductor ai setup`.')];
  return Promise.all(
    chain.map(async ({ selection, apiKey }): Promise<CheckFinding> => {
      const name = `${selection.provider} ${(await access.inspect(selection)).model}`.trim();
      try {
        if ((await access.probe(selection, apiKey)).calledTool)
          return { level: 'ok', text: `${name} answers` };
        return createWarning(
          `${name} answers, but called no tool.`,
          'Choose another with `conductor ai switch`.',
        );
      } catch (error) {
        const { message, hint } = toConductorError(error);
        return createProblem(
          `${name}: ${message}`,
          hint ?? 'Check its address and key with `conductor ai setup`.',
        );
      }
    }),
  );
};

export const checkPlugins: DiagnosticCheck = async (context, cli) => {
  const { enabled, errors: loadErrors } = await cli.host.loadCatalog(context);
  const owner = await findPerson(context.db, context.config.getSettings(), OWNER_ID);
  const checkFailures = await Promise.all(
    enabled.map(async (plugin) => {
      try {
        if (owner)
          await plugin.checkCredentials?.(
            createPluginContext(context, plugin, owner, AbortSignal.timeout(PLUGIN_CHECK_TIMEOUT_MS)),
          );
        return [];
      } catch (error) {
        const { message, hint } = toConductorError(error);
        return [
          createProblem(
            `${plugin.name}: ${message}`,
            hint ?? `Try \`conductor plugins enable ${plugin.name}\` again.`,
          ),
        ];
      }
    }),
  );
  const loadFailures = loadErrors.map(({ plugin, reason }) =>
    createProblem(`${plugin}: ${reason}`, 'Mend it, or remove or disable it.'),
  );
  return defaultToOk([...loadFailures, ...checkFailures.flat()], `${enabled.length} on`);
};

export const checkHub: DiagnosticCheck = async ({ config, db }) => {
  const hub = await getHubStatus(config.homeDirectory);
  if (!hub)
    return [
      createWarning(
        'It is not running, so chats and workflows were not checked.',
        'Run `conductor start --detach`.',
      ),
    ];
  const failingChannels = Object.entries(hub.channels).filter(([, { state }]) => state === 'failing');
  return defaultToOk(
    [
      ...failingChannels.map(([name, health]) =>
        createProblem(`${name}: ${health.problem}`, `If it lasts, run \`conductor ${name} setup\`.`),
      ),
      ...(await findStuckRuns(db)).map(({ id }) =>
        createProblem(
          `Run ${id} is stuck.`,
          `\`conductor inspect ${id}\` shows where, and \`conductor logs\` why.`,
        ),
      ),
    ],
    `running (process ${hub.pid})`,
  );
};

/**
 * Replays the open workflows against this build, since the hub may still run the previous one after an
 * upgrade.
 */
export const checkWorkflows: DiagnosticCheck = async ({ config }, cli) => {
  if (!(await getHubStatus(config.homeDirectory))) return [];
  const temporal = await cli.getTemporalClient();
  const { listOpenWorkflows } = await import('../../../infrastructure/temporal/open-workflows.ts');
  const openExecutions = await listOpenWorkflows(temporal);
  const replayResults =
    openExecutions.length > 0 ? await cli.host.replayWorkflows(temporal, openExecutions) : [];
  const outdatedCount = replayResults.filter((result) => result.olderFormat !== undefined).length;
  const fix = "Terminate it in Temporal's UI (`conductor ui`). The hub starts it afresh from the store.";
  return defaultToOk(
    replayResults
      .filter((result) => result.problem)
      .map((result) => createProblem(`${result.workflowId} does not replay: ${result.problem}`, fix)),
    outdatedCount > 0
      ? `${replayResults.length} open; ${outdatedCount} of an older format, which the hub replaces when it is restarted`
      : `${replayResults.length} open, and all replay on this build`,
  );
};
