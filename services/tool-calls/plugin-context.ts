import { ConductorError } from '../../domain/errors.ts';
import type { Person } from '../../domain/person.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';
import { getEnvSetting, toEnvVariableName } from '../../infrastructure/config/environment.ts';
import { createHttpClient } from '../../infrastructure/http/client.ts';
import { createHostValidator, createValidatingTransport } from '../../infrastructure/http/host-validator.ts';
import type { AppContext } from '../app-context.ts';

/** Creates the context for `plugin`: its HTTP clients and access to its own settings only. */
export function createPluginContext(
  appContext: AppContext,
  plugin: Plugin,
  caller: Person,
  signal: AbortSignal,
): PluginContext {
  async function getOptionalSetting(name: string): Promise<string | undefined> {
    const definition = plugin.settings?.[name];
    const path = `${plugin.name}.${name}`;
    const value = definition?.secret
      ? await appContext.secrets.get(path)
      : (getEnvSetting(appContext.config.env, path) ?? appContext.config.get(`plugins.${path}`));
    if (value === undefined || value === null) return definition?.default;
    return typeof value === 'string' ? value : JSON.stringify(value);
  }

  async function getRequiredSetting(name: string): Promise<string> {
    const value = await getOptionalSetting(name);
    if (value !== undefined) return value;
    throw new ConductorError(
      'configuration',
      `${plugin.name} lacks a setting: ${plugin.settings?.[name]?.label ?? name}.`,
      {
        hint: `Run \`conductor plugins enable ${plugin.name}\`, or set ${toEnvVariableName(`${plugin.name}.${name}`)}.`,
      },
    );
  }

  async function saveSetting(name: string, value: string): Promise<void> {
    const path = `${plugin.name}.${name}`;
    if (getEnvSetting(appContext.config.env, path) !== undefined) {
      throw new ConductorError('configuration', `${toEnvVariableName(path)} fixes this setting.`, {
        hint: 'Change it there.',
      });
    }
    if (plugin.settings?.[name]?.secret) await appContext.secrets.set(path, value);
    else appContext.config.set(`plugins.${path}`, value);
  }

  const validateHost = createHostValidator(appContext.config.getSettings().security.allowed_hosts);
  const publicHttp = createHttpClient(signal, createValidatingTransport(validateHost));
  return {
    http: createHttpClient(signal),
    publicHttp,
    validateHost,
    signal,
    caller,
    getSetting: getRequiredSetting,
    getOptionalSetting,
    saveSetting,
  };
}
