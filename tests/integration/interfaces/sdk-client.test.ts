import { expect, onTestFinished, test, vi } from 'vitest';
import { serveHttp } from '../../../interfaces/mcp/http-server.ts';
import { getOrCreateHttpToken } from '../../../interfaces/mcp/http-token.ts';
import { ConductorClient } from '../../../interfaces/sdk/index.ts';
import { createChatHarness, createTestPlugin } from '../../support/chat-harness.ts';

/** The production HTTP server, workflows and executor. */
async function startHttpServer() {
  const tools = { post_send: { effect: 'reach' }, post_read: {} } as const;
  const { activityContext, startWorker } = await createChatHarness({
    plugins: [createTestPlugin('post', tools)],
  });
  await startWorker();
  const server = await serveHttp(
    {
      env: activityContext.config.env,
      getContext: async () => activityContext,
      getToolExecutionContext: async () => activityContext,
      getNotifier: async () => activityContext.temporal,
    },
    0,
  );
  vi.stubEnv('CONDUCTOR_HOME', activityContext.config.homeDirectory);
  onTestFinished(() => void vi.unstubAllEnvs());
  onTestFinished(() => server.close());
  async function connectClient() {
    const client = new ConductorClient({ transport: 'http', url: server.url });
    await client.connect();
    onTestFinished(() => client.disconnect());
    return client;
  }
  return { context: activityContext, connectClient };
}

test('callText rejects while the call awaits approval', async () => {
  const client = await (await startHttpServer()).connectClient();
  expect(await client.callText('post_read', { text: 'hello' })).toBe('hello');
  const { handle } = (await client.call('post_send')).structuredContent!;
  await expect(client.callText('post_send')).rejects.toThrow(new RegExp(`^Not run yet.*${handle}`));
});

test('renewing the token revokes the old one immediately, and a new client reads the new one', async () => {
  const { context, connectClient } = await startHttpServer();
  const oldClient = await connectClient();
  await getOrCreateHttpToken(context, { renew: true });
  await expect(oldClient.callText('post_read')).rejects.toMatchObject({ code: 401 });
  expect(await (await connectClient()).callText('post_read')).toBe('ok');
});
