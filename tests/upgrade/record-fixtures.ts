// Records the upgrade fixtures of one release into fixtures/<version>/, where the tests discover them:
//
//   node tests/upgrade/record-fixtures.ts <built checkout> <version>
//
// Requires Linux with user namespaces, and PostgreSQL with pg_dump. Record a version once, with the
// released build. Committed fixtures stand for users' data and are never edited or recorded again.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempDisposableSync, readdirSync, readFileSync } from 'node:fs';
import { homedir, hostname, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { createDatabase, startPostgres } from '../support/postgres.ts';
import { FIXTURES_DIRECTORY } from './fixture.ts';

const PROJECT_DIRECTORY = resolve(import.meta.dirname, '..', '..');

/** Throws if a file in `directory`, decompressed, contains one of `forbiddenStrings`. */
function assertNoMachineData(directory: string, forbiddenStrings: string[]) {
  for (const name of readdirSync(directory)) {
    const bytes = readFileSync(join(directory, name));
    const content = name.endsWith('.gz') ? gunzipSync(bytes) : bytes;
    const match = forbiddenStrings.find((text) => content.includes(text));
    if (match) throw new Error(`${name} contains "${match}", which identifies the recording machine.`);
  }
}

const [checkout, version] = process.argv.slice(2);
if (!checkout || !version || !/^[\w.-]+$/.test(version))
  throw new Error('Usage: node tests/upgrade/record-fixtures.ts <built checkout> <version>');
const checkoutDirectory = resolve(checkout);
if (!existsSync(join(checkoutDirectory, 'dist', '.complete')))
  throw new Error(`${checkoutDirectory} has no complete build. Run \`npm run build\` there.`);
const versionDirectory = join(FIXTURES_DIRECTORY, version);
if (existsSync(versionDirectory)) throw new Error(`${versionDirectory} already exists.`);

const postgres = await startPostgres();
if (!postgres) throw new Error('PostgreSQL was not found, and the fixtures include a PostgreSQL store.');
try {
  using tempDirectory = mkdtempDisposableSync(join(tmpdir(), 'conductor-fixture-'));
  const outputDirectory = join(tempDirectory.path, 'output');
  mkdirSync(outputDirectory);
  const script = join(import.meta.dirname, 'recorder', 'write-fixtures.ts');
  const args = [checkoutDirectory, tempDirectory.path, outputDirectory, await createDatabase(postgres.url)];
  execFileSync('unshare', ['--map-root-user', '--uts', '--mount', process.execPath, script, ...args], {
    stdio: 'inherit',
  });
  assertNoMachineData(outputDirectory, [
    `${checkoutDirectory}/`,
    `${PROJECT_DIRECTORY}/`,
    `${homedir()}/`,
    // A short host name occurs in binary data by chance, so it is matched in worker identities and JSON.
    `@${hostname()}`,
    `"${hostname()}"`,
  ]);
  cpSync(outputDirectory, versionDirectory, { recursive: true });
  execFileSync('npx', ['biome', 'format', '--write', versionDirectory], { cwd: PROJECT_DIRECTORY });
  console.log(`Recorded ${versionDirectory}`);
} finally {
  await postgres.stop();
}
