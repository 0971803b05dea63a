import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import which from 'which';
import { findFreePort } from '../../infrastructure/processes/free-port.ts';

const DEBIAN_DIRECTORY = '/usr/lib/postgresql';
// Not in the user's home directory, which the account that runs the server may be unable to read.
const CONDA_DIRECTORY = join(tmpdir(), 'conductor-test-postgresql');

function findOrInstallBinaries() {
  const initdbPath = which.sync('initdb', { nothrow: true });
  const directories = [
    ...(existsSync(DEBIAN_DIRECTORY)
      ? readdirSync(DEBIAN_DIRECTORY).map((version) => join(DEBIAN_DIRECTORY, version, 'bin'))
      : []),
    ...(initdbPath ? [dirname(initdbPath)] : []),
    join(CONDA_DIRECTORY, 'bin'),
  ];
  const binDirectory = directories.find((directory) => existsSync(join(directory, 'initdb')));
  if (binDirectory) return binDirectory;
  const conda = ['micromamba', 'mamba', 'conda'].find((name) => which.sync(name, { nothrow: true }));
  if (!conda) return undefined;
  execFileSync(conda, [
    'create',
    '-y',
    '-q',
    '-p',
    CONDA_DIRECTORY,
    '--override-channels',
    '-c',
    'conda-forge',
    'postgresql',
  ]);
  return join(CONDA_DIRECTORY, 'bin');
}

/** Starts a real PostgreSQL on loopback. Returns `undefined` if it is neither installed nor installable. */
export async function startPostgres() {
  const binDirectory = findOrInstallBinaries();
  if (!binDirectory) return undefined;
  const dataDirectory = mkdtempSync(join(tmpdir(), 'conductor-pg-'));
  // PostgreSQL refuses to run as root.
  const unprivilegedUser = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  if (unprivilegedUser) chownSync(dataDirectory, unprivilegedUser.uid, unprivilegedUser.gid);
  const options = { ...unprivilegedUser, cwd: dataDirectory };
  execFileSync(
    join(binDirectory, 'initdb'),
    ['-D', dataDirectory, '-U', 'conductor', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'],
    options,
  );
  const port = await findFreePort();
  const flags = ['-D', dataDirectory, '-p', String(port), '-h', '127.0.0.1', '-k', dataDirectory];
  const server = spawn(join(binDirectory, 'postgres'), flags, { ...options, stdio: 'ignore' });
  const url = `postgres://conductor@127.0.0.1:${port}/postgres`;
  for (
    let attemptCount = 0;
    !(await executeStatement(url, 'select 1').then(
      () => true,
      () => false,
    ));
    attemptCount++
  ) {
    if (attemptCount > 300) throw new Error('PostgreSQL did not start');
    await sleep(100);
  }
  return {
    url,
    async stop() {
      server.kill('SIGQUIT');
      await once(server, 'exit');
      rmSync(dataDirectory, { recursive: true, force: true });
    },
  };
}

async function executeStatement(url: string, statement: string) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** Creates an empty database on the server at `serverUrl`, and returns its URL. */
export async function createDatabase(serverUrl: string) {
  const name = `test_${crypto.randomUUID().replaceAll('-', '')}`;
  await executeStatement(serverUrl, `create database ${name}`);
  return serverUrl.replace(/postgres$/, name);
}
