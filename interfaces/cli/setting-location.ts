import { ConductorError } from '../../domain/errors.ts';
import { PROVIDER_NAMES } from '../../domain/models/model.ts';
import {
  getSettingSchema,
  listSettingPaths,
  type SettingSchema,
} from '../../domain/settings/setting-paths.ts';
import { OAUTH_SERVICES } from '../../domain/tools/oauth.ts';
import type { Cli } from './cli.ts';

/** Location of a setting: a name in the encrypted secret store, or a path in config.json. */
export interface SettingLocation {
  readonly path: string;
  readonly isSecret?: boolean;
  readonly schema?: SettingSchema;
}

const SECRET_NAMES = [
  // The key of a `compatible` provider is stored per host, and is set through `ai.api_key`.
  ...PROVIDER_NAMES.filter((provider) => provider !== 'compatible').map((provider) => `${provider}.apiKey`),
  ...OAUTH_SERVICES.flatMap((account) =>
    ['clientId', 'clientSecret', 'refreshToken'].map((name) => `${account}.${name}`),
  ),
  'telegram.token',
  'slack.botToken',
  'slack.appToken',
];

/** Maps `ai.base_url`, `ai.baseUrl` and `AI.base-url` to the same name. */
const normalizeName = (name: string): string => name.toLowerCase().replace(/[-_]/g, '');

export async function resolveSettingLocation(cli: Cli, key: string): Promise<SettingLocation> {
  if (!/^[^.\s=]+(\.[^.\s=]+)*$/.test(key))
    throw new ConductorError('invalid', `"${key}" is not a setting's name, such as user.timezone.`);
  const name = normalizeName(key).replace('telegram.bottoken', 'telegram.token');
  const path = listSettingPaths().find((candidate) => normalizeName(candidate) === name) ?? key;
  const schema = getSettingSchema(path);
  if (schema) return { path, schema };
  const secretName = SECRET_NAMES.find((candidate) => normalizeName(candidate) === name);
  if (secretName) return { path: secretName, isSecret: true };

  const context = await cli.getContext();
  if (name === 'ai.apikey') {
    const access = await cli.host.getModelInspector(context);
    const [primary] = await access.getFailoverChain();
    if (primary) return { path: (await access.inspect(primary.selection)).keyName, isSecret: true };
    throw new ConductorError('configuration', 'A key belongs to a provider.', {
      hint: 'Set ai.provider first.',
    });
  }
  for (const plugin of (await cli.host.loadCatalog(context)).all) {
    for (const [field, { secret: isSecret, type = 'string' }] of Object.entries(plugin.settings ?? {})) {
      const qualifiedName = `${plugin.name}.${field}`;
      if (normalizeName(qualifiedName) !== name.replace(/^plugins\./, '')) continue;
      return isSecret
        ? { path: qualifiedName, isSecret: true }
        : { path: `plugins.${qualifiedName}`, schema: { type } };
    }
  }
  return { path };
}

/** Returns the paths at or under `path` whose names indicate a secret, which config.json must not contain. */
export function findPlaintextSecretPaths(path: string, value: unknown): string[] {
  if (typeof value === 'object' && value !== null)
    return Object.entries(value).flatMap(([key, child]) => findPlaintextSecretPaths(`${path}.${key}`, child));
  const hasSecretName = /(apikey|\.key|token|secret|password|passphrase|authorization)$/.test(
    normalizeName(path),
  );
  return hasSecretName && value !== undefined && !getSettingSchema(path) ? [path] : [];
}
