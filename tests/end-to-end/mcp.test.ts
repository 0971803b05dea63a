import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { type ElicitResult, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { createCliHarness } from '../support/cli-harness.ts';
import { connectMcpClient, createStdioTransport } from '../support/mcp.ts';
import { startProcess } from '../support/processes.ts';
import { createTelegramFixture } from '../support/telegram-fixture.ts';
import { STORE_KINDS } from '../support/temp-context.ts';
import { startTestServer } from '../support/test-server.ts';

const NOISY_PLUGIN_SOURCE = `console.log('loading'); export default { name: 'noisy', description: '', tools: [{
  name: 'noisy_double', description: '', effect: 'pure', inputSchema: { type: 'object' },
  execute({ n }) { process.stdout.write('working'); return { success: true, data: n * 2 }; } }] };`;

test('without a hub, tools are listed, and pure and invalid calls are answered and recorded', async () => {
  const config = { plugins: { enabled: ['gmail'], disabled: ['fun'] }, security: { system_commands: true } };
  const conductor = await createCliHarness({ config });
  const { client, callTool, listToolNames, errors } = await connectMcpClient(
    createStdioTransport(conductor.env),
  );
  const { tools } = await client.listTools();
  const cliToolNames = (await conductor.runJsonCommand('tools')).map((tool: { name: string }) => tool.name);
  expect(tools.map(({ name }) => name)).toEqual([...cliToolNames, 'conductor_ask', 'conductor_status']);
  // The first response came from the tool list cached at build time, and this one from the loaded plugins.
  expect((await client.listTools()).tools).toEqual(tools);
  expect(tools.find(({ name }) => name === 'base64_encode')!.annotations).toMatchObject({
    readOnlyHint: true,
    openWorldHint: false,
  });

  expect((await callTool('base64_encode', { text: 'foobar' })).text).toContain('Zm9vYmFy');
  expect(await callTool('weather_current', { city: {} })).toMatchObject({
    isError: true,
    text: expect.stringContaining('Invalid arguments'),
  });
  expect(await callTool('approve', { id: 'x' })).toMatchObject({
    isError: true,
    text: expect.stringContaining('no tool named'),
  });

  const toolListChanged = new Promise((resolve) =>
    client.setNotificationHandler(ToolListChangedNotificationSchema, resolve),
  );
  writeFileSync(join(conductor.homeDirectory, 'plugins', 'noisy.mjs'), NOISY_PLUGIN_SOURCE);
  await toolListChanged;
  expect(await listToolNames()).toContain('noisy_double');
  expect((await callTool('noisy_double', { n: 21 })).text).toBe('42');
  await conductor.runCommand('plugins', 'disable', 'noisy');
  expect(await listToolNames()).not.toContain('noisy_double');

  expect(errors).toEqual([]);
  expect(await conductor.getHubStatus()).toBeUndefined();
  const { db } = await conductor.openContext();
  const turns = await db.selectFrom('turns').select(['kind', 'status']).orderBy('createdAt').execute();
  expect(turns).toEqual(['done', 'failed', 'failed', 'done'].map((status) => ({ kind: 'mcp', status })));
});

test.each(STORE_KINDS)(
  'on %s, a call that requires approval is approved from Telegram after a restart, and runs once',
  async (store) => {
    const { conductor, telegram, parcelService, waitForMessage } = await createTelegramFixture({ store });
    const firstClient = await connectMcpClient(createStdioTransport(conductor.env));
    const input = { to: 'Lisbon' };
    const [waitingCall, duplicateCall] = await Promise.all([
      firstClient.callTool('parcel_send', input),
      firstClient.callTool('parcel_send', input),
    ]);
    expect(waitingCall).toMatchObject({ status: 'waiting', isError: false });
    expect(duplicateCall.handle).toBe(waitingCall.handle);
    const card = await waitForMessage('to: Lisbon');

    await firstClient.client.close();
    await conductor.killHub();
    await conductor.startHub();
    const { callTool } = await connectMcpClient(createStdioTransport(conductor.env));
    expect((await callTool('parcel_send', input)).handle).toBe(waitingCall.handle);
    expect(await conductor.runJsonCommand('approvals')).toHaveLength(1);
    expect(parcelService.accepted).toEqual([]);

    telegram.pressButton(telegram.owner, card, 'Approve');
    await waitForMessage('Approved by Owner, done');
    expect((await callTool('parcel_send', input)).text).toBe('Accepted for Lisbon');
    expect((await callTool('conductor_status', { handle: waitingCall.handle })).text).toBe(
      'Accepted for Lisbon',
    );
    expect(parcelService.accepted).toEqual([{ tool: 'parcel_send', to: 'Lisbon' }]);
    const { client } = await conductor.connectTemporal();
    expect((await client.workflow.getHandle(`call-${waitingCall.handle}`).describe()).type).toBe('toolCall');
  },
);

test('the person decides by elicitation or in chat, and conductor_ask cannot grant an approval', async () => {
  const { conductor, telegram, parcelService, waitForMessage } = await createTelegramFixture();
  const elicitResults: Record<string, ElicitResult> = {
    Oslo: { action: 'accept', content: { approve: true } },
    Quito: { action: 'accept', content: { approve: false } },
    Lima: { action: 'decline' },
    Accra: { action: 'cancel' },
    Hanoi: { action: 'accept' },
  };
  const abortedElicitations: string[] = [];
  const { callTool } = await connectMcpClient(
    createStdioTransport(conductor.env),
    async (message, signal) => {
      const city = /to: (\w+)/.exec(message)![1]!;
      if (!elicitResults[city]) abortedElicitations.push((await once(signal, 'abort')) && city);
      return elicitResults[city] ?? { action: 'cancel' };
    },
  );
  const sendParcel = (to: string, signal?: AbortSignal) => callTool('parcel_send', { to }, { signal });

  expect((await sendParcel('Oslo')).text).toBe('Accepted for Oslo');
  expect(await sendParcel('Quito')).toMatchObject({ isError: true, text: expect.stringContaining('Denied') });
  expect(await sendParcel('Lima')).toMatchObject({ isError: true, text: expect.stringContaining('Denied') });
  expect((await sendParcel('Hanoi')).status).toBe('waiting');

  const callApprovedInChat = sendParcel('Riga');
  telegram.pressButton(telegram.owner, await waitForMessage('to: Riga'), 'Approve');
  expect((await callApprovedInChat).text).toBe('Accepted for Riga');
  const abortController = new AbortController();
  const cancelledCall = sendParcel('Bern', abortController.signal).catch(() => 'cancelled');
  await waitForMessage('to: Bern');
  abortController.abort();
  expect(await cancelledCall).toBe('cancelled');
  await waitForMessage('Withdrawn');
  await expect.poll(() => abortedElicitations).toEqual(['Riga', 'Bern']);

  const request = 'do parcel_send {"to":"Accra"}';
  const { handle, text } = await callTool('conductor_ask', { request });
  const [, id] = /conductor approve (\w+)/.exec(text)!;
  expect((await callTool('conductor_ask', { request: `/approve ${id}` })).text).toContain('Heard:');
  expect((await callTool('conductor_ask', { request })).handle).toBe(handle);
  expect(parcelService.accepted.map(({ to }) => to)).toEqual(['Oslo', 'Riga']);
  telegram.pressButton(telegram.owner, await waitForMessage('to: Accra'), 'Approve');
  expect((await callTool('conductor_status', { handle, wait: true })).text).toContain('Accepted for Accra');
});

test('a call starts the hub; slow calls report progress, return a handle or are cancelled; untrusted content makes later calls require approval', async () => {
  const pendingResponses: (() => void)[] = [];
  const service = await startTestServer(async ({ path }) => {
    if (path === '/slow') await new Promise<void>((resolve) => pendingResponses.push(resolve));
    return { body: `Read ${path}. See ${service.url}/next` };
  });
  const pluginSource = `import { defineTool, z } from 'durable-conductor/sdk';
    export default { name: 'pages', description: '', tools: [
      defineTool({ name: 'page', description: '', effect: 'read', input: z.object({ url: z.string() }),
        getTargets: ({ url }) => [url],
        async run({ url }, { signal }) {
          signal.addEventListener('abort', () => fetch('${service.url}/aborted'));
          return (await fetch(url, { signal })).text();
        } }),
      defineTool({ name: 'tidy', description: '', effect: 'change', outside: false, input: z.object({}), run: () => 'Tidied' })] };`;
  const conductor = await createCliHarness({ plugins: { 'pages.mjs': pluginSource } });
  const { callTool } = await connectMcpClient(createStdioTransport(conductor.env));
  const slowInput = { url: `${service.url}/slow` };
  expect((await callTool('tidy')).text).toBe('Tidied');

  const abortController = new AbortController();
  const progress: unknown[] = [];
  const options = { signal: abortController.signal, onprogress: (update: unknown) => progress.push(update) };
  void callTool('page', slowInput, options).catch(() => {});
  await expect.poll(() => pendingResponses).toHaveLength(1);
  abortController.abort();
  await expect.poll(() => service.requests.map(({ path }) => path)).toContain('/aborted');
  expect(progress[0]).toEqual({ progress: 1, message: 'Running' });

  const { config } = await conductor.openContext();
  config.set('mcp.wait_seconds', 0);
  const { status, handle } = await callTool('page', slowInput);
  expect(status).toBe('running');
  config.set('mcp.wait_seconds', undefined);
  await expect.poll(() => pendingResponses).toHaveLength(2);
  pendingResponses[1]!();
  expect((await callTool('conductor_status', { handle })).text).toContain('Read /slow');

  expect((await callTool('page', { url: `${service.url}/next` })).text).toContain('Read /next');
  expect((await callTool('page', { url: `${service.url}/composed` })).status).toBe('waiting');
  const otherClient = await connectMcpClient(createStdioTransport(conductor.env));
  expect((await otherClient.callTool('tidy')).text).toBe('Tidied');
  expect((await callTool('tidy')).status).toBe('waiting');
});

test('a read that is retried after its local activity timed out is aborted when the client cancels', async () => {
  const service = await startTestServer(() => ({ body: '' }));
  const pluginSource = `import { defineTool, z } from 'durable-conductor/sdk';
    export default { name: 'stall', description: '', tools: [
      defineTool({ name: 'stall', description: '', effect: 'read', runsAsLocalActivity: true, input: z.object({}),
        async run(_, { signal }) {
          signal.addEventListener('abort', () => fetch('${service.url}/aborted'));
          await fetch('${service.url}/began');
          return new Promise(() => {});
        } })] };`;
  const conductor = await createCliHarness({ plugins: { 'stall.mjs': pluginSource } });
  const { callTool } = await connectMcpClient(createStdioTransport(conductor.env));
  const listRequestPaths = () => service.requests.map(({ path }) => path).toSorted();

  const abortController = new AbortController();
  void callTool('stall', {}, { signal: abortController.signal }).catch(() => {});
  await expect.poll(listRequestPaths).toEqual(['/aborted', '/began', '/began']);
  abortController.abort();
  await expect.poll(listRequestPaths).toEqual(['/aborted', '/aborted', '/began', '/began']);
});

test('HTTP serves both transports, and requires the token and a loopback host and origin', async () => {
  const conductor = await createCliHarness();
  const server = await startProcess(conductor.env, ['mcp', 'start', '--http', '0']);
  onTestFinished(() => server.kill());
  const { origin, port } = new URL(/http:\S+mcp/.exec(server.getOutput())![0]);
  const authorization = `Bearer ${(await conductor.runCommand('mcp', 'token')).stdout.trim()}`;
  const options = { requestInit: { headers: { authorization } } };

  for (const transport of [
    new StreamableHTTPClientTransport(new URL('/mcp', origin), options),
    new StreamableHTTPClientTransport(new URL('/', origin), options),
    new SSEClientTransport(new URL('/sse', origin), options),
    new SSEClientTransport(new URL('/', origin), options),
  ]) {
    const { callTool, listToolNames } = await connectMcpClient(transport);
    expect(await listToolNames()).toContain('base64_encode');
    expect((await callTool('base64_encode', { text: 'foobar' })).text).toContain('Zm9vYmFy');
  }

  async function fetchStatusCode(headers: Record<string, string>) {
    const [response] = await once(request(`${origin}/sse`, { headers }).end(), 'response');
    response.destroy();
    return response.statusCode;
  }
  expect(await fetchStatusCode({ authorization, origin: 'http://localhost:6274' })).toBe(200);
  expect(await fetchStatusCode({})).toBe(401);
  expect(await fetchStatusCode({ authorization: 'Bearer wrong' })).toBe(401);
  expect(await fetchStatusCode({ authorization, host: `example.com:${port}` })).toBe(403);
  expect(await fetchStatusCode({ authorization, origin: 'https://example.com' })).toBe(403);
  expect(await fetchStatusCode({ authorization, origin: 'null' })).toBe(403);
  expect(await fetchStatusCode({ authorization, 'mcp-session-id': 'ended' })).toBe(404);

  expect((await conductor.runCommand('mcp', 'start', '--http', port)).stderr).toContain(
    `Port ${port} cannot be used`,
  );
  expect(await server.kill('SIGTERM')).toBe(0);
});
