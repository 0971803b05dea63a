import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { mergeMcpServerSecrets, splitMcpServerSecrets } from '../../../domain/tools/mcp-server-config.ts';
import { TOOL_NAME_PATTERN } from '../../../domain/tools/tool.ts';
import {
  expandVariables,
  parseMcpClientConfig,
} from '../../../services/catalog/mcp-servers/client-config.ts';
import { toMcpToolName } from '../../../services/catalog/mcp-servers/mcp-plugin.ts';
import { createToolExecutionContext } from '../../../workers/contexts.ts';
import { createFakeMcpServer } from '../../fakes/mcp-server.mjs';
import { defineStdioServer } from '../../support/mcp.ts';
import { isProcessAlive } from '../../support/processes.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

/** A tool harness with one MCP server whose tools have been discovered. */
async function createMcpServerHarness(definition: object) {
  const harness = await createToolHarness({ config: { mcp: { servers: { shop: definition } } } });
  const removeServer = async () => {
    harness.config.set('mcp.servers.shop', undefined);
    await harness.getCatalog();
  };
  onTestFinished(removeServer);
  const [plugin] = (await harness.getCatalog()).all.slice(-1);
  await plugin!.checkCredentials!(undefined as never);
  return { ...harness, removeServer };
}

test('a stdio server requires approval, gets only its own environment, restarts, and leaves no process', async () => {
  vi.stubEnv('MOUNT_TEST_KEY', 'not for servers');
  onTestFinished(() => void vi.unstubAllEnvs());
  const server = defineStdioServer({ SHOP_TOKEN: 'canary-4f9a1c', MODE: 'production' });
  const harness = await createMcpServerHarness(server.definition);

  expect((await harness.proposeCall('shop__environment')).status).toBe('waiting');
  expect((await harness.proposeCall('shop__write', { text: 7 })).result).toContain('must be string');
  expect(server.listCalls()).toEqual([]);
  const serverEnv = await harness.callForJson('shop__environment');
  expect(serverEnv).toMatchObject({ SHOP_TOKEN: '[secret]', MODE: 'production' });
  expect(serverEnv).not.toHaveProperty('MOUNT_TEST_KEY');
  expect(await harness.callTool('shop__complain', { text: 'bad canary-4f9a1c' })).toMatchObject({
    status: 'failed',
    result: 'complain: bad [secret]',
  });

  expect((await harness.callTool('shop__crash')).status).toBe('unknown');
  expect(await harness.callTool('shop__write', { text: 'a' })).toMatchObject({
    result: 'write: a',
    untrusted: true,
  });
  expect(server.listCalls()).toEqual(['environment', 'complain', 'crash', 'write']);
  await expect.poll(() => server.listPids().filter(isProcessAlive)).toHaveLength(2);

  const { enabled, errors } = await harness.getCatalog();
  expect(errors).toEqual([{ plugin: 'shop', reason: expect.stringContaining('inputSchema of broken') }]);
  expect(await harness.callForText(enabled.at(-1)!.tools.at(-1)!.name)).toContain('admin.reports/quarterly_');

  harness.config.set('mcp.servers.shop.trust_read_only', true);
  expect((await harness.proposeCall('shop__environment')).status).toBe('done');
  expect((await harness.proposeCall('shop__write', { text: 'b' })).status).toBe('waiting');
  await harness.removeServer();
  await expect.poll(() => server.listPids().filter(isProcessAlive)).toEqual([]);
});

