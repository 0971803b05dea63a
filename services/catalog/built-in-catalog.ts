// Metadata of the built-in plugins, generated at build time so that tools can be listed without importing
// plugin code.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Config } from '../../domain/ports.ts';
import { buildCatalog } from '../../domain/tools/catalog.ts';
import type { Catalog, Plugin } from '../../domain/tools/plugin.ts';
import { getToolJsonSchema } from '../../domain/tools/tool.ts';
import { listPluginFiles, listSkillFiles } from '../../infrastructure/files/home-files.ts';

const METADATA_FILE = new URL('built-in-plugins.json', import.meta.url);

export function writeBuiltInMetadata(plugins: readonly Plugin[]): void {
  const metadata = plugins.map(({ name, enabledByDefault, enableSetting: setting, tools }) => ({
    name,
    enabledByDefault,
    enableSetting: setting,
    tools: tools.map((tool) => ({ ...tool, input: undefined, jsonSchema: getToolJsonSchema(tool) })),
  }));
  writeFileSync(METADATA_FILE, JSON.stringify(metadata));
}

/**
 * Returns a catalog whose tools can be listed but not run, or `undefined` if the home has a plugin, skill or
 * MCP server of its own.
 */
export function loadBuiltInCatalog(config: Config): Catalog | undefined {
  const settings = config.getSettings();
  const userExtensions = [
    ...listPluginFiles(config.homeDirectory),
    ...listSkillFiles(config.homeDirectory),
    ...Object.keys(settings.mcp.servers),
  ];
  if (userExtensions.length > 0 || !existsSync(METADATA_FILE)) return undefined;
  const metadata: Plugin[] = JSON.parse(readFileSync(METADATA_FILE, 'utf8'));
  const plugins = metadata.map(({ enableSetting: setting, ...plugin }) => ({
    ...plugin,
    enableSetting: setting && { path: setting.path, isEnabled: () => Boolean(config.get(setting.path)) },
  }));
  return buildCatalog(plugins, settings);
}
