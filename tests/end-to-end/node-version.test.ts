import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { EXECUTABLE_PATH, runCommand } from '../support/processes.ts';
import { createTempEnv } from '../support/temp-context.ts';

const OVERRIDE_VERSION =
  "data:text/javascript,Object.defineProperty(process.versions,'node',{value:'24.1.0'})";

test.each([
  ['the executable', EXECUTABLE_PATH],
  ['the prepare script', 'scripts/prepare.mjs'],
])('%s names the required version under an older Node', (_name, script) => {
  const args = ['--import', OVERRIDE_VERSION, script, '--version'];
  expect(spawnSync(process.execPath, args, { encoding: 'utf8' })).toMatchObject({
    status: 1,
    stdout: '',
    stderr: 'Conductor needs Node 26 or later, and this is Node 24.1.0: https://nodejs.org\n',
  });
});

test('opening the SQLite store prints no warning', async () => {
  expect(await runCommand(await createTempEnv(), ['runs', '--json'])).toMatchObject({ code: 0, stderr: '' });
});
