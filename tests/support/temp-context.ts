import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { openAppContext } from '../../services/app-context.ts';
import { createDatabase } from './postgres.ts';

export type StoreKind = 'sqlite' | 'postgres';

/** The available stores, for `describe.each`. */
export const STORE_KINDS: StoreKind[] = inject('postgres') ? ['sqlite', 'postgres'] : ['sqlite'];

export interface TempContextOptions {
  store?: StoreKind;
  config?: object;
  env?: Record<string, string>;
}

export function createTempDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'conductor-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  return directory;
}

/** Returns the environment variables of a new home directory, which is deleted after the test. */
export async function createTempEnv({ store, config, env }: TempContextOptions = {}) {
  const homeDirectory = createTempDirectory();
  if (config) writeFileSync(join(homeDirectory, 'config.json'), JSON.stringify(config));
  const databaseEnv = store === 'postgres' && {
    CONDUCTOR_DATABASE_URL: await createDatabase(inject('postgres')!),
  };
  return { CONDUCTOR_HOME: homeDirectory, ...databaseEnv, ...env };
}

export async function createTempContext(options: TempContextOptions = {}) {
  const context = await openAppContext(await createTempEnv(options));
  onTestFinished(() => context.db.destroy());
  return context;
}
