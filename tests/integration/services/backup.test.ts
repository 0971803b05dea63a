import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { sql } from 'kysely';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import type { Plugin } from '../../../domain/tools/plugin.ts';
import { defineTool } from '../../../domain/tools/tool.ts';
import { type AppContext, openAppContext } from '../../../services/app-context.ts';
import { createBackup } from '../../../services/backup/create-backup.ts';
import { restoreBackup } from '../../../services/backup/restore-backup.ts';
import { MIGRATIONS } from '../../../store/schema/index.ts';
import { getToolCall, transitionToolCall } from '../../../store/tool-calls.ts';
import {
  createTempContext,
  createTempDirectory,
  createTempEnv,
  STORE_KINDS,
} from '../../support/temp-context.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

const createTool = (name: string, effect: 'read' | 'change' | 'reach') =>
  defineTool({ name, description: name, input: z.object({}), effect, run: async () => 'ran' });
const plugins: Plugin[] = [
  {
    name: 'post',
    description: 'Post',
    hints: [],
    access: 'owner',
    enabledByDefault: true,
    tools: [createTool('look', 'read'), createTool('edit', 'change'), createTool('send', 'reach')],
  },
];

async function createBackupFile(
  { config, db }: AppContext,
  secrets: Parameters<typeof createBackup>[3] = 'none',
) {
  const file = join(createTempDirectory(), 'backup.tar.gz');
  await createBackup(config, db, file, secrets);
  return file;
}

function restoreFromFile({ config }: Pick<AppContext, 'config'>, file: string, passphrase = '') {
  return restoreBackup(config, file, {
    withSecrets: true,
    getPassphrase: async () => passphrase,
    confirmRestore: async () => {},
  });
}

function insertMemory({ db }: AppContext, text: string) {
  const memory = {
    personId: 'owner',
    text,
    digest: text,
    category: 'fact',
    importance: 0.5,
    tags: '[]',
    outside: 0,
    terms: text,
    createdAt: 1,
  } as const;
  return db.insertInto('memories').values(memory).returning('id').executeTakeFirstOrThrow();
}

const listMemories = ({ db }: AppContext) => db.selectFrom('memories').selectAll().orderBy('id').execute();

describe.each(STORE_KINDS.flatMap((from) => STORE_KINDS.map((to) => [from, to] as const)))(
  'from %s to %s',
  (from, to) => {
    test('rows, ids, files and secrets are restored, and the safety backup restores the replaced data', async () => {
      const [source, target] = [
        await createTempContext({ store: from }),
        await createTempContext({ store: to }),
      ];
      for (let count = 0; count < 130; count++) await insertMemory(source, `fact ${count} é😀`);
      await source.db.deleteFrom('memories').where('id', '=', 130).execute();
      await source.secrets.set('telegram.token', 'the-source-token');
      mkdirSync(join(source.config.homeDirectory, 'notes', '.members'), { recursive: true });
      writeFileSync(join(source.config.homeDirectory, 'notes', '.members', 'Café.md'), 'note');
      await insertMemory(target, 'replaced');
      await target.secrets.set('telegram.token', 'the-target-token');
      writeFileSync(join(target.config.homeDirectory, 'proactive.md'), 'replaced');
      mkdirSync(join(target.config.homeDirectory, 'engine'));

      const file = await createBackupFile(source, { passphrase: 'café au lait' });
      expect(gunzipSync(readFileSync(file)).includes('the-source-token')).toBe(false);
      const { aside } = await restoreFromFile(target, file, 'café au lait'.normalize('NFD'));
      expect(await listMemories(target)).toEqual(await listMemories(source));
      expect(await insertMemory(target, 'new')).toEqual({ id: 131 });
      expect(await target.secrets.get('telegram.token')).toBe('the-source-token');
      expect(readFileSync(join(target.config.homeDirectory, 'notes', '.members', 'Café.md'), 'utf8')).toBe(
        'note',
      );
      expect(
        ['proactive.md', 'engine'].filter((name) => existsSync(join(target.config.homeDirectory, name))),
      ).toEqual([]);

      await restoreFromFile(target, join(aside, 'backup.tar.gz'));
      expect(await listMemories(target)).toMatchObject([{ text: 'replaced' }]);
      expect(await target.secrets.get('telegram.token')).toBe('the-target-token');
      expect(existsSync(join(target.config.homeDirectory, 'proactive.md'))).toBe(true);
    });
  },
);

