import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import type { Observation, Plugin } from '../../../domain/tools/plugin.ts';
import type * as sdk from '../../../domain/tools/sdk.ts';
import type { AppContext } from '../../app-context.ts';
import { adaptPluginTool } from './adapt-tool.ts';
import { importPlugin } from './import-plugin.ts';
import { PluginConfig } from './plugin-config.ts';
import { PLUGIN_LOAD_TIMEOUT_MS, runWithTimeout } from './timeouts.ts';

const GET_CONTEXT_TIMEOUT_MS = 30_000;

interface ImportedPlugin {
  readonly definition: sdk.Plugin | sdk.ShortPlugin;
  readonly config: PluginConfig;
}

/** One version of a plugin file. An error in it marks only that plugin as unusable. */
export class PluginFile {
  readonly #context: AppContext;
  readonly #file: string;
  #imported: ImportedPlugin | undefined;
  #initialized: { readonly plugin: Plugin; readonly snapshot: string } | undefined;

  constructor(context: AppContext, file: string) {
    this.#context = context;
    this.#file = file;
  }

  /**
   * Failures are not cached, because the cause may be outside the file, such as a dependency that is
   * installed later.
   */
  async #importFile(): Promise<ImportedPlugin> {
    const definition = await importPlugin(this.#context.config.homeDirectory, this.#file);
    return {
      definition,
      config: new PluginConfig(this.#context, definition.name, definition.configSchema),
    };
  }

  /**
   * Returns the plugin for the current settings. Reinitializes it only if a setting that it read has changed.
   */
  async loadPlugin(): Promise<Plugin> {
    let basePlugin = createEmptyPlugin(basename(this.#file).replace(/\.m?js$/, ''));
    try {
      this.#imported ??= await this.#importFile();
      const { definition, config } = this.#imported;
      const { name, description, hints } = definition;
      basePlugin = {
        ...createEmptyPlugin(name),
        description: typeof description === 'string' ? description : '',
        hints: Array.isArray(hints) ? hints.map(String) : [],
        settings: config.settings,
      };
      if (this.#context.config.getSettings().plugins.disabled.includes(name)) return basePlugin;
      await config.fetchSecrets();
      if (this.#initialized?.snapshot !== config.getSnapshot()) {
        this.#initialized = undefined;
        const plugin = { ...basePlugin, ...(await initializePlugin(definition, config.sdkConfig)) };
        this.#initialized = { plugin, snapshot: config.getSnapshot() };
      }
      return this.#initialized.plugin;
    } catch (error) {
      const reason = `plugins/${basename(this.#file)}: ${toConductorError(error).messageWithHint}`;
      return {
        ...basePlugin,
        loadError: this.#context.secrets.redact(reason).replace(/\s+/g, ' ').slice(0, 500),
      };
    }
  }
}

function createEmptyPlugin(name: string): Plugin {
  return {
    name,
    description: '',
    hints: [],
    access: 'granted',
    enabledByDefault: true,
    source: 'home',
    tools: [],
  };
}

async function initializePlugin(
  plugin: sdk.Plugin | sdk.ShortPlugin,
  config: sdk.IConfig,
): Promise<Pick<Plugin, 'tools' | 'observe'>> {
  await runWithTimeout('initialize()', PLUGIN_LOAD_TIMEOUT_MS, () => plugin.initialize?.(config));
  if (
    !(await runWithTimeout('isConfigured()', PLUGIN_LOAD_TIMEOUT_MS, () => plugin.isConfigured?.() ?? true))
  ) {
    throw new ConductorError('configuration', 'It is not configured.', {
      hint: `Run \`conductor plugins enable ${plugin.name}\`.`,
    });
  }
  const tools = await runWithTimeout('getTools()', PLUGIN_LOAD_TIMEOUT_MS, () =>
    'getTools' in plugin ? plugin.getTools() : plugin.tools,
  );
  if (!Array.isArray(tools)) throw new ConductorError('invalid', 'Its tools must be an array.');

  async function collectObservations(): Promise<Observation[]> {
    const text = await runWithTimeout('getContext()', GET_CONTEXT_TIMEOUT_MS, () => plugin.getContext?.());
    if (typeof text !== 'string' || !text.trim()) return [];
    return [{ key: createHash('sha256').update(text).digest('hex').slice(0, 16), text, untrusted: true }];
  }
  return {
    tools: await Promise.all(tools.map(adaptPluginTool)),
    ...(plugin.getContext && { observe: collectObservations }),
  };
}