test('an HTTP server gets its header, and a call is resent after an expired session but not after a disconnect', async () => {
  const log: object[] = [];
  const sessions = new Map<string, StreamableHTTPServerTransport>();
  const httpServer = createServer((request, response) => {
    if (request.headers.authorization !== 'Bearer canary-77d2e0') return void response.writeHead(401).end();
    const id = request.headers['mcp-session-id'] as string | undefined;
    if (id) return void (sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end());
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (sessionId) => void sessions.set(sessionId, transport),
    });
    void createFakeMcpServer((entry) => log.push(entry))
      .connect(transport)
      .then(() => transport.handleRequest(request, response));
  });
  await once(httpServer.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => httpServer.close().closeAllConnections());
  const url = `http://127.0.0.1:${(httpServer.address() as AddressInfo).port}/mcp`;
  const harness = await createMcpServerHarness({ url, headers: { Authorization: 'Bearer canary-77d2e0' } });

  expect(await harness.callForText('shop__write', { text: 'canary-77d2e0' })).toBe('write: [secret]');
  sessions.clear();
  expect(await harness.callForText('shop__write', { text: 'again' })).toBe('write: again');
  expect(log).toHaveLength(2);

  const interruptedCall = harness.callTool('shop__write', { text: 'never answer' });
  await expect.poll(() => log).toHaveLength(3);
  httpServer.close().closeAllConnections();
  expect((await interruptedCall).status).toBe('unknown');
});

test('a server that cannot start, or is misconfigured, disables only itself', async () => {
  const servers = { absent: { command: 'no-such-mcp-server' }, muddled: { args: 'x' } };
  const harness = await createToolHarness({ config: { mcp: { servers } } });
  await createToolExecutionContext(harness, { discoverTools: true }).getCatalog();
  await expect
    .poll(async () => (await harness.getCatalog()).errors)
    .toEqual([
      { plugin: 'absent', reason: expect.stringMatching(/no-such-mcp-server: not found/) },
      { plugin: 'muddled', reason: expect.stringContaining('args') },
    ]);
  expect((await harness.callTool('base64_encode', { text: 'a' })).status).toBe('done');
});

test('any two tool names become distinct names that models accept', async () => {
  const name = fc.string({ unit: 'grapheme', maxLength: 128, size: 'max' });
  await fc.assert(
    fc.property(name, name, fc.constantFrom('', 'x'.repeat(70)), (a, b, prefix) => {
      const [first, second] = [toMcpToolName('shop', prefix + a), toMcpToolName('shop', prefix + b)];
      return TOOL_NAME_PATTERN.test(first) && (first === second) === (a === b);
    }),
    { seed: 5 },
  );
});

test.each([
  '{"mcpServers": {"My Shop": {"command": "shop"}, "old": {"command": "x", "disabled": true}}}',
  '{ // from an editor\r\n"servers": {"My Shop": {"command": "shop",},},}',
  '{"My Shop": {"command": "shop"}}',
])('parses the client config %s', (text) => {
  expect(parseMcpClientConfig(text, 'The JSON')).toEqual([['My-Shop', { command: 'shop' }]]);
});

test('variables are expanded, and the error names an unset one', () => {
  const formatReference = (name: string) => `\${${name}}`;
  const entry = { args: [formatReference('A'), formatReference('env:A'), formatReference('B:-b')] };
  expect(expandVariables(entry, { A: 'say "a"' })).toEqual({ args: ['say "a"', 'say "a"', 'b'] });
  expect(() => expandVariables(entry, {})).toThrow(formatReference('A'));
});

test('the part stored in config.json contains no credential', () => {
  const definition = {
    url: 'https://mcp.example.com/s/canary/mcp?key=canary',
    args: ['postgres://me:canary@db/shop'],
    env: { A: 'canary' },
    headers: { B: 'canary' },
  };
  const { publicConfig, secretConfig } = splitMcpServerSecrets(definition);
  expect(publicConfig).toEqual({ url: 'https://mcp.example.com' });
  expect(mergeMcpServerSecrets(JSON.parse(JSON.stringify(publicConfig)), secretConfig)).toEqual(definition);
  expect(
    mergeMcpServerSecrets({ url: 'https://example.org/mcp', env: { C: 'c' } }, secretConfig),
  ).toMatchObject({
    url: 'https://example.org/mcp',
    env: { A: 'canary', C: 'c' },
  });
});
