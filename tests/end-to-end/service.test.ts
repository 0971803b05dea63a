import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createServiceDefinition } from '../../infrastructure/processes/service-definition.ts';
import { runCommand } from '../support/processes.ts';
import { createTempDirectory } from '../support/temp-context.ts';

test.runIf(process.platform === 'linux')(
  'the service is installed without a secret, and removed again',
  async () => {
    const userDirectory = createTempDirectory();
    const writeSystemctlStub = (script: string) =>
      writeFileSync(join(userDirectory, 'systemctl'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const env = { HOME: userDirectory, PATH: userDirectory, CONDUCTOR_API_KEY: 'a-secret-key' };
    const unitDirectory = join(userDirectory, '.config/systemd/user');

    writeSystemctlStub('echo "No bus" >&2; exit 1');
    expect(await runCommand(env, ['service', 'install'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('No bus'),
    });
    expect(readdirSync(unitDirectory)).toEqual([]);

    writeSystemctlStub(`echo "$@" >> ${userDirectory}/calls`);
    expect((await runCommand({ ...env, TEMPORAL_ADDRESS: '127.0.0.1:1' }, ['service', 'install'])).code).toBe(
      1,
    );
    expect(await runCommand(env, ['service', 'install'])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('CONDUCTOR_API_KEY'),
    });
    const unit = readFileSync(join(unitDirectory, 'conductor.service'), 'utf8');
    expect(unit).toContain(`ExecStart="${process.execPath}"`);
    expect(unit).not.toContain('a-secret-key');

    await runCommand(env, ['service', 'uninstall']);
    expect(existsSync(join(unitDirectory, 'conductor.service'))).toBe(false);
    expect(readFileSync(join(userDirectory, 'calls'), 'utf8')).toMatch(
      /enable --now conductor.service\n.*disable --now conductor.service\n$/,
    );
  },
);

test('special characters in paths are escaped in systemd and launchd definitions', () => {
  const options = {
    homeDirectory: '/a "b"/100%/<&>\n',
    command: ['/my node', '/$HOME/cli.js'] as const,
    env: {},
  };
  const { content: unit } = createServiceDefinition('linux', options);
  expect(unit).toContain('ExecStart="/my node" "/$$HOME/cli.js"\n');
  expect(unit).toContain(String.raw`Environment="CONDUCTOR_HOME=/a \"b\"/100%%/<&>\n" "PATH="`);
  expect(createServiceDefinition('darwin', options).content).toContain(
    '<string>/a "b"/100%/&lt;&amp;&gt;\n</string>',
  );
  expect(() => createServiceDefinition('win32', options)).toThrow('systemd or launchd');
});
