import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'yaml';

const getSpecPath = (name: string) => resolve(process.env.CONDUCTOR_SPECS || '../shared/specs', name);

export const hasSpec = (name: string) => existsSync(getSpecPath(name));

/**
 * Reads a vendor's spec. Specs are stored outside the repository because their licences differ from the
 * project's.
 */
export function readSpec(name: string): any {
  const file = getSpecPath(name);
  if (!existsSync(file)) {
    throw new Error(
      `${file} is missing. Set CONDUCTOR_SPECS to the directory that contains the vendors' specs.`,
    );
  }
  const text = readFileSync(file, 'utf8');
  return name.endsWith('.json') ? JSON.parse(text) : parse(text);
}
