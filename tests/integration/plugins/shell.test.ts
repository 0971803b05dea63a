import { spawnSync } from 'node:child_process';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTempDirectory } from '../../support/temp-context.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

test('is disabled by default, and when enabled requires approval regardless of approval rules', async () => {
  const harness = await createToolHarness();
  expect((await harness.proposeCall('shell_run', { command: 'true' })).result).toContain('plugin is off');
  for (const rule of ['allow', 'trust']) {
    harness.config.set('security', { system_commands: true, approvals: { shell_run: rule } });
    const call = await harness.proposeCall('shell_run', { command: 'true' });
    expect(call.approval).toMatchObject({ offerAlways: false });
  }
});

test('passes no secrets to the command, truncates output, and kills the process group on timeout', async () => {
  vi.stubEnv('SOME_TOKEN', 'hunter2');
  onTestFinished(() => void vi.unstubAllEnvs());
  const harness = await createToolHarness({ config: { security: { system_commands: true } } });
  const runCommand = (command: string, timeoutSeconds = 60) =>
    harness.callForJson('shell_run', { command, cwd: createTempDirectory(), timeoutSeconds });
  expect(await runCommand('echo "[$SOME_TOKEN]"; exit 3')).toMatchObject({ exitCode: 3, stdout: '[]\n' });
  expect((await runCommand('seq 100000')).stdout).toMatch(
    /^1\n[^]{9000,10020}left out[^]{9000,10002}100000\n$/,
  );
  const { stopped, stdout } = await runCommand('sleep 100 & echo $!; wait', 2);
  expect(stopped).toBe('Killed after 2 s.');
  expect(stdout).toMatch(/^\d+\n$/);
  await expect
    .poll(() => String(spawnSync('ps', ['-o', 'stat=', '-p', stdout.trim()]).stdout).trim())
    .toMatch(/^(Z.*)?$/);
});
