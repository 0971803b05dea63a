import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import type { Plugin, PluginSetting } from '../../domain/tools/plugin.ts';
import { getEnvSetting, toEnvVariableName } from '../../infrastructure/config/environment.ts';
import type { AppContext } from '../../services/app-context.ts';

type SettingValue = string | number | boolean;
export type PluginSettingValues = ReadonlyMap<string, SettingValue | undefined>;

const SETTING_PARSERS = {
  number: { schema: z.coerce.number(), errorMessage: 'must be a number, such as 2.5' },
  boolean: { schema: z.stringbool(), errorMessage: 'must be yes or no' },
};

/** Returns the stored value of `field`, ignoring environment overrides. */
async function getStoredValue(
  { config, secrets }: AppContext,
  plugin: Plugin,
  field: string,
): Promise<SettingValue | undefined> {
  const path = `${plugin.name}.${field}`;
  return plugin.settings?.[field]?.secret
    ? secrets.getStored(path)
    : (config.get(`plugins.${path}`) as SettingValue | undefined);
}

/** Stores `values`, encrypting secret fields, and returns the previous values. */
export async function savePluginSettings(
  context: AppContext,
  plugin: Plugin,
  values: PluginSettingValues,
): Promise<PluginSettingValues> {
  const previousValues = new Map<string, SettingValue | undefined>();
  for (const [field, value] of values) {
    const path = `${plugin.name}.${field}`;
    previousValues.set(field, await getStoredValue(context, plugin, field));
    if (!plugin.settings?.[field]?.secret) context.config.set(`plugins.${path}`, value);
    else
      await (value === undefined ? context.secrets.delete(path) : context.secrets.set(path, String(value)));
  }
  return previousValues;
}

/**
 * Collects values from `flags`, the environment and, if `isInteractive`, prompts, in that order of
 * precedence.
 */
export async function collectPluginSettings(
  context: AppContext,
  plugin: Plugin,
  flags: Readonly<Record<string, string>>,
  isInteractive: boolean,
): Promise<PluginSettingValues> {
  const settings = plugin.settings ?? {};
  const unknownField = Object.keys(flags).find((field) => !Object.hasOwn(settings, field));
  if (unknownField) {
    throw new ConductorError(
      'invalid',
      `${plugin.name} has no setting ${unknownField}. It has: ${Object.keys(settings).join(', ') || 'none'}.`,
    );
  }
  const values = new Map<string, SettingValue>();
  const missing: string[] = [];
  for (const [field, setting] of Object.entries(settings)) {
    const path = `${plugin.name}.${field}`;
    // Optional settings of built-in plugins, such as API URLs, rarely change and are not prompted for.
    const shouldCollect = setting.required || plugin.source === 'home';
    const hasStoredValue = (await getStoredValue(context, plugin, field)) !== undefined;
    let text = flags[field] ?? (shouldCollect ? getEnvSetting(context.config.env, path) : undefined);
    if (!text && shouldCollect && isInteractive) text = await promptForSetting(setting, hasStoredValue);
    const errorMessage = text && validateSetting(setting, text);
    if (errorMessage) throw new ConductorError('invalid', `${field} ${errorMessage}.`);
    if (text) values.set(field, setting.type ? SETTING_PARSERS[setting.type].schema.parse(text) : text);
    else if (setting.required && !hasStoredValue && setting.default === undefined) {
      missing.push(`  ${setting.label}: --set ${field}=VALUE, or ${toEnvVariableName(path)}`);
    }
  }
  if (missing.length > 0)
    throw new ConductorError('configuration', `${plugin.name} needs:\n${missing.join('\n')}`);
  return values;
}

function validateSetting({ type }: PluginSetting, text: string): string | undefined {
  return type && !SETTING_PARSERS[type].schema.safeParse(text).success
    ? SETTING_PARSERS[type].errorMessage
    : undefined;
}

/** Returns an empty string if the user keeps the stored or default value, or skips the setting. */
export async function promptForSetting(setting: PluginSetting, hasStoredValue: boolean): Promise<string> {
  const { isCancel, password, text } = await import('@clack/prompts');
  const defaultAction = hasStoredValue
    ? 'keep the present one'
    : setting.default === undefined
      ? 'skip'
      : `use ${setting.default}`;
  const isRequired = setting.required && defaultAction === 'skip';
  const answer = await (setting.secret ? password : text)({
    message: isRequired ? setting.label : `${setting.label} (Enter to ${defaultAction})`,
    validate(input = '') {
      if (!input.trim()) return isRequired ? 'This is needed.' : undefined;
      const errorMessage = validateSetting(setting, input.trim());
      return errorMessage && `It ${errorMessage}.`;
    },
  });
  if (isCancel(answer)) throw new ConductorError('failed', 'Cancelled. Nothing was changed.');
  return (answer ?? '').trim();
}
