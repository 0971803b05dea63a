import type { Settings } from '../settings/settings.ts';
import type { PluginContext, Tool } from './tool.ts';

/**
 * Who may use a plugin. `public`: every authorized person. `personal`: everyone, scoped to their own data.
 * `granted`: the owner, and members with a grant. `owner`: only the owner.
 */
export type PluginAccess = 'public' | 'personal' | 'granted' | 'owner';

export interface PluginSetting {
  readonly label: string;
  readonly default?: string;
  /** Defaults to string. */
  readonly type?: 'number' | 'boolean';
  /** Stored encrypted in the database, never in config.json. */
  readonly secret?: boolean;
  /** Prompted for when the plugin is enabled. */
  readonly required?: boolean;
}

/** A fact that a plugin reports to proactive mode. */
export interface Observation {
  /** Deduplication key, such as an email id or a crossed threshold. Changes only on a significant change. */
  readonly key: string;
  readonly text: string;
  /** Whether `text` contains anything that another person wrote. Required, so that no source is trusted by omission. */
  readonly untrusted: boolean;
}

export interface Plugin {
  readonly name: string;
  readonly description: string;
  /** Keywords and short phrases that routing matches against. */
  readonly hints: readonly string[];
  readonly access: PluginAccess;
  /** Whether it is enabled without an entry in `plugins.enabled`. */
  readonly enabledByDefault: boolean;
  /** Whether other settings enable it without an entry in `plugins.enabled`. */
  isImplicitlyEnabled?(settings: Settings): boolean;
  /** A dedicated setting that enables it, instead of `plugins.enabled`. */
  readonly enableSetting?: { readonly path: string; isEnabled(settings: Settings): boolean };
  /** Whether it accesses the hub's machine, and therefore must run on the hub. */
  readonly local?: boolean;
  /** Whether every call requires approval, regardless of waivers. */
  readonly alwaysRequiresApproval?: boolean;
  /** Internal plugins are always enabled, available to every run, and omitted from plugin and tool lists. */
  readonly internal?: boolean;
  readonly settings?: Readonly<Record<string, PluginSetting>>;
  /** Absent for built-in plugins. */
  readonly source?: 'home' | 'mcp' | 'skills';
  /** Why it failed to load. The plugin stays listed so that it can be configured. */
  readonly loadError?: string;
  readonly tools: readonly Tool[];
  /** Verifies the credentials and returns a description of their account. */
  checkCredentials?(context: PluginContext): Promise<string>;
  observe?(context: PluginContext): Promise<readonly Observation[]>;
}

export interface CatalogEntry {
  readonly plugin: Plugin;
  readonly tool: Tool;
}

/** Why a plugin was excluded from the catalog. */
export interface PluginLoadError {
  readonly plugin: string;
  readonly reason: string;
}

export interface PluginLoadResult {
  readonly plugins: readonly Plugin[];
  readonly errors: readonly PluginLoadError[];
}

/** Loads user-installed plugins. Called again whenever their files or the settings change. */
export type PluginLoader = () => Promise<PluginLoadResult>;

/** An immutable snapshot of the plugins, rebuilt whenever they change. */
export interface Catalog {
  readonly all: readonly Plugin[];
  readonly enabled: readonly Plugin[];
  readonly errors: readonly PluginLoadError[];
  /** Finds a tool of an enabled or internal plugin. */
  find(name: string): CatalogEntry | undefined;
}
