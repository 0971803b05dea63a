import type { Config, SecretStore } from '../domain/ports.ts';
import { getEnvSetting } from '../infrastructure/config/environment.ts';
import {
  createWrongKeyError,
  decryptSecret,
  encryptSecret,
  loadSecretKey,
} from '../infrastructure/config/secret-key.ts';
import type { Db } from '../store/database.ts';
import {
  deleteAllSecrets,
  deleteSecret,
  findEncryptedSecret,
  listEncryptedSecrets,
  saveEncryptedSecret,
} from '../store/secrets.ts';

const SECRET_VARIABLE_PATTERN = /^(CONDUCTOR|TEMPORAL)_\w*(KEY|TOKEN|SECRET|PASSWORD|DATABASE_URL)$/;
/** Redacting shorter values would corrupt ordinary words. */
const MIN_REDACTED_LENGTH = 8;

export function createSecretStore(db: Db, config: Config): SecretStore {
  const valuesToRedact = new Set<string>();
  let key: Buffer | undefined;

  function registerForRedaction<T extends string | undefined>(value: T): T {
    if (value && value.length >= MIN_REDACTED_LENGTH) {
      valuesToRedact.add(value).add(encodeURIComponent(value)).add(JSON.stringify(value).slice(1, -1));
    }
    return value;
  }

  /** Verifies the key against a stored row, so that secrets are never written under two different keys. */
  async function getVerifiedKey(): Promise<Buffer> {
    if (key) return key;
    const [sample] = await listEncryptedSecrets(db);
    const candidate = loadSecretKey(config, !sample);
    if (sample && decryptSecret(candidate, sample.name, sample.ciphertext) === undefined)
      throw createWrongKeyError();
    key = candidate;
    return key;
  }

  async function getStoredSecret(name: string): Promise<string | undefined> {
    const secret = await findEncryptedSecret(db, name);
    if (!secret) return undefined;
    const value = decryptSecret(await getVerifiedKey(), name, secret.ciphertext);
    if (value === undefined) throw createWrongKeyError();
    return registerForRedaction(value);
  }

  for (const [name, value] of Object.entries(config.env))
    if (SECRET_VARIABLE_PATTERN.test(name)) registerForRedaction(value);

  return {
    async get(name) {
      const envValue = getEnvSetting(config.env, name);
      return envValue ? registerForRedaction(envValue) : getStoredSecret(name);
    },
    getStored: getStoredSecret,
    async set(name, value) {
      const ciphertext = encryptSecret(await getVerifiedKey(), name, registerForRedaction(value));
      await saveEncryptedSecret(db, { name, ciphertext });
    },
    delete: (name) => deleteSecret(db, name),
    redact(text) {
      return [...valuesToRedact]
        .sort((a, b) => b.length - a.length)
        .reduce((redacted, secret) => redacted.replaceAll(secret, '[secret]'), text);
    },
  };
}

/** Decrypts every stored secret, ignoring environment overrides. Throws if `key` is wrong. */
export async function loadStoredSecrets(
  db: Db,
  key: Buffer | Pick<Config, 'homeDirectory' | 'env'>,
): Promise<Map<string, string>> {
  const secrets = await listEncryptedSecrets(db);
  if (secrets.length === 0) return new Map();
  const keyBytes = Buffer.isBuffer(key) ? key : loadSecretKey(key, false);
  return new Map(
    secrets.map(({ name, ciphertext }) => {
      const value = decryptSecret(keyBytes, name, ciphertext);
      if (value === undefined) throw createWrongKeyError();
      return [name, value];
    }),
  );
}

export async function replaceSecrets(
  db: Db,
  secrets: ReadonlyMap<string, string>,
  key: Buffer,
): Promise<void> {
  await deleteAllSecrets(db);
  for (const [name, value] of secrets)
    await saveEncryptedSecret(db, { name, ciphertext: encryptSecret(key, name, value) });
}
