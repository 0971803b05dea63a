import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getLogFilePaths } from '../../../infrastructure/files/home-files.ts';
import { createLogger } from '../../../infrastructure/logger.ts';
import { createSecretStore } from '../../../services/secrets.ts';
import { createTempContext, STORE_KINDS } from '../../support/temp-context.ts';

const VALUE = 'hunter2/"quoted"';

test.each(STORE_KINDS)(
  'on %s, a secret is stored encrypted, and a wrong or lost key overwrites nothing',
  async (store) => {
    const { db, config, secrets } = await createTempContext({ store });
    await secrets.set('mail.token', VALUE);
    const rows = await db.selectFrom('secrets').selectAll().execute();
    expect(Buffer.from(rows[0]!.sealed, 'base64').includes('hunter2')).toBe(false);
    expect(await createSecretStore(db, config).get('mail.token')).toBe(VALUE);

    const wrongKeyStore = createSecretStore(db, { ...config, env: { CONDUCTOR_SECRET_KEY: 'x'.repeat(32) } });
    await expect(wrongKeyStore.get('mail.token')).rejects.toThrow('another key');
    await expect(wrongKeyStore.set('mail.token', 'other')).rejects.toThrow('another key');

    const keyFile = join(config.homeDirectory, 'keychain', 'master.key');
    expect(statSync(keyFile).mode & 0o777).toBe(0o600);
    rmSync(keyFile);
    await expect(createSecretStore(db, config).set('other', 'value')).rejects.toThrow('another key');
    expect(existsSync(keyFile)).toBe(false);
    expect(await db.selectFrom('secrets').selectAll().execute()).toEqual(rows);
  },
);

test('the log masks a secret however it is encoded', async () => {
  const { config, secrets } = await createTempContext({ env: { CONDUCTOR_MAIL_TOKEN: VALUE } });
  createLogger(config, secrets).warn(
    { url: `https://example.com/?t=${encodeURIComponent(VALUE)}` },
    `Bad ${VALUE}`,
  );
  const line = JSON.parse(readFileSync(getLogFilePaths(config.homeDirectory)[0], 'utf8'));
  expect(line).toMatchObject({ url: 'https://example.com/?t=[secret]', msg: 'Bad [secret]' });
});
