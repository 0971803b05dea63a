import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';

/**
 * Returns the value cached under `key`, or `undefined` if `file` is missing, corrupt or has a different key.
 */
export function readCache<T>(file: string, key: string): T | undefined {
  try {
    const entry: { key: string; value: T } = JSON.parse(readFileSync(file, 'utf8'));
    return entry.key === key ? entry.value : undefined;
  } catch {
    return undefined;
  }
}

export async function writeCache(file: string, key: string, value: unknown): Promise<void> {
  if (JSON.stringify(readCache(file, key)) === JSON.stringify(value)) return;
  const { default: writeFileAtomic } = await import('write-file-atomic');
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(file, JSON.stringify({ key, value }), { mode: 0o600, fsync: false });
}
