import { expect, test } from 'vitest';
import type { FakeResponse } from '../../fakes/loopback.ts';
import { startTestServer } from '../../support/test-server.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

async function createFixture() {
  const site = await startTestServer(({ path, query, method }): FakeResponse => {
    if (query.to) return { status: 301, headers: { location: query.to } };
    if (path === '/no-head') return { status: method === 'HEAD' ? 405 : 200 };
    return { status: Number(query.status ?? 200), headers: { 'cache-control': 'no-store' } };
  });
  return { site, harness: await createToolHarness({ config: { security: { allowed_hosts: [site.url] } } }) };
}

test('follows redirects to the final URL, and returns its status and headers', async () => {
  const { site, harness } = await createFixture();
  const url = `${site.url}/?to=/page`;
  expect(await harness.callForJson('url_expand', { url: `<${url}|a link>` })).toEqual({
    finalUrl: `${site.url}/page`,
    status: 200,
    redirects: [{ url, status: 301 }],
  });
  expect((await harness.callForJson('url_headers', { url })).headers).toMatchObject({
    'cache-control': 'no-store',
  });
  expect(await harness.callForJson('url_status', { url: `${site.url}/no-head` })).toMatchObject({
    ok: true,
    status: 200,
  });
  expect(await harness.callForJson('url_status', { url: `${site.url}/?status=999` })).toMatchObject({
    ok: false,
    status: 999,
  });
});

test('a connection failure is returned as a result, without retries', async () => {
  const { site, harness } = await createFixture();
  site.close();
  expect(await harness.callForJson('url_status', { url: site.url })).toMatchObject({
    ok: false,
    error: expect.stringContaining('ECONNREFUSED'),
  });
  expect(harness.retriedErrors).toEqual([]);
});

test('a private host is not contacted, directly or by a redirect', async () => {
  const { site, harness } = await createFixture();
  const privateServer = await startTestServer(() => ({}));
  expect((await harness.callTool('url_headers', { url: privateServer.url })).status).toBe('failed');
  expect(
    (await harness.callForJson('url_expand', { url: `${site.url}/?to=${privateServer.url}` })).error,
  ).toContain('private');
  expect(privateServer.requests).toEqual([]);
});

test('with untrusted input, every tool that contacts a model-generated address requires approval', async () => {
  const { site, harness } = await createFixture();
  const dns = await startTestServer(() => ({}));
  harness.config.set('plugins.network.dnsServer', `127.0.0.1:${dns.port}`);
  const input = { url: site.url, domain: 'site.test', ip: '127.0.0.1', host: '127.0.0.1', port: site.port };
  for (const tool of ['url_expand', 'url_status', 'url_headers', 'dns_lookup', 'reverse_dns', 'port_check']) {
    expect((await harness.proposeCall(tool, input, { hasUntrustedInput: true })).status, tool).toBe(
      'waiting',
    );
  }
  expect(site.requests).toEqual([]);
});