test.each(STORE_KINDS)(
  'on %s, no write that was pending in a backup runs without a new approval',
  async (store) => {
    const [source, target] = [
      await createToolHarness({ store, plugins }),
      await createToolHarness({ store, plugins }),
    ];
    const approved = (await source.proposeCall('send')).id;
    await source.decideCall(approved, 'approve');
    const [running, ready, proposed, read] = [
      await source.createCall('edit'),
      await source.createCall('edit'),
      await source.createCall('edit'),
      await source.createCall('look'),
    ];
    for (const id of [running, ready])
      await transitionToolCall(source.db, id, ['proposed'], {
        status: 'running',
        effect: 'change',
        verdict: 'allow',
      });
    await transitionToolCall(source.db, ready, ['running'], { status: 'ready' });

    expect(await restoreFromFile(target, await createBackupFile(source))).toMatchObject({ unknownWrites: 2 });
    const statuses: string[] = [];
    for (const id of [approved, running, ready, proposed, read])
      statuses.push((await target.executeCall(id)).status);
    expect(statuses).toEqual(['unknown', 'unknown', 'waiting', 'waiting', 'done']);
    expect((await getToolCall(target.db, proposed)).approval!.reason).toContain(
      'before a backup was restored',
    );
    expect((await target.proposeCall('edit')).status).toBe('done');
  },
);

test('a backup without a passphrase omits even the encrypted secrets', async () => {
  const source = await createTempContext();
  await source.secrets.set('telegram.token', 'the-source-token');
  const { sealed } = await source.db.selectFrom('secrets').selectAll().executeTakeFirstOrThrow();
  expect(gunzipSync(readFileSync(await createBackupFile(source))).includes(sealed)).toBe(false);
});

test('a truncated, invalid or newer backup, or a wrong passphrase, changes nothing', async () => {
  const [source, target] = [await createTempContext(), await createTempContext()];
  await source.secrets.set('telegram.token', 'the-source-token');
  await insertMemory(target, 'kept');
  const originalFiles = readdirSync(target.config.homeDirectory);
  const file = await createBackupFile(source, { passphrase: 'right' });
  await expect(restoreFromFile(target, file, 'wrong')).rejects.toThrow('The passphrase is wrong');
  const archive = readFileSync(file);
  for (const bytes of [
    archive.subarray(0, -3),
    archive.subarray(0, 900),
    Buffer.alloc(0),
    Buffer.from('text'),
    gzipSync('text'),
  ]) {
    writeFileSync(file, bytes);
    await expect(restoreFromFile(target, file, 'right')).rejects.toThrow('not a whole Conductor backup');
  }
  await source.db.insertInto('versions').values({ version: 99 }).execute();
  await expect(restoreFromFile(target, await createBackupFile(source))).rejects.toThrow('newer Conductor');
  expect(readdirSync(target.config.homeDirectory)).toEqual(originalFiles);
  expect(await listMemories(target)).toHaveLength(1);
});

test('a home whose store and settings are corrupt can be restored', async () => {
  const source = await createTempContext();
  await insertMemory(source, 'kept');
  const env = await createTempEnv();
  for (const name of ['conductor.db', 'config.json'])
    writeFileSync(join(env.CONDUCTOR_HOME, name), 'ruined '.repeat(999));
  await restoreFromFile(
    { config: { ...source.config, homeDirectory: env.CONDUCTOR_HOME, env } },
    await createBackupFile(source),
  );
  const context = await openAppContext(env);
  onTestFinished(() => context.db.destroy());
  expect(await listMemories(context)).toHaveLength(1);
});

test.each(STORE_KINDS)(
  'on %s, a migration takes a backup first, which the new version restores',
  async (store) => {
    const oldContext = await createTempContext({ store });
    await insertMemory(oldContext, 'kept');
    const migrations = MIGRATIONS as (typeof MIGRATIONS)[number][];
    migrations.push([(db) => db.schema.createTable('later').addColumn('name', 'text').execute()]);
    onTestFinished(() => void migrations.pop());
    await (await openAppContext(oldContext.config.env)).db.destroy();

    const backupsDirectory = join(oldContext.config.homeDirectory, 'backups');
    const target = await createTempContext({ store });
    await restoreFromFile(target, join(backupsDirectory, readdirSync(backupsDirectory)[0]!, 'backup.tar.gz'));
    expect(await listMemories(target)).toHaveLength(1);

    await sql`insert into later values ('found')`.execute(oldContext.db);
    await restoreFromFile(target, await createBackupFile(oldContext));
    expect((await sql`select name from later`.execute(target.db)).rows).toEqual([{ name: 'found' }]);
  },
);
