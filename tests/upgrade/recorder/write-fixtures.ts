// The part of record-fixtures.ts that runs inside the new UTS and mount namespaces.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { gzipSync } from 'node:zlib';
import { Lexer } from 'marked';
import { create } from 'tar';
import { FIXTURE_FILES, POSTGRES_SECRET_KEY } from '../fixture.ts';
import { recordHome } from './record-home.ts';

const [checkoutDirectory, tempDirectory, outputDirectory, databaseUrl] = process.argv.slice(2) as [
  string,
  string,
  string,
  string,
];
const getOutputPath = (file: keyof typeof FIXTURE_FILES) => join(outputDirectory, FIXTURE_FILES[file]);

/** Hides the host name, the checkout's path and the machine id, and returns the checkout's new path. */
function anonymizeMachine() {
  // Worker identities in workflow histories contain the host name.
  execFileSync('hostname', ['fixture-host']);
  // Without a machine id the key file is not bound to this machine, so the secrets open on any other.
  execFileSync('mount', ['--bind', '/dev/null', '/etc/machine-id']);
  // Stack traces in workflow histories and logs contain the path of the build.
  const buildDirectory = join(tempDirectory, 'build');
  mkdirSync(buildDirectory);
  execFileSync('mount', ['--bind', '--read-only', checkoutDirectory, buildDirectory]);
  return buildDirectory;
}

/** Merges the write-ahead log into Temporal's database and drops its free pages. No row changes. */
function compactTemporalDatabase(homeDirectory: string) {
  const directory = join(homeDirectory, 'engine');
  for (const name of readdirSync(directory).filter((name) => name.endsWith('.db'))) {
    // Temporal's schema has double-quoted string literals.
    using database = new DatabaseSync(join(directory, name), { enableDoubleQuotedStringLiterals: true });
    database.exec('vacuum');
  }
}

async function recordStore(store: 'sqlite' | 'postgres', options: Partial<Parameters<typeof recordHome>[0]>) {
  const homeDirectory = join(tempDirectory, `${store}-home`);
  const manifest = await recordHome({ buildDirectory, homeDirectory, ...options });
  writeFileSync(getOutputPath(`${store}Manifest`), JSON.stringify(manifest, null, 2));
  compactTemporalDatabase(homeDirectory);
  await create(
    { file: getOutputPath(`${store}Home`), cwd: homeDirectory, gzip: { level: 9 }, portable: true },
    readdirSync(homeDirectory),
  );
}

function dumpPostgres() {
  const dump = execFileSync('pg_dump', ['--inserts', '--no-owner', '--no-privileges', databaseUrl], {
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  // Removes psql meta-commands, the version banner, and a setting that servers before 17 reject.
  return dump.replace(/^(\\(un)?restrict |-- Dumped |SET transaction_timeout ).*\n/gm, '');
}

function extractSdkExamples() {
  const tokens = Lexer.lex(readFileSync(join(buildDirectory, 'docs', 'sdk.md'), 'utf8'));
  const codeBlocks = tokens.filter(({ type }) => type === 'code').map(({ raw }) => raw.trimEnd());
  return `${codeBlocks.join('\n\n')}\n`;
}

const buildDirectory = anonymizeMachine();
await recordStore('sqlite', { backupFile: getOutputPath('backup') });
await recordStore('postgres', {
  env: { CONDUCTOR_DATABASE_URL: databaseUrl, CONDUCTOR_SECRET_KEY: POSTGRES_SECRET_KEY },
});
writeFileSync(getOutputPath('postgresDump'), gzipSync(dumpPostgres(), { level: 9 }));
writeFileSync(getOutputPath('sdkExamples'), extractSdkExamples());
