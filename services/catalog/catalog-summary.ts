// Catalog summary, cached in the home directory so that a command can list tools without opening the store or
// loading plugins.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Config } from '../../domain/ports.ts';
import type { Settings } from '../../domain/settings/settings.ts';
import type { Catalog, PluginLoadError } from '../../domain/tools/plugin.ts';
import type { JsonSchema, Tool } from '../../domain/tools/tool.ts';
import { getHomeDirectory } from '../../infrastructure/config/environment.ts';
import { readCache, writeCache } from '../../infrastructure/files/cache-file.ts';
import {
  getFileFingerprint,
  getToolCacheDirectory,
  listDirectory,
  listPluginFiles,
  listSkillFiles,
} from '../../infrastructure/files/home-files.ts';

export interface ToolSummary extends Pick<Tool, 'name' | 'description' | 'effect' | 'repeatable'> {
  readonly schema: JsonSchema;
  readonly builtIn: boolean;
}

export interface CatalogSummary {
  readonly tools: readonly ToolSummary[];
  readonly errors: readonly PluginLoadError[];
}

type Env = Config['env'];

const getCachePath = (env: Env): string => join(getHomeDirectory(env), 'cache', 'catalog.json');

/** Hashes every input of the catalog: the installed program, the settings and the user's files. */
export function computeCatalogKey(env: Env): string {
  const homeDirectory = getHomeDirectory(env);
  const toolCacheDirectory = getToolCacheDirectory(homeDirectory);
  const files = [
    fileURLToPath(import.meta.url),
    join(homeDirectory, 'config.json'),
    ...listPluginFiles(homeDirectory),
    ...listSkillFiles(homeDirectory),
    ...listDirectory(toolCacheDirectory).map((name) => join(toolCacheDirectory, name)),
  ];
  const variables = Object.keys(env)
    .filter((name) => name.startsWith('CONDUCTOR_') && name !== 'CONDUCTOR_HOME' && env[name])
    .sort();
  const inputs = [
    ...files.map((file) => [file, getFileFingerprint(file)]),
    ...variables.map((name) => [name, env[name]]),
  ];
  return createHash('sha256').update(JSON.stringify(inputs)).digest('hex');
}

/**
 * Returns the current summary, or `undefined` if computing it requires opening the store or loading a plugin.
 */
export async function tryLoadCatalogSummary(env: Env): Promise<CatalogSummary | undefined> {
  const key = computeCatalogKey(env);
  const cached = readCache<CatalogSummary>(getCachePath(env), key);
  if (cached) return cached;
  const [{ loadBuiltInCatalog }, { loadConfig }] = await Promise.all([
    import('./built-in-catalog.ts'),
    import('../../infrastructure/config/config.ts'),
  ]);
  const config = loadConfig(env);
  const catalog = loadBuiltInCatalog(config);
  if (!catalog) return undefined;
  const summary = await summarizeCatalog(catalog, config.getSettings());
  await writeCache(getCachePath(env), key, summary).catch(() => {});
  return summary;
}

/** Compute `key` before building `catalog`, so that a concurrent change invalidates the cached summary. */
export async function saveCatalogSummary(config: Config, key: string, catalog: Catalog): Promise<void> {
  const file = getCachePath(config.env);
  const cached = readCache<CatalogSummary>(file, key);
  if (cached && JSON.stringify(cached.errors) === JSON.stringify(catalog.errors)) return;
  await writeCache(file, key, await summarizeCatalog(catalog, config.getSettings()));
}

export async function summarizeCatalog(catalog: Catalog, { security }: Settings): Promise<CatalogSummary> {
  const { getToolJsonSchema } = await import('../../domain/tools/tool.ts');
  const tools = catalog.enabled.flatMap((plugin) =>
    plugin.tools
      .filter((tool) => security.approvals[tool.name] !== 'refuse')
      .map((tool) => {
        const { name, description, effect, repeatable } = tool;
        const builtIn = plugin.source === undefined;
        return { name, description, effect, repeatable, builtIn, schema: getToolJsonSchema(tool) };
      }),
  );
  return { tools, errors: catalog.errors };
}
