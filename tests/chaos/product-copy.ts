import { cpSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PROJECT_ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface Patch {
  /** Path relative to dist/. */
  file: string;
  from: string | RegExp;
  to: string;
}

/**
 * Copies the build into `directory`, applies `patches` to the copy, and returns the path of its executable.
 * The copy is unaffected by a rebuild.
 */
export function copyProduct(directory: string, patches: Patch[] = [], sourceDirectory = PROJECT_ROOT) {
  for (const name of ['dist', 'package.json'])
    cpSync(join(sourceDirectory, name), join(directory, name), { recursive: true });
  symlinkSync(
    realpathSync(join(sourceDirectory, 'node_modules')),
    join(directory, 'node_modules'),
    'junction',
  );
  for (const { file, from, to } of patches) {
    const path = join(directory, 'dist', file);
    const code = readFileSync(path, 'utf8');
    if (code.replace(from, to) === code) throw new Error(`Cannot patch ${file}: no match for ${from}`);
    writeFileSync(path, code.replace(from, to));
  }
  return join(directory, 'dist', 'workers', 'conductor.js');
}
