import { expect, test } from 'vitest';
import type { FakeResponse } from '../../fakes/loopback.ts';
import { startTestServer } from '../../support/test-server.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

const SEARCH_RESULT = { title: 'Tides', url: 'https://example.com/tides' };
const PARAGRAPH_TEXT = 'The moon pulls on the sea, and the sea rises to meet it twice in every day. '.repeat(
  10,
);

async function runSearch(createEnv: (url: string) => Record<string, string>, response: FakeResponse) {
  const service = await startTestServer(() => response);
  const serviceUrls = { CONDUCTOR_WEB_TAVILY_URL: service.url, CONDUCTOR_WEB_BRAVE_URL: service.url };
  const harness = await createToolHarness({ env: { ...serviceUrls, ...createEnv(service.url) } });
  const call = await harness.callTool('web_search', { query: 'tides & moon', limit: 1 });
  return { call, request: service.requests[0] };
}

const EXPECTED_CALL = {
  status: 'done',
  untrusted: true,
  result: JSON.stringify([{ ...SEARCH_RESULT, snippet: 'Twice a day' }]),
};
const results = [
  { ...SEARCH_RESULT, content: 'Twice a day' },
  { ...SEARCH_RESULT, content: 'One too many' },
];

test('Tavily searches with a key, or without', async () => {
  const request = { method: 'POST', path: '/search', body: { query: 'tides & moon', max_results: 1 } };
  expect(
    await runSearch(() => ({ CONDUCTOR_WEB_TAVILY_KEY: 'tvly-key' }), { json: { results } }),
  ).toMatchObject({
    call: EXPECTED_CALL,
    request: { ...request, headers: { authorization: 'Bearer tvly-key' } },
  });
  expect(
    await runSearch(() => ({}), { status: 429, json: { detail: { error: 'Limit reached' } } }),
  ).toMatchObject({
    call: { status: 'failed', result: expect.stringContaining('CONDUCTOR_WEB_TAVILY_KEY') },
    request: { ...request, headers: { 'x-tavily-access-mode': 'keyless' } },
  });
});

test('Brave searches when it has a key', async () => {
  const json = { web: { results: [{ ...SEARCH_RESULT, description: 'Twice a day' }] } };
  expect(await runSearch(() => ({ CONDUCTOR_WEB_BRAVE_KEY: 'brave-key' }), { json })).toMatchObject({
    call: EXPECTED_CALL,
    request: {
      path: '/res/v1/web/search',
      query: { q: 'tides & moon', count: '1' },
      headers: { 'x-subscription-token': 'brave-key' },
    },
  });
});

test('SearXNG searches when configured, and its failures are not reported as empty results', async () => {
  const createEnv = (url: string) => ({ CONDUCTOR_WEB_SEARXNG_URL: url });
  expect(await runSearch(createEnv, { json: { results } })).toMatchObject({
    call: EXPECTED_CALL,
    request: { query: { q: 'tides & moon', format: 'json' } },
  });
  expect((await runSearch(createEnv, { status: 403 })).call.result).toContain('search.formats');
  const unresponsiveBody = { results: [], unresponsive_engines: [['duckduckgo', 'timeout']] };
  expect((await runSearch(createEnv, { json: unresponsiveBody })).call.result).toContain(
    'duckduckgo: timeout',
  );
});

async function createSiteFixture(pages: Record<string, [type: string, body: string | Buffer]>) {
  const { url, requests } = await startTestServer(({ path }) => {
    const [type, body] = pages[path] ?? [];
    return type ? { headers: { 'content-type': type }, body } : { status: 404 };
  });
  const harness = await createToolHarness({ config: { security: { allowed_hosts: [url] } } });
  const callWebRead = (path: string, offset?: number) =>
    harness.callTool('web_read', { url: url + path, offset });
  return {
    url,
    requests,
    harness,
    callWebRead,
    readPage: async (...args: Parameters<typeof callWebRead>) =>
      JSON.parse((await callWebRead(...args)).result!),
  };
}

test('returns the main text of a page, with absolute links and tables, as untrusted content', async () => {
  const html = `<!DOCTYPE html><html lang="en"><head><title>Tides</title><script>var tracker</script></head><body>
    <nav><a href="/">Home page</a></nav><article><h2>Why</h2><p>${PARAGRAPH_TEXT} <a href="../moon_phases">More</a></p>
    <p hidden>Unseen</p><table><tr><th>Port</th><th>Range</th></tr><tr><td>Brest</td><td>7 m</td></tr></table></article></body></html>`;
  const { url, callWebRead } = await createSiteFixture({ '/sea/tides': ['text/html', html] });
  const call = await callWebRead('/sea/tides');
  const { title, text } = JSON.parse(call.result!);
  expect([call.untrusted, title]).toEqual([true, 'Tides']);
  for (const part of ['## Why', `[More](${url}/moon_phases)`, '| Port | Range |\n| Brest | 7 m |'])
    expect(text).toContain(part);
  expect(text).not.toMatch(/tracker|Home page|Unseen/);
});

test('a page is read in the encoding that it declares, however little markup it has', async () => {
  const { readPage } = await createSiteFixture({
    '/header': ['text/plain; charset=ISO-8859-1', Buffer.from('café', 'latin1')],
    '/meta': [
      'text/html',
      Buffer.concat([Buffer.from('<meta charset="shift_jis"><p>'), Buffer.from('93fa967b', 'hex')]),
    ],
    '/none': ['text/html', 'Crème <b>brûlée</b>'],
  });
  expect((await readPage('/header')).text).toBe('café');
  expect((await readPage('/meta')).text).toBe('日本');
  expect((await readPage('/none')).text).toBe('Crème **brûlée**');
});

test('long text is paginated, and an unreadable page reports the reason', async () => {
  const longText = PARAGRAPH_TEXT.repeat(30);
  const { readPage, callWebRead } = await createSiteFixture({
    '/long': ['text/plain', longText],
    '/pdf': ['application/pdf', '%PDF-1.7'],
    '/app': ['text/html', '<div id="root"></div><script>start()</script>'],
    '/huge': ['text/html', '<p>a'.repeat(1_500_000)],
  });
  const first = await readPage('/long');
  const second = await readPage('/long', first.nextOffset);
  expect([first.text + second.text, second.nextOffset]).toEqual([longText, undefined]);
  expect((await callWebRead('/pdf')).result).toContain('application/pdf');
  expect((await callWebRead('/app')).result).toContain('JavaScript');
  expect((await callWebRead('/huge')).result).toContain('5 MB');
  expect((await callWebRead('/absent')).result).toContain('404');
});

test('a private page is not fetched, and with untrusted input a model-generated URL requires approval', async () => {
  const { url, harness, requests } = await createSiteFixture({});
  expect((await harness.proposeCall('web_read', { url }, { hasUntrustedInput: true })).status).toBe(
    'waiting',
  );
  harness.config.set('security.allowed_hosts', []);
  expect((await harness.callTool('web_read', { url })).result).toContain('private or local');
  expect(requests).toEqual([]);
});
