import { Mutex } from 'async-mutex';
import { buildCatalog } from '../../domain/tools/catalog.ts';
import type { Catalog, Plugin, PluginLoader } from '../../domain/tools/plugin.ts';
import type { AppContext } from '../app-context.ts';
import { computeCatalogKey, saveCatalogSummary } from './catalog-summary.ts';
import { createHomePluginSource } from './home-plugins/plugin-source.ts';
import { createMcpPluginSource } from './mcp-servers/plugin-source.ts';
import { createSkillPluginSource } from './skills.ts';

export interface CatalogOptions {
  /** Whether an MCP server may be started only to list its tools. */
  readonly discoverTools?: boolean;
}

/** Returns a getter that rebuilds the catalog whenever the settings or the user's plugin files change. */
export function watchCatalog(
  context: AppContext,
  builtInPlugins: readonly Plugin[],
  options: CatalogOptions,
): () => Promise<Catalog> {
  const { config } = context;
  const loaders: PluginLoader[] = [
    createSkillPluginSource(config.homeDirectory),
    createHomePluginSource(context),
    createMcpPluginSource(context, options),
  ];
  // Serializes builds, so that no plugin is initialized concurrently.
  const buildMutex = new Mutex();
  let cached: { readonly key: string; readonly catalog: Promise<Catalog> } | undefined;

  async function loadCatalog(key: string): Promise<Catalog> {
    const results = await Promise.all(loaders.map((load) => load()));
    const plugins = [...builtInPlugins, ...results.flatMap((result) => result.plugins)];
    const catalog = buildCatalog(
      plugins,
      config.getSettings(),
      results.flatMap((result) => result.errors),
    );
    // The summary is only a cache that speeds up some commands, so a write error is ignored.
    await saveCatalogSummary(config, key, catalog).catch(() => {});
    return catalog;
  }

  return () => {
    const key = computeCatalogKey(config.env);
    if (cached?.key === key) return cached.catalog;
    const catalog = buildMutex.runExclusive(() => loadCatalog(key));
    cached = { key, catalog };
    catalog.catch(() => {
      if (cached?.catalog === catalog) cached = undefined;
    });
    return catalog;
  };
}
