import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { OAUTH_CLIENT, startFakeOAuth } from '../fakes/oauth.ts';
import { runCommand, spawnCommand } from '../support/processes.ts';
import { createTempEnv } from '../support/temp-context.ts';
import { closeAfterTest } from '../support/test-server.ts';

/** Starts `conductor auth` and waits until it prints the authorization URL. */
async function startAuthCommand(env: Record<string, string>, ...args: string[]) {
  const child = spawnCommand(env, ['auth', ...args]);
  onTestFinished(() => void child.kill());
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  await expect.poll(() => output).toContain('Paste its address');
  return {
    url: /http\S+authorize\S+/.exec(output)![0],
    stdin: child.stdin,
    waitForExit: async () => ({ code: (await closed)[0], output }),
  };
}

test('auth google reads the client file from the Cloud console, and stores the client', async () => {
  const google = await closeAfterTest(startFakeOAuth('google'));
  const env = await createTempEnv({ env: google.endpointEnv });
  expect(await runCommand(env, ['auth', 'google'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Desktop app.*-f FILE/s),
  });

  const clientFile = join(env.CONDUCTOR_HOME, 'client.json');
  writeFileSync(
    clientFile,
    JSON.stringify({ installed: { client_id: OAUTH_CLIENT.id, client_secret: OAUTH_CLIENT.secret } }),
  );
  const firstSignIn = await startAuthCommand(env, 'google', '-f', clientFile, '--gemini');
  firstSignIn.stdin.end();
  await fetch(firstSignIn.url);
  expect(await firstSignIn.waitForExit()).toMatchObject({
    code: 0,
    output: expect.stringMatching(/Turned on: gmail, gcal, gdrive.*7 days/s),
  });
  expect((await startAuthCommand(env, 'google')).url).toContain('generative-language');
});

test('auth x accepts a pasted redirect URL after an invalid one', async () => {
  const x = await closeAfterTest(startFakeOAuth('x'));
  const signIn = await startAuthCommand(
    await createTempEnv({ env: x.endpointEnv }),
    'x',
    '--client-id',
    OAUTH_CLIENT.id,
  );
  const redirectUrl = (await fetch(signIn.url, { redirect: 'manual' })).headers.get('location');
  signIn.stdin.write(`oops\n${redirectUrl}\n`);
  const { code, output } = await signIn.waitForExit();
  expect([code, output.includes('not the address'), output.includes('Turned on: x.')]).toEqual([
    0,
    true,
    true,
  ]);
});
