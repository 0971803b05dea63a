// Installs dependencies and builds dist/ if either is missing or stale, so that `npm start`, `npm test`,
// `npm pack` and an install from git work in a fresh clone. Imports only built-in modules and writes only to
// stderr. An older Node must be able to parse this file, so that it reaches the version check.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SOURCE_DIRECTORIES = [
  'domain',
  'workflows',
  'activities',
  'plugins',
  'interfaces',
  'infrastructure',
  'store',
  'services',
  'workers',
];

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const getModifiedTime = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const readLockedPackages = (lockfile) => (existsSync(lockfile) ? readJson(lockfile).packages : {});

/** Repeats the check of the executable, whose TypeScript source an older Node cannot import. */
function exitIfNodeUnsupported() {
  const minMajorVersion = Number.parseInt(readJson('package.json').engines.node.replace('>=', ''), 10);
  if (Number.parseInt(process.versions.node, 10) >= minMajorVersion) return;
  console.error(
    `Conductor needs Node ${minMajorVersion} or later, and this is Node ${process.versions.node}: https://nodejs.org`,
  );
  process.exit(1);
}

/** Runs `command`, and exits with its exit code if it fails. */
function runCommand(command, ...args) {
  // A parent `npm install --global` or `npm pack --dry-run` exports its mode in these variables.
  const inheritedEnv = Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(global|location|prefix|dry_run)$/i.test(name),
  );
  const options = { env: Object.fromEntries(inheritedEnv), stdio: ['ignore', 2, 2] };
  // On Windows npm is a batch file and needs a shell, for which Node deprecates a separate `args` array.
  const { status } =
    process.platform === 'win32'
      ? spawnSync([command, ...args].join(' '), { ...options, shell: true })
      : spawnSync(command, args, options);
  if (status !== 0) process.exit(status ?? 1);
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
exitIfNodeUnsupported();

const installedPackages = readLockedPackages('node_modules/.package-lock.json');
const requiredPackages = Object.entries(readLockedPackages('package-lock.json')).filter(
  ([path, { optional, devOptional }]) => path && !optional && !devOptional,
);
if (requiredPackages.some(([path, { version }]) => installedPackages[path]?.version !== version)) {
  console.error('Installing dependencies...');
  runCommand('npm', 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
}

const sourcePaths = SOURCE_DIRECTORIES.flatMap((directory) =>
  readdirSync(directory, { recursive: true }).map((file) => join(directory, file)),
);
const buildInputs = ['package-lock.json', ...SOURCE_DIRECTORIES, ...sourcePaths];
const builtAt = getModifiedTime('dist/.complete');
if (buildInputs.some((path) => getModifiedTime(path) > builtAt)) {
  console.error('Building...');
  runCommand('node', 'scripts/build.mjs');
}
