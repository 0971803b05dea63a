import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Config } from '../../domain/ports.ts';

type Env = Config['env'];

/** Maps each environment variable to the config.json path that it overrides. */
export const SETTING_VARIABLES: Readonly<Record<string, string>> = {
  CONDUCTOR_PROVIDER: 'ai.provider',
  CONDUCTOR_MODEL: 'ai.model',
  CONDUCTOR_BASE_URL: 'ai.base_url',
  CONDUCTOR_TIMEZONE: 'user.timezone',
  CONDUCTOR_METRICS_PORT: 'metrics.port',
  CONDUCTOR_METRICS_HOST: 'metrics.host',
  TELEGRAM_OWNER_ID: 'telegram.owner_id',
  TELEGRAM_API_ROOT: 'telegram.api_url',
  SLACK_OWNER_ID: 'slack.owner_id',
  SLACK_API_URL: 'slack.api_url',
};

/** Standard vendor variables, used as fallbacks for the `CONDUCTOR_` variables. */
const VENDOR_VARIABLES: Readonly<Record<string, readonly string[]>> = {
  'claude.apiKey': ['ANTHROPIC_API_KEY'],
  'openai.apiKey': ['OPENAI_API_KEY'],
  'gemini.apiKey': ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  'openrouter.apiKey': ['OPENROUTER_API_KEY'],
  'telegram.token': ['TELEGRAM_BOT_TOKEN'],
  'slack.botToken': ['SLACK_BOT_TOKEN'],
  'slack.appToken': ['SLACK_APP_TOKEN'],
};

export function getHomeDirectory(env: Env): string {
  return resolve(env.CONDUCTOR_HOME || join(homedir(), '.conductor'));
}

/** Maps a setting name to its variable: `weather.forecastUrl` becomes `CONDUCTOR_WEATHER_FORECAST_URL`. */
export function toEnvVariableName(name: string): string {
  return `CONDUCTOR_${name.replace(/([a-z\d])([A-Z])/g, '$1_$2').replace(/\W/g, '_')}`.toUpperCase();
}

/** Returns the value in `env` for the secret or plugin setting `name`. */
export function getEnvSetting(env: Env, name: string): string | undefined {
  const variables = [toEnvVariableName(name), ...(VENDOR_VARIABLES[name] ?? [])];
  return variables.map((variable) => env[variable]?.trim()).find(Boolean);
}

/** Returns the SHA-256 digest of each variable in `env` that configures Conductor, keyed by variable name. */
export function hashConfigVariables(env: Env): Record<string, string> {
  const vendorVariables = Object.values(VENDOR_VARIABLES).flat();
  const isConfigVariable = (name: string): boolean =>
    name in SETTING_VARIABLES ||
    vendorVariables.includes(name) ||
    /^(TEMPORAL_|CONDUCTOR_(?!HOME$|BACKUP_|TEMPORAL_BIN$))/.test(name);
  const entries = Object.entries(env).flatMap(([name, value]) =>
    value && isConfigVariable(name) ? [[name, createHash('sha256').update(value).digest('hex')]] : [],
  );
  return Object.fromEntries(entries);
}
