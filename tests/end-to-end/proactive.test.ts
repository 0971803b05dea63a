import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { WORKFLOW_START_OPTIONS } from '../../infrastructure/temporal/client.ts';
import { describeProactiveSchedule } from '../../infrastructure/temporal/proactive-schedule.ts';
import { createTelegramFixture } from '../support/telegram-fixture.ts';
import { createTempDirectory } from '../support/temp-context.ts';

test('unchanged observations cause no model call; a full disk causes one approval request, which survives a restart', async () => {
  const directory = createTempDirectory();
  mkdirSync(join(directory, 'logs'));
  writeFileSync(join(directory, 'logs', 'old.log'), 'old');
  writeFileSync(join(directory, 'disk'), 'The disk is fine');
  const archiveInput = {
    paths: [join(directory, 'logs')],
    to: join(directory, 'logs.tar.gz'),
    removeOriginals: true,
  };
  const { waitForMessage, crashHub, telegram, conductor, model } = await createTelegramFixture({
    // The system plugin's readings vary between runs, so a test plugin replaces it.
    config: {
      plugins: { disabled: ['system'] },
      proactive: { quiet_hours: 'off' },
      security: { filesystem_access: { enabled: true, allowed_paths: [directory] } },
    },
    respond({ messages }) {
      if (messages.length > 1) return { text: 'The logs are archived.' };
      return messages[0]!.text.includes('full')
        ? { calls: [{ name: 'files_archive', input: archiveInput }] }
        : { text: 'All fine. NOTHING_TO_REPORT' };
    },
  });
  const writeContextPlugin = (name: string, body: string) =>
    writeFileSync(
      join(conductor.homeDirectory, 'plugins', `${name}.mjs`),
      `import { readFileSync } from 'node:fs';
       export default { name: '${name}', description: '', version: '1', initialize() {}, isConfigured: () => true, getTools: () => [], async getContext() { ${body} } };`,
    );
  writeContextPlugin('disk', `return readFileSync(${JSON.stringify(join(directory, 'disk'))}, 'utf8');`);
  writeContextPlugin('broken', `throw new Error('No signal');`);

  expect((await conductor.runCommand('proactive', 'start', '-i', '10080')).stdout).toContain(
    'every 10080 minutes',
  );
  expect(await conductor.runJsonCommand('proactive', 'run')).toMatchObject({
    outcome: 'reasoned',
    problems: [{ plugin: 'broken' }],
  });
  expect(model.requests[0]!.tools).toContain('notify_owner');
  const temporal = await conductor.connectTemporal();
  await temporal.client.schedule.getHandle('proactive').trigger();
  for (let cycle = 3; cycle <= 48; cycle++)
    await temporal.client.workflow.execute('proactiveCycle', {
      ...WORKFLOW_START_OPTIONS,
      workflowId: `cycle-${cycle}`,
    });
  await expect.poll(() => conductor.runJsonCommand('runs', '--kind', 'cycle', '-n', '100')).toHaveLength(48);
  expect(model.requests).toHaveLength(1);
  expect(telegram.getMessages(telegram.owner)).toEqual([]);

  for (const diskUsage of ['96%', '97%']) {
    writeFileSync(join(directory, 'disk'), `The disk is ${diskUsage} full`);
    expect((await conductor.runJsonCommand('proactive', 'run')).outcome).toBe('reasoned');
  }
  const card = await waitForMessage('Approval needed');
  expect(await conductor.runJsonCommand('approvals')).toHaveLength(1);

  await crashHub();
  rmSync(join(conductor.homeDirectory, 'engine'), { recursive: true });
  await conductor.startHub();
  telegram.pressButton(telegram.owner, card, 'Approve');
  await waitForMessage('The logs are archived.');
  expect([existsSync(archiveInput.to), existsSync(join(directory, 'logs', 'old.log'))]).toEqual([
    true,
    false,
  ]);
  expect(telegram.getMessages(telegram.owner)).toHaveLength(2);

  const restartedTemporal = await conductor.connectTemporal();
  await expect.poll(() => describeProactiveSchedule(restartedTemporal)).toBeDefined();
  await conductor.runCommand('proactive', 'stop');
  expect(await describeProactiveSchedule(restartedTemporal)).toBeUndefined();
});
