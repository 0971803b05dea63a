import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import type { Config } from '../../../domain/ports.ts';
import { BUILT_IN_PLUGIN_PREFIX } from '../../../domain/tools/catalog.ts';
import type { OAuthService } from '../../../domain/tools/oauth.ts';
import type { Plugin } from '../../../domain/tools/plugin.ts';
import type { AppContext } from '../../../services/app-context.ts';
import { readOAuthGrant, readSeedToken } from '../../../services/oauth/grants.ts';
import { OAUTH_PROVIDERS } from '../../../services/oauth/providers.ts';
import { findPerson } from '../../../services/people/people.ts';
import { createPluginContext } from '../../../services/tool-calls/plugin-context.ts';
import type { Cli } from '../cli.ts';
import { parseKeyValuePairs } from '../key-value-pairs.ts';
import { printToStderr, printToStdout } from '../output.ts';
import { collectPluginSettings, promptForSetting, savePluginSettings } from '../plugin-settings.ts';

const CHECK_TIMEOUT_MS = 30_000;
const ALLOWED_PATHS_SETTING = 'security.filesystem_access.allowed_paths';

export interface EnablePluginOptions {
  readonly set?: readonly string[];
  readonly path?: readonly string[];
}

/**
 * Collects the plugin's settings, enables it and runs its check. Returns true if it loads and the check
 * passes.
 */
export async function enablePlugin(
  cli: Cli,
  name: string,
  options: EnablePluginOptions = {},
): Promise<boolean> {
  const context = await cli.getContext();
  const { config } = context;
  const plugin = await findPlugin(cli, name);
  const newSettings = await collectPluginSettings(
    context,
    plugin,
    parseKeyValuePairs('--set', options.set),
    cli.isInteractive && !options.set,
  );
  const isFilesPlugin = plugin.name === 'files' && !plugin.source;
  if (options.path && !isFilesPlugin)
    throw new ConductorError('invalid', '--path is only for the files plugin.');
  if (isFilesPlugin)
    config.set(ALLOWED_PATHS_SETTING, await chooseAllowedDirectories(cli, config, options.path));

  if (cli.isInteractive) await ensureSignedIn(cli, plugin);

  const previousSettings = await savePluginSettings(context, plugin, newSettings);
  try {
    const checkMessage = await runPluginCheck(context, plugin);
    setPluginEnabled(config, plugin, true);
    const errors = (await cli.host.loadCatalog(context)).errors.filter(
      (loadError) => loadError.plugin === plugin.name,
    );
    for (const { reason } of errors) printToStderr(reason);
    if (errors.length === 0) printToStdout(`${plugin.name} is on. ${checkMessage}`.trim());
    return errors.length === 0;
  } catch (error) {
    const { code, messageWithHint } = toConductorError(error);
    // Rejected credentials must not overwrite the previous ones.
    const isRejected = newSettings.size > 0 && (code === 'configuration' || code === 'denied');
    if (isRejected) await savePluginSettings(context, plugin, previousSettings);
    else setPluginEnabled(config, plugin, true);
    const state = isRejected ? 'did not accept that, so it was not kept' : 'is on, but its test failed';
    printToStderr(context.secrets.redact(`${plugin.name} ${state}. ${messageWithHint}`));
    return false;
  }
}

export async function disablePlugin(cli: Cli, name: string): Promise<void> {
  const plugin = await findPlugin(cli, name);
  setPluginEnabled(
    (await cli.getContext()).config,
    plugin,
    false,
    name.startsWith(BUILT_IN_PLUGIN_PREFIX) ? BUILT_IN_PLUGIN_PREFIX + plugin.name : plugin.name,
  );
  printToStdout(`${name} is off.`);
}

/**
 * Prefers a user-installed plugin over a built-in of the same name, unless `name` has the `built-in:` prefix.
 */
async function findPlugin(cli: Cli, name: string): Promise<Plugin> {
  const { all } = await cli.host.loadCatalog(await cli.getContext());
  const normalizeName = (text: string): string => text.toLowerCase().replaceAll('_', '-');
  const plugin =
    all.findLast(
      (candidate) =>
        candidate.name === name || (!candidate.source && BUILT_IN_PLUGIN_PREFIX + candidate.name === name),
    ) ?? all.findLast((candidate) => normalizeName(candidate.name) === normalizeName(name));
  if (plugin) return plugin;
  throw new ConductorError('not-found', `There is no plugin named ${name}.`, {
    hint: '`conductor plugins list` names them.',
  });
}

function setPluginEnabled(
  config: Config,
  plugin: Plugin,
  isEnabled: boolean,
  disabledName = plugin.name,
): void {
  const { name, source, enableSetting: setting } = plugin;
  const { enabled, disabled } = config.getSettings().plugins;
  const aliases = source ? [name] : [name, BUILT_IN_PLUGIN_PREFIX + name];
  const omitAliases = (names: readonly string[]): string[] =>
    names.filter((other) => !aliases.includes(other));
  if (setting) config.set(setting.path, isEnabled);
  // User-installed plugins need no `plugins.enabled` entry, which would also enable a built-in of the same
  // name.
  if (!source)
    config.set('plugins.enabled', isEnabled ? [...omitAliases(enabled), name] : omitAliases(enabled));
  // A plugin with a `switch` setting stays out of `plugins.disabled`, so that the setting alone can re-enable
  // it.
  config.set(
    'plugins.disabled',
    isEnabled || setting ? omitAliases(disabled) : [...omitAliases(disabled), disabledName],
  );
}

async function ensureSignedIn(cli: Cli, { name, source }: Plugin): Promise<void> {
  const account = (Object.keys(OAUTH_PROVIDERS) as OAuthService[]).find((candidate) =>
    Object.hasOwn(OAUTH_PROVIDERS[candidate].scopesByPlugin, name),
  );
  if (source || !account) return;
  const context = await cli.getContext();
  const grant = await readOAuthGrant(context, account);
  const isSignedIn = grant ? !grant.dead : await readSeedToken(context, account);
  if (!isSignedIn) await (await import('./auth.ts')).signInToAccount(cli, account);
}

async function runPluginCheck(context: AppContext, plugin: Plugin): Promise<string> {
  const owner = await findPerson(context.db, context.config.getSettings(), OWNER_ID);
  if (!plugin.checkCredentials || !owner) return '';
  return plugin.checkCredentials(
    createPluginContext(context, plugin, owner, AbortSignal.timeout(CHECK_TIMEOUT_MS)),
  );
}

async function chooseAllowedDirectories(
  cli: Cli,
  config: Config,
  paths: readonly string[] = [],
): Promise<string[]> {
  const existingPaths = config.getSettings().security.filesystem_access.allowed_paths;
  const question = { label: 'A folder that it may read and write', required: true };
  const inputs =
    paths.length === 0 && cli.isInteractive
      ? [await promptForSetting(question, existingPaths.length > 0)]
      : paths;
  const directories = inputs
    .filter(Boolean)
    .map((directory) => resolve(directory.replace(/^~(?=$|[/\\])/, homedir())));
  const invalidPath = directories.find(
    (directory) => !statSync(directory, { throwIfNoEntry: false })?.isDirectory(),
  );
  if (invalidPath) throw new ConductorError('invalid', `${invalidPath} is not a folder.`);
  if (existingPaths.length + directories.length === 0)
    throw new ConductorError('configuration', 'files needs a folder to work in: add --path FOLDER.');
  return [...new Set([...existingPaths, ...directories])];
}
