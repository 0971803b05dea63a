import { execFileSync } from 'node:child_process';
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes, scryptSync } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { generateId } from '../../domain/ids.ts';
import type { Config } from '../../domain/ports.ts';

const keyFileSchema = z.object({ salt: z.base64(), bound: z.boolean(), key: z.base64() });

/**
 * Encrypts with AES-256-GCM. `label` is authenticated data, so a ciphertext cannot be reused under another
 * name.
 */
export function encryptSecret(key: Buffer, label: string, plaintext: string): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(Buffer.from(label));
  const ciphertext = Buffer.concat([cipher.update(plaintext, 'utf8'), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), ciphertext]).toString('base64');
}

/** Returns `undefined` if authentication fails, as it does with the wrong `key`. */
export function decryptSecret(key: Buffer, label: string, encrypted: string): string | undefined {
  const bytes = Buffer.from(encrypted, 'base64');
  try {
    const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, 12), { authTagLength: 16 });
    decipher.setAAD(Buffer.from(label)).setAuthTag(bytes.subarray(12, 28));
    return Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString('utf8');
  } catch {
    return undefined;
  }
}

export function createWrongKeyError(): ConductorError {
  return new ConductorError(
    'configuration',
    'The stored secrets were encrypted under another key, and are untouched.',
    {
      hint: 'Set CONDUCTOR_SECRET_KEY to the key that was used, or make a backup on the machine that this home came from and restore it here.',
    },
  );
}

/**
 * Returns the encryption key for stored secrets. Creates a missing key file only if `allowCreate` is set,
 * meaning that no key is in use.
 */
export function loadSecretKey(config: Pick<Config, 'homeDirectory' | 'env'>, allowCreate: boolean): Buffer {
  const envKey = config.env.CONDUCTOR_SECRET_KEY?.trim();
  if (envKey) {
    if (envKey.length < 32) {
      throw new ConductorError('configuration', 'CONDUCTOR_SECRET_KEY is shorter than 32 characters.', {
        hint: 'Make one with `openssl rand -hex 32`.',
      });
    }
    return Buffer.from(hkdfSync('sha256', envKey, '', 'conductor secrets', 32));
  }
  const file = join(config.homeDirectory, 'keychain', 'master.key');
  if (!existsSync(file)) {
    if (!allowCreate) throw createWrongKeyError();
    createKeyFile(file);
  }
  const { salt, bound, key } = keyFileSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
  const masterKey = decryptSecret(scryptSync(bound ? (getMachineId() ?? '') : '', salt, 32), 'master', key);
  if (!masterKey) throw createWrongKeyError();
  return Buffer.from(masterKey, 'base64');
}

function createKeyFile(file: string): void {
  const hostId = getMachineId();
  const salt = randomBytes(16).toString('base64');
  const key = encryptSecret(scryptSync(hostId ?? '', salt, 32), 'master', randomBytes(32).toString('base64'));
  const tempFile = `${file}.${generateId()}`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(tempFile, JSON.stringify({ salt, bound: Boolean(hostId), key }), {
    mode: 0o600,
    flush: true,
  });
  try {
    // `linkSync` never overwrites, so concurrent processes all use the key of the first one.
    linkSync(tempFile, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    rmSync(tempFile);
  }
}

/**
 * Returns the operating system's machine id, if any. The host name is not a fallback, because it can change.
 */
function getMachineId(): string | undefined {
  if (process.platform === 'darwin') {
    const output = execFileSync('/usr/sbin/ioreg', ['-rd1', '-c', 'IOPlatformExpertDevice']).toString();
    return /"IOPlatformUUID" = "([^"]+)"/.exec(output)?.[1];
  }
  if (process.platform === 'win32') {
    const query = ['query', String.raw`HKLM\SOFTWARE\Microsoft\Cryptography`, '/v', 'MachineGuid'];
    return /REG_SZ\s+(\S+)/.exec(execFileSync('reg', query).toString())?.[1];
  }
  return (existsSync('/etc/machine-id') && readFileSync('/etc/machine-id', 'utf8').trim()) || undefined;
}
