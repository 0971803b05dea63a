import type { Plugin } from '../../../domain/tools/plugin.ts';
import type { Cli } from '../cli.ts';
import { formatTable, type OutputOptions, printResult } from '../output.ts';

export interface PluginStatus extends Pick<Plugin, 'name' | 'description'> {
  readonly source: NonNullable<Plugin['source']> | 'built-in';
  readonly enabled: boolean;
  readonly tools: number;
  readonly problems: readonly string[];
}

export async function listPluginStatuses(cli: Cli): Promise<PluginStatus[]> {
  const context = await cli.getContext();
  const { all: allPlugins, enabled, errors } = await cli.host.loadCatalog(context);
  // An invalid MCP server entry, or a directory of invalid skills, yields a load error but no plugin.
  const unloadedPlugins = [...new Set(errors.map(({ plugin }) => plugin))]
    .filter((name) => !allPlugins.some((plugin) => plugin.source && plugin.name === name))
    .map(
      (name) => ({ name, description: '', tools: [], source: name === 'skills' ? 'skills' : 'mcp' }) as const,
    );
  return [...allPlugins, ...unloadedPlugins].map((plugin) => ({
    name: plugin.name,
    description: plugin.description,
    source: plugin.source ?? 'built-in',
    enabled: enabled.some((other) => other === plugin),
    tools: plugin.tools.length,
    problems: errors
      .filter((loadError) => plugin.source && loadError.plugin === plugin.name)
      .map(({ reason }) => reason),
  }));
}

export async function showPlugins(cli: Cli, options: OutputOptions): Promise<void> {
  printResult(options, await listPluginStatuses(cli), (plugins) =>
    formatTable(
      plugins.map(({ name, enabled, source, description, problems }) => [
        name,
        enabled ? 'on' : 'off',
        source,
        problems.join(' ') || description,
      ]),
    ),
  );
}
