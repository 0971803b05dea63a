import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROVIDER_NAMES } from '../../domain/models/model.ts';
import { createCliHarness } from '../support/cli-harness.ts';
import { startStrictFakeModel } from '../support/model-harness.ts';
import { runCommand } from '../support/processes.ts';

test('one conversation switches through every provider without a restart, and then fails over', async () => {
  const conductor = await createCliHarness();
  const unavailableProviders = new Set<string>();
  const fakes = await Promise.all(
    PROVIDER_NAMES.map((provider) =>
      startStrictFakeModel({
        provider,
        respond({ messages }) {
          if (unavailableProviders.has(provider)) return { fail: 'quota' };
          if (messages.at(-1)?.role === 'tool') return { text: `Done by ${provider}.` };
          return { calls: ['a', 'b'].map((text) => ({ name: 'hash_text', input: { text } })) };
        },
      }),
    ),
  );
  const sendChatLine = async (line: string) =>
    (await runCommand(conductor.env, ['chat'], `${line}\n`)).stdout;
  const setUpProvider = (index: number, key: string, ...flags: string[]) =>
    runCommand(
      conductor.env,
      [
        'ai',
        'setup',
        PROVIDER_NAMES[index]!,
        'test-model',
        '--base-url',
        fakes[index]!.url,
        '--key-stdin',
        ...flags,
      ],
      key,
    );

  expect(await setUpProvider(0, 'wrong-key')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('did not accept the key'),
  });
  expect((await conductor.runCommand('ai', 'test')).stderr).toContain('No model is set up');

  const { pid } = await conductor.startHub();
  for (const [index, provider] of PROVIDER_NAMES.entries()) {
    expect(await setUpProvider(index, `"${fakes[index]!.key}"\r\n`)).toMatchObject({ code: 0 });
    expect(await sendChatLine(`Hash a and b, ${provider}`)).toContain(`Done by ${provider}.`);
  }
  expect((await conductor.runCommand('ai', 'switch', 'claude')).stdout).toContain('Using claude test-model');
  await setUpProvider(2, fakes[2]!.key, '--fallback');
  unavailableProviders.add('claude');
  expect(await sendChatLine('Once more')).toContain('Done by gemini.');

  expect(fakes[2]!.requests.at(-1)!.messages.filter(({ role }) => role === 'tool')).toHaveLength(14);
  expect(await conductor.runJsonCommand('ai', 'test')).toMatchObject([
    { provider: 'claude', ok: false },
    { provider: 'gemini', ok: true },
  ]);
  expect((await conductor.getHubStatus()).pid).toBe(pid);
  expect(readFileSync(join(conductor.homeDirectory, 'config.json'), 'utf8')).not.toContain('test-key');
});
