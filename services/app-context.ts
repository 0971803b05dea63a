import type { Config, SecretStore } from '../domain/ports.ts';
import { loadConfig } from '../infrastructure/config/config.ts';
import { type Db, openDatabase } from '../store/database.ts';
import { createSecretStore } from './secrets.ts';

/** Configuration, database and secrets of one home directory. Disposing of it closes the database. */
export interface AppContext extends AsyncDisposable {
  readonly config: Config;
  readonly db: Db;
  readonly secrets: SecretStore;
}

export async function openAppContext(
  env: Config['env'],
  onConfigError?: (error: unknown) => void,
): Promise<AppContext> {
  const config = loadConfig(env, onConfigError);
  const db = await openDatabase(config, {
    beforeUpgrade: async (outdatedDb) =>
      (await import('./backup/create-backup.ts')).createSafetyBackup(config, outdatedDb, 'upgrade'),
  });
  return { config, db, secrets: createSecretStore(db, config), [Symbol.asyncDispose]: () => db.destroy() };
}
