// Installs the peers in the user's cache directory, since they are not dependencies of the package.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import envPaths from 'env-paths';

const CACHE_DIRECTORY = envPaths('conductor-bench', { suffix: '' }).cache;
const NODE_24_DIRECTORY = join(CACHE_DIRECTORY, 'node-24');

export const OPENCLAW_INSTALLATION = {
  directory: join(CACHE_DIRECTORY, 'openclaw'),
  path: [join(NODE_24_DIRECTORY, 'bin'), process.env.PATH].join(delimiter),
  packages: { openclaw: '2026.9.6' },
};

export const LOOPS_INSTALLATION = {
  directory: join(CACHE_DIRECTORY, 'loops'),
  path: process.env.PATH,
  packages: {
    '@dbos-inc/dbos-sdk': '5.3.0',
    '@langchain/core': '1.5.1',
    '@langchain/langgraph': '1.7.5',
    '@langchain/langgraph-checkpoint-postgres': '1.2.0',
  },
};

export function installPeers() {
  if (!existsSync(NODE_24_DIRECTORY)) {
    const flags = ['-y', '-q', '-p', NODE_24_DIRECTORY, '--override-channels', '-c', 'conda-forge'];
    execFileSync('micromamba', ['create', ...flags, 'nodejs=24'], { stdio: 'inherit' });
  }
  for (const { directory, path, packages } of [LOOPS_INSTALLATION, OPENCLAW_INSTALLATION]) {
    mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, 'package.json'), JSON.stringify({ private: true, dependencies: packages }));
    // --ignore-scripts ensures that no peer code runs with network access.
    const flags = ['--prefix', directory, '--ignore-scripts', '--no-audit', '--no-fund', '--prefer-offline'];
    execFileSync('npm', ['install', ...flags], { env: { ...process.env, PATH: path }, stdio: 'inherit' });
  }
}
