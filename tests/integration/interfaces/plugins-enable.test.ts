import { expect, test } from 'vitest';
import { enablePlugin } from '../../../interfaces/cli/commands/plugins-enable.ts';
import { startFakeN8n } from '../../fakes/n8n.ts';
import { createInProcessCli } from '../../support/cli-harness.ts';
import { createTempEnv } from '../../support/temp-context.ts';
import { closeAfterTest } from '../../support/test-server.ts';

test('a rejected key, from --set or the environment, is not stored and does not replace a valid key', async () => {
  const { url, env: validEnv } = await closeAfterTest(startFakeN8n());
  const validKey = validEnv.CONDUCTOR_N8N_API_KEY;
  const env = await createTempEnv();
  const { cli, drainOutput } = createInProcessCli(env);
  const { secrets, config } = await cli.getContext();
  const enableWithKey = (apiKey: string) =>
    enablePlugin(cli, 'n8n', { set: [`url=${url}`, `apiKey=${apiKey}`] });
  const getStoredState = async () => [
    await secrets.get('n8n.apiKey'),
    config.get('plugins.n8n.url'),
    config.getSettings().plugins.enabled.includes('n8n'),
  ];

  expect(await enableWithKey('a-wrong-key')).toBe(false);
  expect(drainOutput()).toContain('n8n did not accept that, so it was not kept');
  expect(await getStoredState()).toEqual([undefined, undefined, false]);

  expect([await enableWithKey(validKey), await enableWithKey('a-wrong-key')]).toEqual([true, false]);
  expect(await getStoredState()).toEqual([validKey, url, true]);

  const staleHarness = createInProcessCli({ ...env, CONDUCTOR_N8N_API_KEY: 'a-stale-key' });
  expect(await enablePlugin(staleHarness.cli, 'n8n', { set: [] })).toBe(false);
  expect(await getStoredState()).toEqual([validKey, url, true]);
});
