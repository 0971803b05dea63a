import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { ConductorError } from '../../../domain/errors.ts';
import { getEnvSetting, SETTING_VARIABLES } from '../../../infrastructure/config/environment.ts';
import { getHubStatus, requestControlApi } from '../../../infrastructure/control/client.ts';
import type { Cli } from '../cli.ts';
import { type OutputOptions, printResult, printToStderr, printToStdout } from '../output.ts';
import { promptForSetting } from '../plugin-settings.ts';
import {
  findPlaintextSecretPaths,
  resolveSettingLocation,
  type SettingLocation,
} from '../setting-location.ts';
import { parseSettingValue } from '../setting-value.ts';

/** Settings that the hub reads only at startup. */
const RESTART_REQUIRED_PATTERN = /^(temporal|metrics)\b/;

export async function getSetting(cli: Cli, key: string | undefined, options: OutputOptions): Promise<void> {
  const { config, secrets } = await cli.getContext();
  const location = key === undefined ? undefined : await resolveSettingLocation(cli, key);
  let value: unknown = config.getSettings();
  if (location?.isSecret) value = (await secrets.get(location.path)) && '[secret]';
  else if (location) value = getEnvironmentOverride(cli, location) ?? config.get(location.path);
  if (value === undefined) throw new ConductorError('not-found', `${key} is not set.`);
  printResult(options, value, () => (typeof value === 'string' ? value : JSON.stringify(value, null, 2)));
}

export async function setSetting(cli: Cli, key: string, words: readonly string[]): Promise<void> {
  const [, name, inlineValue] = /^([^=]+)=(.*)$/s.exec(key) ?? [];
  if (name && inlineValue !== undefined) return setSetting(cli, name, [inlineValue, ...words]);
  const { config, secrets } = await cli.getContext();
  const location = await resolveSettingLocation(cli, key);
  const { path, schema } = location;
  const input =
    words.length > 0
      ? words.join(schema?.items?.type === 'string' && !words[0]?.startsWith('[') ? ',' : ' ')
      : await readSettingValue(cli, location);

  if (location.isSecret) {
    if (!input.trim()) throw new ConductorError('invalid', `${path} cannot be empty.`);
    await secrets.set(path, String(parseSettingValue(path, input, { type: 'string' })));
    printToStdout(`${path} is stored, encrypted.`);
  } else {
    const value = resolveAllowedPaths(path, parseSettingValue(path, input, schema));
    const [plaintextSecretPath] = findPlaintextSecretPaths(path, value);
    if (plaintextSecretPath) {
      throw new ConductorError(
        'invalid',
        `${plaintextSecretPath} looks like a secret, and config.json holds none.`,
        {
          hint: 'Set it alone, by the name that its plugin declares. For an MCP server, use `conductor mcp add`.',
        },
      );
    }
    config.set(path, value);
    printToStdout(`${path} = ${JSON.stringify(value)}`);
    if (!schema)
      printToStderr(`Conductor has no setting named ${path}. It is kept, in case a plugin reads it.`);
  }
  await handleSettingChange(cli, location);
}

export async function unsetSetting(cli: Cli, key: string): Promise<void> {
  const { config, secrets } = await cli.getContext();
  const location = await resolveSettingLocation(cli, key);
  if (location.isSecret) await secrets.delete(location.path);
  else config.set(location.path, undefined);
  printToStdout(`${location.path} is unset.`);
  await handleSettingChange(cli, location);
}

/** Reads the value from a prompt or stdin, which keeps it out of the shell history. */
async function readSettingValue(cli: Cli, { path, isSecret }: SettingLocation): Promise<string> {
  const value = process.stdin.isTTY
    ? await promptForSetting({ label: path, secret: isSecret, required: true }, false)
    : await text(process.stdin);
  if (!value.trim())
    throw new ConductorError('invalid', `Give a value: \`conductor config set ${path} VALUE\`.`);
  return value;
}

/** Makes `allowed_paths` entries absolute, because the hub has a different working directory. */
function resolveAllowedPaths(path: string, value: unknown): unknown {
  if (!path.endsWith('.allowed_paths') || !Array.isArray(value)) return value;
  return value.map((directory) => resolve(String(directory).replace(/^~(?=$|[/\\])/, homedir())));
}

function getEnvironmentOverride({ env }: Cli, { path, isSecret }: SettingLocation): string | undefined {
  if (isSecret || path.startsWith('plugins.')) return getEnvSetting(env, path.replace(/^plugins\./, ''));
  return undefined;
}

async function handleSettingChange(cli: Cli, location: SettingLocation): Promise<void> {
  const isSetByEnvironment = Object.entries(SETTING_VARIABLES).some(
    ([name, path]) => path === location.path && cli.env[name],
  );
  if (isSetByEnvironment || getEnvironmentOverride(cli, location))
    printToStderr('An environment variable sets this too, and wins while it is set.');
  const { homeDirectory } = (await cli.getContext()).config;
  if (/^(telegram|slack)\b/.test(location.path)) await requestControlApi(homeDirectory, '/channels');
  if (RESTART_REQUIRED_PATTERN.test(location.path) && (await getHubStatus(homeDirectory)))
    printToStderr('Restart the hub to use it: `conductor stop`, then `conductor start --detach`.');
}
