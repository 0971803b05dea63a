import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { getProperty, setProperty } from 'dot-prop';
import { applyEdits, findNodeAtLocation, modify, parseTree } from 'jsonc-parser';
import writeFileAtomic from 'write-file-atomic';
import { ConductorError } from '../../domain/errors.ts';
import type { Config } from '../../domain/ports.ts';
import { type Settings, settingsSchema } from '../../domain/settings/settings.ts';
import { getFileFingerprint } from '../files/home-files.ts';
import { getLineNumber, parseConfigText, readConfigText } from './config-file.ts';
import { getHomeDirectory, SETTING_VARIABLES } from './environment.ts';

/**
 * Loads config.json and throws if it is invalid. The file is reloaded on the first read after a change. If a
 * reload fails, `onReloadError` is called and the last valid settings remain in effect.
 */
export function loadConfig(env: Config['env'], onReloadError?: (error: unknown) => void): Config {
  const homeDirectory = getHomeDirectory(env);
  const file = join(homeDirectory, 'config.json');
  mkdirSync(homeDirectory, { recursive: true, mode: 0o700 });
  let fingerprint = getFileFingerprint(file);
  let settings = resolveSettings(readConfigText(file), file, env);

  function getCurrentSettings(): Settings {
    const latestFingerprint = getFileFingerprint(file);
    if (latestFingerprint === fingerprint) return settings;
    fingerprint = latestFingerprint;
    try {
      settings = resolveSettings(readConfigText(file), file, env);
    } catch (error) {
      onReloadError?.(error);
    }
    return settings;
  }

  function setValue(path: string, value: unknown): void {
    const originalText = readConfigText(file);
    // Parsing throws on a syntax error, so a malformed file is never overwritten.
    const exists = getProperty(parseConfigText(originalText, file), path) !== undefined;
    if (value === undefined && !exists) return;
    const formattingOptions = { insertSpaces: true, tabSize: 2, insertFinalNewline: true };
    const updatedText = applyEdits(
      originalText,
      modify(originalText, path.split('.'), value, { formattingOptions }),
    );
    resolveSettings(updatedText, undefined, {});
    writeFileAtomic.sync(file, updatedText, { mode: 0o600 });
  }

  return {
    homeDirectory,
    env,
    initialSettings: settings,
    getSettings: getCurrentSettings,
    set: setValue,
    get: (path) => getProperty(getCurrentSettings(), path),
  };
}

/**
 * Parses `text`, applies the overrides in `env` and validates the result. `file` is `undefined` for an
 * unsaved change.
 */
function resolveSettings(text: string, file: string | undefined, env: Config['env']): Settings {
  const rawSettings = parseConfigText(text, file ?? 'The change');
  mergeInto(rawSettings, parseConfigText(env.CONDUCTOR_CONFIG ?? '', 'CONDUCTOR_CONFIG'));
  const provider = env.CONDUCTOR_PROVIDER?.trim();
  if (provider && provider !== (getProperty(rawSettings, 'ai.provider') ?? provider)) {
    // These keys are specific to the provider in the file, which the environment overrides.
    for (const key of ['model', 'base_url', 'context_tokens'])
      setProperty(rawSettings, `ai.${key}`, undefined);
  }
  const variables = Object.entries(SETTING_VARIABLES).filter(([variable]) => env[variable]?.trim());
  for (const [variable, path] of variables) setProperty(rawSettings, path, env[variable]?.trim());

  const parsed = settingsSchema.safeParse(rawSettings);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const path = (issue?.path ?? []).filter((key) => typeof key !== 'symbol');
  const variable = variables.find(([, target]) => target === path.join('.'))?.[0];
  const tree = parseTree(text);
  const node = tree && findNodeAtLocation(tree, path);
  const location = file
    ? (variable ?? (node ? `${file}, line ${getLineNumber(text, node.offset)}` : 'The configuration'))
    : 'Not saved';
  throw new ConductorError(
    'configuration',
    `${location}: ${path.join('.')} is not valid. ${issue?.message}.`,
  );
}

function mergeInto(target: Record<string, unknown>, overrides: Record<string, unknown>): void {
  for (const [key, value] of Object.entries(overrides)) {
    const existing = target[key];
    if (isPlainObject(existing) && isPlainObject(value)) mergeInto(existing, value);
    else target[key] = value;
  }
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
