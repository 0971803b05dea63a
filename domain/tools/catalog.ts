import type { Settings } from '../settings/settings.ts';
import type { Catalog, CatalogEntry, Plugin, PluginLoadError } from './plugin.ts';

/** Name prefix that selects the built-in plugin when a user plugin has the same name. */
export const BUILT_IN_PLUGIN_PREFIX = 'built-in:';

function isPluginEnabled(plugin: Plugin, settings: Settings): boolean {
  const { enabled, disabled } = settings.plugins;
  if (plugin.internal) return true;
  if (disabled.includes(plugin.name)) return false;
  if (!plugin.source && disabled.includes(BUILT_IN_PLUGIN_PREFIX + plugin.name)) return false;
  if (plugin.isImplicitlyEnabled?.(settings)) return true;
  return (
    plugin.enableSetting?.isEnabled(settings) ?? (plugin.enabledByDefault || enabled.includes(plugin.name))
  );
}

/** Names of tools that Conductor provides outside any plugin. */
const RESERVED_TOOL_NAME_PATTERN = /^conductor_(ask|status)$/;

function findToolNameConflict(
  plugin: Plugin,
  registeredTools: ReadonlyMap<string, CatalogEntry>,
): string | undefined {
  const toolNames = new Set<string>();
  for (const { name } of plugin.tools) {
    const ownerName = RESERVED_TOOL_NAME_PATTERN.test(name)
      ? 'Conductor'
      : registeredTools.get(name)?.plugin.name;
    if (ownerName) return `The tool name ${name} is taken by ${ownerName}.`;
    if (toolNames.has(name)) return `It has two tools named ${name}.`;
    toolNames.add(name);
  }
  return undefined;
}

/** Indexes the tools of enabled plugins. On a tool name conflict, the later plugin is excluded entirely. */
export function buildCatalog(
  plugins: readonly Plugin[],
  settings: Settings,
  loadErrors: readonly PluginLoadError[] = [],
): Catalog {
  const entries = new Map<string, CatalogEntry>();
  const enabled: Plugin[] = [];
  const errors = [...loadErrors];
  for (const plugin of plugins.filter((candidate) => isPluginEnabled(candidate, settings))) {
    const reason = plugin.loadError ?? findToolNameConflict(plugin, entries);
    if (reason) {
      errors.push({ plugin: plugin.name, reason });
      continue;
    }
    if (!plugin.internal) enabled.push(plugin);
    for (const tool of plugin.tools) {
      for (const name of [tool.name, ...(tool.aliases ?? [])]) entries.set(name, { plugin, tool });
    }
  }
  return {
    all: plugins.filter((plugin) => !plugin.internal),
    enabled,
    errors,
    find: (name) => entries.get(name),
  };
}

export function listCatalogEntries(plugins: readonly Plugin[]): CatalogEntry[] {
  return plugins.flatMap((plugin) => plugin.tools.map((tool) => ({ plugin, tool })));
}
