import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../../support/temp-context.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

async function createFixture() {
  const [root, forbiddenDirectory] = [realpathSync(createTempDirectory()), createTempDirectory()];
  mkdirSync(join(root, 'logs'));
  for (const name of ['a.log', '@b.log']) writeFileSync(join(root, 'logs', name), name);
  writeFileSync(join(forbiddenDirectory, 'secret.log'), 'secret');
  const harness = await createToolHarness({ env: { CONDUCTOR_HOME: join(root, 'home') } });
  expect((await harness.callTool('files_list')).result).toContain('plugin is off');
  harness.config.set('security.filesystem_access', { enabled: true, allowed_paths: [root] });
  return { ...harness, root, forbiddenDirectory };
}

test('accesses only the allowed directories', async () => {
  const harness = await createFixture();
  symlinkSync(harness.forbiddenDirectory, join(harness.root, 'out'));
  symlinkSync(join(harness.forbiddenDirectory, 'new'), join(harness.root, 'dangling'));
  expect(await harness.callTool('files_read', { path: 'logs/a.log' })).toMatchObject({
    result: 'a.log',
    untrusted: true,
  });
  expect((await harness.callForJson('files_list', { path: 'logs' })).total).toBe(2);
  expect((await harness.callForJson('files_search', { pattern: '*.{log,json}' })).total).toBe(2);
  for (const path of ['out/secret.log', '../x', `${harness.root}2/x`, 'home/config.json', 'dangling']) {
    for (const tool of ['files_read', 'files_write']) {
      expect((await harness.proposeCall(tool, { path, content: '' })).result).toMatch(
        /outside the|never open|leads nowhere/,
      );
    }
  }
});

test('overwriting a file requires approval, after which the path is validated again', async () => {
  const harness = await createFixture();
  expect((await harness.proposeCall('files_write', { path: 'new/a.txt', content: '1' })).status).toBe('done');
  const pendingCall = await harness.proposeCall('files_write', { path: 'new/a.txt', content: '2' });
  expect(pendingCall.status).toBe('waiting');
  renameSync(join(harness.root, 'new'), join(harness.root, 'old'));
  symlinkSync(harness.forbiddenDirectory, join(harness.root, 'new'));
  expect((await harness.approveCall(pendingCall.id)).status).toBe('failed');
  expect(existsSync(join(harness.forbiddenDirectory, 'a.txt'))).toBe(false);
});

test('archiving with removeOriginals requires approval, and includes only the files on the card', async () => {
  const harness = await createFixture();
  const pendingCall = await harness.proposeCall('files_archive', {
    paths: ['logs'],
    to: 'old',
    removeOriginals: true,
  });
  expect(pendingCall.status).toBe('waiting');
  writeFileSync(join(harness.root, 'logs/later.log'), '');
  expect((await harness.approveCall(pendingCall.id)).status).toBe('done');
  expect(readdirSync(join(harness.root, 'logs'))).toEqual(['later.log']);
  expect(String(execFileSync('tar', ['-xzOf', join(harness.root, 'old.tar.gz')]))).toBe('@b.loga.log');
});
