import { statfsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { findUnknownSettingPaths } from '../../../domain/settings/setting-paths.ts';
import { parseConfigText, readConfigText } from '../../../infrastructure/config/config-file.ts';
import { loadPersonas } from '../../../services/catalog/personas.ts';
import { loadStoredSecrets } from '../../../services/secrets.ts';
import { findSqliteCorruption, isSqlite } from '../../../store/database.ts';
import { findPlaintextSecretPaths } from '../setting-location.ts';
import { createProblem, createWarning, type DiagnosticCheck, defaultToOk } from './finding.ts';

const LOW_DISK_BYTES = 200e6;

export const checkHomeDirectory: DiagnosticCheck = async ({ config: { homeDirectory } }) => {
  const { bavail, bsize } = statfsSync(homeDirectory);
  const isAccessibleToOthers = process.platform !== 'win32' && (statSync(homeDirectory).mode & 0o077) !== 0;
  return defaultToOk(
    [
      ...(isAccessibleToOthers
        ? [createWarning(`Other users can enter ${homeDirectory}.`, 'Give it mode 700 with chmod.')]
        : []),
      ...(bavail * bsize < LOW_DISK_BYTES
        ? [createProblem('Its disk has under 200 MB free.', 'Free some; `conductor clean` drops old runs.')]
        : []),
    ],
    homeDirectory,
  );
};

export const checkSettings: DiagnosticCheck = async (context, cli) => {
  const file = join(context.config.homeDirectory, 'config.json');
  const rawSettings = parseConfigText(readConfigText(file), file);
  const { all: allPlugins } = await cli.host.loadCatalog(context);
  const pluginNames = new Set(allPlugins.map(({ name }) => name));
  const { enabled, disabled } = context.config.getSettings().plugins;
  const unrecognizedPaths = findUnknownSettingPaths(rawSettings).filter(
    (path) => !pluginNames.has(path.replace(/^plugins\./, '')),
  );
  const plaintextSecretPaths = Object.entries(rawSettings).flatMap(([key, value]) =>
    findPlaintextSecretPaths(key, value),
  );
  return defaultToOk(
    [
      ...plaintextSecretPaths.map((path) =>
        createWarning(
          `${path} looks like a secret, in plain text.`,
          `Delete it from ${file}, and store it with \`conductor config set\`.`,
        ),
      ),
      ...unrecognizedPaths
        .filter((path) => !plaintextSecretPaths.includes(path))
        .map((path) => createWarning(`${path} is not a setting.`, `Correct or delete it in ${file}.`)),
      ...[...enabled, ...disabled]
        .filter((name) => !pluginNames.has(name))
        .map((name) =>
          createWarning(`There is no plugin named ${name}.`, '`conductor plugins list` names them.'),
        ),
    ],
    'valid',
  );
};

export const checkStore: DiagnosticCheck = async ({ db }) => {
  if (!isSqlite(db)) return defaultToOk([], 'PostgreSQL answers');
  const corruption = await findSqliteCorruption(db);
  return defaultToOk(
    corruption === undefined
      ? []
      : [
          createProblem(
            `conductor.db is damaged: ${corruption}`,
            'Run `conductor restore FILE` in a new home.',
          ),
        ],
    'SQLite is sound',
  );
};

export const checkSecrets: DiagnosticCheck = async ({ db, config }) => {
  const { size: secretCount } = await loadStoredSecrets(db, config);
  const isKeyLocalOnly = !isSqlite(db) && !config.env.CONDUCTOR_SECRET_KEY;
  const fix =
    'Before adding a hub or worker, back up with a passphrase, set CONDUCTOR_SECRET_KEY, and restore.';
  return defaultToOk(
    isKeyLocalOnly ? [createWarning('The store is shared, but the key is in this home alone.', fix)] : [],
    `${secretCount} stored, all readable`,
  );
};

export const checkPersonas: DiagnosticCheck = async ({ config }) => {
  const { all: personas, errors } = await loadPersonas(config.homeDirectory);
  return defaultToOk(
    errors.map((message) => createProblem(message, 'Correct or remove the file.')),
    `${personas.length} loaded`,
  );
};
