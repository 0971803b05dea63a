import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { createHttpClient } from '../../../infrastructure/http/client.ts';
import type { FakeResponse } from '../../fakes/loopback.ts';
import { startTestServer } from '../../support/test-server.ts';

const http = createHttpClient(new AbortController().signal);

/** Starts a server that redirects to `?to` with `?status`, and responds with 200 when `to` is absent. */
function startRedirectServer() {
  return startTestServer(({ query: { to, status = '302' } }) =>
    to ? { status: Number(status), headers: { location: to } } : { body: 'end' },
  );
}

test('credentials follow a redirect within their origin, and never across origins', async () => {
  const [origin, otherOrigin] = [await startRedirectServer(), await startRedirectServer()];
  const headers = { authorization: 'Bearer secret', 'x-api-key': 'secret', accept: 'text/plain' };
  await http.request(origin.url, { headers, query: { to: '/moved' } });
  expect(origin.requests[1]?.headers).toMatchObject(headers);

  const response = await http.fetch(new Request(`${origin.url}?to=${otherOrigin.url}/end`, { headers }));
  expect(response).toMatchObject({ url: `${otherOrigin.url}/end`, redirected: true });
  expect(otherOrigin.requests[0]?.headers.accept).toBe('text/plain');
  expect(JSON.stringify(otherOrigin.requests[0]?.headers)).not.toContain('secret');
});

test('a body is sent again on 307, dropped on 303, and never sent to another origin', async () => {
  const [origin, otherOrigin] = [await startRedirectServer(), await startRedirectServer()];
  const postWithRedirect = (to: string, status: number) =>
    http.request(origin.url, { json: { a: 1 }, query: { to, status } });
  await postWithRedirect('/again', 307);
  expect(origin.requests.at(-1)).toMatchObject({ method: 'POST', path: '/again', body: { a: 1 } });
  await postWithRedirect('/see', 303);
  expect(origin.requests.at(-1)).toMatchObject({ method: 'GET', path: '/see', body: undefined });
  await expect(postWithRedirect(otherOrigin.url, 307)).rejects.toThrow('not sent on');
  expect(otherOrigin.requests).toEqual([]);
});

test('a redirect to a closed port is outcome-unknown for a write and connection-failed for a read', async () => {
  const [origin, closedServer] = [await startRedirectServer(), await startRedirectServer()];
  closedServer.close();
  const query = { to: closedServer.url, status: 303 };
  await expect(http.request(origin.url, { query, json: {} })).rejects.toMatchObject({
    code: 'outcome-unknown',
  });
  await expect(http.request(origin.url, { query })).rejects.toMatchObject({ code: 'connection-failed' });
});

test('a redirect loop is rejected, as is a body that decompresses beyond the size limit', async () => {
  const compressed = gzipSync(Buffer.alloc(26 * 2 ** 20));
  const server = await startTestServer(
    ({ path }): FakeResponse =>
      path === '/loop'
        ? { status: 301, headers: { location: '/loop' } }
        : { headers: { 'content-encoding': 'gzip' }, body: compressed },
  );
  await expect(http.request(`${server.url}/loop`)).rejects.toThrow('redirects without end');
  await expect(http.request(`${server.url}/big`)).rejects.toThrow('more than 25 MB');
});

test.each([401, 404, 429])('a write that is redirected to a %i has an unknown outcome', async (status) => {
  const { url } = await startTestServer(({ path }) =>
    path === '/receipt' ? { status } : { status: 303, headers: { location: '/receipt' } },
  );
  await expect(http.fetch(url, { method: 'POST' })).rejects.toMatchObject({ code: 'outcome-unknown' });
  expect((await http.fetch(url)).status).toBe(status);
});
