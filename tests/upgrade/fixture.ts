// The format of a directory under fixtures/, shared by the recorder and the tests.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import pg from 'pg';
import { extract } from 'tar';
import type { BotMessage } from '../fakes/telegram.ts';

export const FIXTURES_DIRECTORY = join(import.meta.dirname, 'fixtures');

export const FIXTURE_FILES = {
  sqliteHome: 'sqlite-home.tar.gz',
  /** Also describes `backup`, which is made from the SQLite home. */
  sqliteManifest: 'sqlite-manifest.json',
  backup: 'backup.tar.gz',
  postgresHome: 'postgres-home.tar.gz',
  postgresManifest: 'postgres-manifest.json',
  postgresDump: 'postgres-store.sql.gz',
  sdkExamples: 'sdk-examples.md',
};

// The committed fixtures are encrypted under, or contain, these values, so they cannot change.
export const BACKUP_PASSPHRASE = 'passphrase of the upgrade fixtures';
export const POSTGRES_SECRET_KEY = 'secret-key-of-the-upgrade-fixtures-0001';
export const PARCEL_API_KEY = 'parcel-key-7f3a9c51';

/** State that is external to the home, and ids that were generated during the recording. */
export interface Manifest {
  recordedAt: string;
  /** The highest message, update or callback query id that the fake Telegram server issued. */
  lastTelegramId: number;
  /** The card of the waiting approval, with its message id and callback data. */
  approvalCard: BotMessage;
  pausedTurnId: string;
  missionId: string;
  mcpRunIds: string[];
  openWorkflows: { type: string; workflowId: string; runId: string }[];
}

export const listVersions = () =>
  readdirSync(FIXTURES_DIRECTORY, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name);

export const getFixturePath = (version: string, file: keyof typeof FIXTURE_FILES) =>
  join(FIXTURES_DIRECTORY, version, FIXTURE_FILES[file]);

export const readManifest = (version: string, store: 'sqlite' | 'postgres'): Manifest =>
  JSON.parse(readFileSync(getFixturePath(version, `${store}Manifest`), 'utf8'));

export const extractHome = (version: string, store: 'sqlite' | 'postgres', homeDirectory: string) =>
  extract({
    file: getFixturePath(version, `${store}Home`),
    cwd: homeDirectory,
    strict: true,
    preserveOwner: false,
  });

/** Loads the SQL dump of `version` into the empty database at `databaseUrl`. */
export async function loadPostgresDump(version: string, databaseUrl: string) {
  const dump = gunzipSync(readFileSync(getFixturePath(version, 'postgresDump'))).toString();
  const client = new pg.Client(databaseUrl);
  await client.connect();
  await client.query(dump).finally(() => client.end());
}
