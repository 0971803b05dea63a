import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { getLogFilePaths } from '../../infrastructure/files/home-files.ts';
import { createLogger } from '../../infrastructure/logger.ts';
import { createTurn } from '../../store/turns.ts';
import { startFakeModel } from '../fakes/model.ts';
import { createCliHarness } from '../support/cli-harness.ts';
import { runCommand, spawnCommand } from '../support/processes.ts';
import { closeAfterTest } from '../support/test-server.ts';

test('config keeps settings in the file and secrets out of it', async () => {
  const conductor = await createCliHarness();
  const { env, homeDirectory, openContext } = conductor;
  await conductor.runCommand('config', 'set', 'user.name', 'Ada', 'Lovelace');
  await conductor.runCommand('config', 'set', 'metrics.port=9,464');
  await conductor.runCommand('config', 'set', 'plugins.weather.forecast_url', 'http://127.0.0.1:1');
  await runCommand(env, ['config', 'set', 'telegram.bot_token'], 'piped-token\n');
  expect(await conductor.runCommand('config', 'set', 'mine', '{"apiKey":"sk-1"}')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('looks like a secret'),
  });
  expect((await conductor.runCommand('config', 'set', 'user.timezone', 'Mars')).stderr).toContain(
    'Europe/Paris',
  );
  expect(JSON.parse(readFileSync(join(homeDirectory, 'config.json'), 'utf8'))).toEqual({
    user: { name: 'Ada Lovelace' },
    metrics: { port: 9464 },
    plugins: { weather: { forecastUrl: 'http://127.0.0.1:1' } },
  });
  expect(await (await openContext()).secrets.get('telegram.token')).toBe('piped-token');
  expect((await conductor.runCommand('config', 'get', 'telegram.token')).stdout).toBe('[secret]\n');
});

test('the log rotates, and following it misses no line', async () => {
  const conductor = await createCliHarness();
  const { env, homeDirectory, openContext } = conductor;
  const { config, secrets } = await openContext();
  const logger = createLogger(config, secrets);
  logger.info({}, 'one');
  const follower = spawnCommand(env, ['logs', '-f']);
  onTestFinished(() => void follower.kill());
  let output = '';
  follower.stdout.on('data', (chunk) => (output += chunk));
  await expect.poll(() => output).toContain('one');
  const fillLogFile = () => appendFileSync(getLogFilePaths(homeDirectory)[0], `${' '.repeat(5_000_000)}\n`);
  logger.info({}, 'two');
  fillLogFile();
  logger.warn({ id: 7 }, 'three');
  await expect.poll(() => output.match(/one|two|three id=7/g)).toEqual(['one', 'two', 'three id=7']);
  follower.kill();

  for (let count = 0; count < 5; count++) {
    fillLogFile();
    logger.info({ count }, 'again');
  }
  expect(readdirSync(join(homeDirectory, 'logs'))).toHaveLength(5);
  expect((await conductor.runCommand('logs', '-n', '3')).stdout.match(/count=\d/g)).toEqual([
    'count=3',
    'count=4',
  ]);
});

test('doctor reports each finding with its fix, and status shows a stuck run', async () => {
  const model = await closeAfterTest(startFakeModel({ respond: () => ({ text: 'No tools here.' }) }));
  const conductor = await createCliHarness({
    env: model.env,
    config: { usr: {} },
    plugins: { 'broken.mjs': 'export default {' },
  });
  const { runJsonCommand, homeDirectory, openContext } = conductor;
  const { stdout, code } = await conductor.runCommand('doctor');
  expect(code).toBe(1);
  expect(stdout).toMatch(/warning +Settings +usr is not a setting.\n +Fix: /);
  expect(stdout).toMatch(/problem +Plugins +broken/);
  expect(stdout).toContain('answers, but called no tool');

  const { db } = await openContext();
  for (const id of ['old', 'new'])
    await createTurn(db, { id, kind: 'chat', personId: 'owner', channel: 'terminal', audience: 'private' });
  await db.updateTable('turns').set({ createdAt: 1 }).where('id', '=', 'old').execute();
  expect((await runJsonCommand('status')).stuckRuns).toMatchObject([{ id: 'old' }]);

  writeFileSync(join(homeDirectory, 'config.json'), '{\n"user": {} "ai": {} }');
  expect(await runJsonCommand('doctor')).toMatchObject({
    ok: false,
    findings: [{ text: expect.stringContaining('line 2') }],
  });
});
