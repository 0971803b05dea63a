import { lstatSync, mkdirSync, readFileSync, readlinkSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ConductorError } from '../../../domain/errors.ts';
import { generateId } from '../../../domain/ids.ts';
import type { Plugin, ShortPlugin } from '../../../domain/tools/sdk.ts';
import { PLUGIN_LOAD_TIMEOUT_MS, probeImportInWorker, runWithTimeout } from './timeouts.ts';

const PACKAGE_NAME = 'durable-conductor';
const require = createRequire(import.meta.url);

/**
 * Imports `file`, bypassing the module cache, and returns its plugin: an object or class, as a default or
 * named export.
 */
export async function importPlugin(homeDirectory: string, file: string): Promise<Plugin | ShortPlugin> {
  if (readFileSync(file, 'utf8').includes(`${PACKAGE_NAME}/sdk`)) linkPackage(homeDirectory);
  const url = `${pathToFileURL(file).href}?${generateId()}`;
  await probeImportInWorker(url);
  delete require.cache[realpathSync(file)];
  const module: Record<string, unknown> = await runWithTimeout(
    'Loading it',
    PLUGIN_LOAD_TIMEOUT_MS,
    () => import(url),
  );
  // The named exports of a CommonJS module are under `default`.
  const exported = [module.default, ...Object.values(module), ...Object.values(module.default ?? {})];
  const plugin = exported.find(isPlugin) ?? (await instantiatePlugin(exported.find(isPluginClass)));
  if (!plugin)
    throw new ConductorError(
      'invalid',
      'It exports no plugin: no object or class with `getTools` or `tools`.',
    );
  if (typeof plugin.name !== 'string' || !/^\w[\w -]{0,63}$/.test(plugin.name)) {
    throw new ConductorError('invalid', 'Its `name` must be up to 64 letters, digits, _ and -.');
  }
  return plugin;
}

function isPlugin(value: unknown): value is Plugin | ShortPlugin {
  return typeof value === 'object' && value !== null && ('getTools' in value || 'tools' in value);
}

function isPluginClass(value: unknown): value is new () => Plugin {
  return typeof value === 'function' && isPlugin(value.prototype);
}

async function instantiatePlugin(pluginClass: (new () => Plugin) | undefined): Promise<Plugin | undefined> {
  return pluginClass && runWithTimeout('Its constructor', PLUGIN_LOAD_TIMEOUT_MS, () => new pluginClass());
}

/**
 * Symlinks this package into the home's `node_modules` so that plugins can import the SDK. Preserves an
 * installed copy.
 */
function linkPackage(homeDirectory: string): void {
  const linkPath = join(homeDirectory, 'node_modules', PACKAGE_NAME);
  const packageRoot = dirname(require.resolve(`${PACKAGE_NAME}/package.json`));
  const linkStats = lstatSync(linkPath, { throwIfNoEntry: false });
  if (linkStats && (!linkStats.isSymbolicLink() || resolve(readlinkSync(linkPath)) === packageRoot)) return;
  mkdirSync(dirname(linkPath), { recursive: true });
  if (linkStats) rmSync(linkPath, { force: true });
  try {
    symlinkSync(packageRoot, linkPath, 'junction');
  } catch (error) {
    // Another process created the link concurrently.
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
}
