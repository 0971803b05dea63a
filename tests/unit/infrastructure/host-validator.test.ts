import { isIP } from 'node:net';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isPublicAddress, matchesAllowedHost } from '../../../infrastructure/http/addresses.ts';
import { createHttpClient } from '../../../infrastructure/http/client.ts';
import {
  createHostValidator,
  createValidatingTransport,
} from '../../../infrastructure/http/host-validator.ts';
import { startTestServer } from '../../support/test-server.ts';

const startHelloServer = () => startTestServer(() => ({ body: 'hello' }));

const createResolver =
  (...addresses: string[]) =>
  async () =>
    addresses.map((address) => ({ address, family: isIP(address) }));

const createValidatingClient = (allowedHosts: string[], resolve = createResolver('127.0.0.1')) =>
  createHttpClient(
    new AbortController().signal,
    createValidatingTransport(createHostValidator(allowedHosts, resolve)),
  );

// From IANA's registries of special-purpose addresses. These are only classified, never contacted.
test('only addresses on the public internet are public', () => {
  const specialAddresses = `0.0.0.0 10.1.2.3 100.64.0.1 127.8.8.8 169.254.1.1 172.16.0.1 172.31.255.255 192.0.0.8 192.0.2.1
    192.168.0.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1 64:ff9b::a00:1
    64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:a00:1:: fc00::1 fd12::1 fe80::1 fec0::1 ff02::1`;
  expect(specialAddresses.split(/\s+/).filter(isPublicAddress)).toEqual([]);
  const publicAddresses = ['8.8.8.8', '172.32.0.1', '100.128.0.1', '2606:4700::1111', '64:ff9b::808:808'];
  expect(publicAddresses.filter(isPublicAddress)).toEqual(publicAddresses);
});

test('an IPv4 address is classified the same when embedded in IPv6', async () => {
  await fc.assert(
    fc.property(fc.ipV4(), fc.constantFrom('::ffff:', '64:ff9b::'), (address, prefix) => {
      expect(isPublicAddress(prefix + address)).toBe(isPublicAddress(address));
    }),
    { seed: 1 },
  );
});

test.each([
  ['NAS.lan', 'nas.lan.', true],
  ['nas.lan', 'my.nas.lan', false],
  ['*.lan', 'nas.lan', true],
  ['*.lan', 'plan', false],
  ['http://nas.lan:80/files', 'nas.lan', true],
  ['nas.lan:8080', 'nas.lan', false],
  ['192.168.1.0/24', '192.168.1.9', true],
  ['192.168.1.0/24', '192.168.2.9', false],
  ['192.168.1.0/24', 'fd00::1', false],
  ['[::1]:80', '0:0:0:0:0:0:0:1', true],
  ['', 'nas.lan', false],
])('the entry "%s" and the host %s at port 80: %s', (entry, host, expected) => {
  expect(matchesAllowedHost(entry, host, 80)).toBe(expected);
});

test('loopback is denied in every notation, and by hostname', async () => {
  const { port, requests } = await startHelloServer();
  for (const host of ['127.0.0.1', '127.1', '2130706433', '0x7f.0.0.1', '[::ffff:127.0.0.1]', 'site.test']) {
    await expect(createValidatingClient([]).request(`http://${host}:${port}`), host).rejects.toMatchObject({
      code: 'denied',
    });
  }
  expect(requests).toEqual([]);
});

test('a host is denied if any of its addresses is private', async () => {
  await expect(createHostValidator([], createResolver('8.8.8.8'))('site.test', 80)).resolves.toBeTypeOf(
    'function',
  );
  await expect(createHostValidator([], createResolver('8.8.8.8', '::1'))('site.test', 80)).rejects.toThrow(
    'private',
  );
});

test('an allowed host is contacted at the validated address, with no second DNS lookup', async () => {
  const { port, requests } = await startHelloServer();
  let lookupCount = 0;
  const http = createValidatingClient(['site.test'], () => {
    lookupCount++;
    return createResolver('127.0.0.1')();
  });
  expect(await (await http.request(`http://site.test:${port}`)).text()).toBe('hello');
  expect(requests[0]?.headers.host).toBe(`site.test:${port}`);
  expect(lookupCount).toBe(1);
});

test('every redirect is validated', async () => {
  const targetServer = await startHelloServer();
  const redirectServer = await startTestServer(({ query }) => ({
    status: 302,
    headers: { location: query.to! },
  }));
  const followRedirect = (to: string) =>
    createValidatingClient([redirectServer.url]).request(redirectServer.url, { query: { to } });
  await expect(followRedirect(`/?to=${targetServer.url}`)).rejects.toMatchObject({ code: 'denied' });
  await expect(followRedirect('data:text/plain,hello')).rejects.toThrow('not an http or https address');
  expect(redirectServer.requests).toHaveLength(3);
  expect(targetServer.requests).toEqual([]);
});
