import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startFakeModel } from '../fakes/model.ts';
import { startFakeParcelService } from '../fakes/parcel-service.ts';
import { createCliHarness } from '../support/cli-harness.ts';
import { followCommands, getLastUserText } from '../support/model-scripts.ts';
import { runCommand } from '../support/processes.ts';
import { closeAfterTest } from '../support/test-server.ts';

/** A plugin that, in the hub process, throws from a timer and leaves a rejection unhandled. */
const UNCAUGHT_ERROR_PLUGIN_SOURCE = `if (process.argv.includes('start')) {
  setTimeout(() => { throw new Error('from a timer'); });
  Promise.reject(new Error('forgotten'));
}
export default { name: 'careless', description: '', tools: [] };`;

test('ask, call, chat, approve and deny work from the terminal, and start the hub on demand', async () => {
  const model = await closeAfterTest(
    startFakeModel({
      respond: (request) =>
        getLastUserText(request) === 'down' ? { fail: 'outage' } : followCommands(request),
    }),
  );
  const parcelService = await closeAfterTest(startFakeParcelService());
  const conductor = await createCliHarness({
    env: model.env,
    plugins: { ...parcelService.plugins, 'careless.mjs': UNCAUGHT_ERROR_PLUGIN_SOURCE },
  });
  const { runJsonCommand, env } = conductor;

  expect(await conductor.runCommand('call', 'calc_math', '{"expression": "2 + 2"}')).toEqual({
    code: 0,
    stdout: '4\n',
    stderr: expect.stringContaining('Starting the hub'),
  });
  expect(await conductor.runCommand('start')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^A hub is already running.*\n$/),
  });
  expect(await conductor.runCommand('ask', 'hello', 'there')).toMatchObject({
    code: 0,
    stdout: 'Heard: hello there\n',
  });
  expect((await runCommand({ ...env, CONDUCTOR_MODEL: 'other' }, ['ask', 'hi'])).stderr).toContain(
    "this shell's CONDUCTOR_MODEL.",
  );
  expect(await conductor.runCommand('ask', 'down')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^.+\n$/),
  });

  expect(await conductor.runCommand('ask', 'do parcel_send {"to":"Perth"}')).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('to: Perth'),
  });
  const directCall = await runJsonCommand('call', 'parcel_send', '{"to":"Turin"}');
  const [turnApproval] = await runJsonCommand('approvals');
  expect(await conductor.runCommand('deny', directCall.id, 'too', 'far')).toMatchObject({ code: 0 });
  expect(await conductor.runCommand('approve', directCall.id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already decided'),
  });
  expect(await conductor.runCommand('approve', turnApproval.id)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Heard: Accepted for Perth'),
  });

  const inputLines = [
    'do parcel_send {"to":"Hanoi"}',
    'n',
    'do parcel_send {"to":"Cork"}',
    'y',
    '/approvals',
  ];
  const { stdout } = await runCommand(env, ['chat'], inputLines.join('\r\n'));
  expect(stdout).toMatch(/to: Hanoi.*Heard: Denied.*to: Cork.*Heard: Accepted for Cork.*Nothing waits/s);
  expect(parcelService.accepted.map(({ to }) => to)).toEqual(['Perth', 'Cork']);

  expect(await runJsonCommand('tools')).toContainEqual({
    name: 'parcel_send',
    plugin: 'parcels',
    description: 'Handle a parcel',
    requiresApproval: true,
  });
  const link = (await conductor.runCommand('ui')).stdout.trim();
  const { headers } = await fetch(link, { redirect: 'manual' });
  const page = await fetch(new URL(headers.get('location')!, link), {
    headers: { cookie: headers.get('set-cookie')!.split(';')[0]! },
  });
  expect(page.headers.get('content-type')).toContain('text/html');
  expect((await conductor.runCommand('ask', 'still here')).stdout).toBe('Heard: still here\n');
  expect((await conductor.runCommand('stop')).stdout).toBe('The hub has stopped.\n');
  expect(await runJsonCommand('status')).toMatchObject({ running: false, waitingApprovals: 0 });
});

test('a syntax error in config.json is reported with its line and a hint, and the file is unchanged', async () => {
  const conductor = await createCliHarness();
  const { homeDirectory } = conductor;
  const broken = '{\n  "user": { "name": "Ann" }\n  "ai": {}\n}\n';
  writeFileSync(join(homeDirectory, 'config.json'), broken);
  expect(await conductor.runCommand('start')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('line 3: add a comma'),
  });
  expect(readFileSync(join(homeDirectory, 'config.json'), 'utf8')).toBe(broken);
});

test('the demo runs a tool, crashes with an approval waiting, and posts once', async () => {
  const conductor = await createCliHarness();
  const { stdout, code } = await conductor.runCommand('demo');
  expect(stdout).toMatch(
    /scripted.*calc_math.*49\.6 each.*killed with -9.*team has been told.*pretend team: 1\./s,
  );
  expect(code).toBe(0);
});
