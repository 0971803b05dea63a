// Bundles Kysely into one file in dist/ and rewrites the compiled imports to use it. Resolving and linking its
// individual modules costs about a quarter of the CPU time of a short command such as `conductor status`.
import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { buildSync } from 'esbuild';

const BUNDLE_PATH = join('dist', 'kysely.js');
const IMPORT_CLAUSE = "from 'kysely';";

export function flattenKysely() {
  for (const file of globSync('dist/**/*.js')) {
    const code = readFileSync(file, 'utf8');
    const specifier = relative(dirname(file), BUNDLE_PATH).replaceAll(sep, '/');
    if (code.includes(IMPORT_CLAUSE))
      writeFileSync(file, code.replaceAll(IMPORT_CLAUSE, `from '${specifier}';`));
  }
  buildSync({
    stdin: { contents: `export * ${IMPORT_CLAUSE}`, resolveDir: '.' },
    outfile: BUNDLE_PATH,
    bundle: true,
    format: 'esm',
    platform: 'node',
    banner: { js: `/*\n${readFileSync('node_modules/kysely/LICENSE', 'utf8')}\n*/` },
  });
}
