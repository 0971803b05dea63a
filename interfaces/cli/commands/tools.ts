import { isRiskyEffect } from '../../../domain/policy/policy.ts';
import type { Cli } from '../cli.ts';
import { formatTable, type OutputOptions, printResult } from '../output.ts';

export async function showTools(
  cli: Cli,
  options: OutputOptions & { readonly allPlugins?: boolean },
): Promise<void> {
  const context = await cli.getContext();
  const catalog = await cli.host.loadCatalog(context);
  const overrides = context.config.getSettings().security.approvals;
  const toolSummaries = (options.allPlugins ? catalog.all : catalog.enabled).flatMap((plugin) =>
    plugin.tools.map(({ name, description, effect }) => ({
      name,
      plugin: plugin.name,
      description,
      requiresApproval: overrides[name] ? overrides[name] === 'ask' : isRiskyEffect(effect),
    })),
  );
  printResult(options, toolSummaries, (rows) =>
    formatTable(
      rows.map((tool) => [tool.plugin, tool.name, tool.requiresApproval ? 'asks' : '', tool.description]),
    ),
  );
}
