import { z } from 'zod';
import { ConductorError } from '../../../domain/errors.ts';
import type { PluginSetting } from '../../../domain/tools/plugin.ts';
import type { IConfig } from '../../../domain/tools/sdk.ts';
import { getEnvSetting } from '../../../infrastructure/config/environment.ts';
import type { AppContext } from '../../app-context.ts';

const fieldSchema = z
  .object({
    name: z.string().regex(/^[\w-]+$/),
    label: z.string().optional(),
    type: z.string().optional(),
    description: z.string().optional(),
    secret: z.boolean().optional(),
    required: z.boolean().optional(),
    default: z.unknown().optional(),
  })
  .transform((definition) => ({
    ...definition,
    secret: definition.secret ?? definition.type === 'password',
  }));
const configSchema = z.object({ fields: z.array(fieldSchema) }).default({ fields: [] });

type ConfigField = z.infer<typeof fieldSchema>;

/**
 * Settings access for one plugin. Tracks the keys that the plugin reads, so that a change to one triggers
 * reinitialization.
 */
export class PluginConfig {
  readonly #context: AppContext;
  readonly #pluginName: string;
  readonly #fields: readonly ConfigField[];
  readonly #secrets = new Map<ConfigField, string | undefined>();
  readonly #accessedKeys = new Set<string | undefined>();

  constructor(context: AppContext, pluginName: string, schema: unknown) {
    const parsed = configSchema.safeParse(schema);
    if (!parsed.success)
      throw new ConductorError('invalid', `Its configSchema is broken: ${z.prettifyError(parsed.error)}`);
    this.#context = context;
    this.#pluginName = pluginName;
    this.#fields = parsed.data.fields;
  }

  /** The `IConfig` passed to the plugin. */
  readonly sdkConfig: IConfig = {
    get: <T>(key: string) => {
      this.#accessedKeys.add(key);
      return structuredClone(this.#getValue(key)) as T | undefined;
    },
    set: (key, value) => this.#setValue(key, value),
    getConfigDir: () => this.#context.config.homeDirectory,
    getConfig: () => {
      this.#accessedKeys.add(undefined);
      return structuredClone(this.#context.config.getSettings());
    },
  };

  /** The fields as `Setting` definitions, which `plugins enable` prompts for. */
  get settings(): Record<string, PluginSetting> {
    return Object.fromEntries(
      this.#fields.map(
        ({ name, label = name, description, secret, required, type, default: defaultValue }) => [
          name,
          {
            label: description ? `${label} (${description})` : label,
            secret,
            required,
            type: type === 'number' || type === 'boolean' ? type : undefined,
            default: typeof defaultValue === 'string' ? defaultValue : JSON.stringify(defaultValue),
          },
        ],
      ),
    );
  }

  /** Preloads the secrets, because `IConfig.get` is synchronous. */
  async fetchSecrets(): Promise<void> {
    for (const field of this.#fields.filter(({ secret }) => secret)) {
      this.#secrets.set(field, await this.#context.secrets.get(`${this.#pluginName}.${field.name}`));
    }
  }

  /** Serializes the current value of every key that the plugin has read. */
  getSnapshot(): string {
    const { config } = this.#context;
    return JSON.stringify(
      [...this.#accessedKeys].map((key) => (key === undefined ? config.getSettings() : this.#getValue(key))),
    );
  }

  /**
   * Resolves `key` if it belongs to this plugin. `weather.city` and `plugins.weather.city` are equivalent.
   */
  #resolvePluginKey(key: string): { readonly path: string; readonly field?: ConfigField } | undefined {
    const path = key.replace(/^plugins\./, '');
    if (!path.startsWith(`${this.#pluginName}.`)) return undefined;
    return { path, field: this.#fields.find(({ name }) => path === `${this.#pluginName}.${name}`) };
  }

  #getValue(key: string): unknown {
    const { config } = this.#context;
    const pluginKey = this.#resolvePluginKey(key);
    if (!pluginKey) return config.get(key);
    const { path, field } = pluginKey;
    const override = field?.secret ? this.#secrets.get(field) : getEnvSetting(config.env, path);
    const value = override ?? config.get(`plugins.${path}`) ?? config.get(path) ?? field?.default;
    if (typeof value !== 'string') return value;
    if (field?.type === 'boolean') return z.stringbool().catch(false).parse(value);
    return field?.type === 'number' ? Number(value) : value;
  }

  async #setValue(key: string, value: unknown): Promise<void> {
    const { config, secrets } = this.#context;
    const pluginKey = this.#resolvePluginKey(key);
    if (!pluginKey?.field?.secret) return config.set(pluginKey ? `plugins.${pluginKey.path}` : key, value);
    const text = typeof value === 'string' || value === undefined ? value : JSON.stringify(value);
    this.#secrets.set(pluginKey.field, text);
    await (text === undefined ? secrets.delete(pluginKey.path) : secrets.set(pluginKey.path, text));
  }
}
