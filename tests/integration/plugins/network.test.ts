import { expect, test } from 'vitest';
import { startFakeDns } from '../../fakes/dns.ts';
import { closeAfterTest, startTestServer } from '../../support/test-server.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

test('resolves forward and reverse DNS records', async () => {
  const dns = await closeAfterTest(
    startFakeDns([
      { name: 'site.test', type: 'A', data: '192.0.2.7' },
      { name: 'site.test', type: 'MX', data: { preference: 10, exchange: 'mail.site.test' } },
      { name: '_dmarc.site.test', type: 'TXT', data: ['v=DMARC1; ', 'p=none'] },
      { name: 'xn--bcher-kva.test', type: 'A', data: '192.0.2.8' },
      { name: '7.2.0.192.in-addr.arpa', type: 'PTR', data: 'site.test' },
      // The example in RFC 3596, section 2.5.
      {
        name: 'b.a.9.8.7.6.5.0.4.0.0.0.3.0.0.0.2.0.0.0.1.0.0.0.0.0.0.0.1.2.3.4.ip6.arpa',
        type: 'PTR',
        data: 'six.test',
      },
    ]),
  );
  const harness = await createToolHarness({ env: { CONDUCTOR_NETWORK_DNS_SERVER: dns.address } });
  const lookUpDomain = (domain: string, type?: string) => harness.callForJson('dns_lookup', { domain, type });
  expect((await lookUpDomain('https://Site.test/about')).records).toEqual(['192.0.2.7']);
  expect((await lookUpDomain('site.test', 'mx')).records).toMatchObject([
    { priority: 10, exchange: 'mail.site.test' },
  ]);
  expect((await lookUpDomain('_dmarc.site.test', 'TXT')).records).toEqual(['v=DMARC1; p=none']);
  expect((await lookUpDomain('bücher.test')).records).toEqual(['192.0.2.8']);
  expect((await lookUpDomain('site.test', 'AAAA')).note).toContain('no AAAA record');
  expect((await lookUpDomain('absent.test')).note).toContain('does not exist');
  expect((await harness.callForJson('reverse_dns', { ip: '192.0.2.7' })).records).toEqual(['site.test']);
  expect((await harness.callForJson('reverse_dns', { ip: '4321:0:1:2:3:4:567:89ab' })).records).toEqual([
    'six.test',
  ]);
  expect((await harness.callTool('reverse_dns', { ip: '192.0.2' })).result).toContain('not an IP address');
});

test('a port on a private host is checked only if it is in security.allowed_hosts', async () => {
  const { port, close } = await startTestServer(() => ({}));
  const harness = await createToolHarness();
  const input = { host: '127.0.0.1', port };
  expect((await harness.callTool('port_check', input)).result).toContain('security.allowed_hosts');
  harness.config.set('security.allowed_hosts', [`127.0.0.1:${port}`]);
  expect((await harness.callForJson('port_check', input)).state).toBe('open');
  close();
  expect((await harness.callForJson('port_check', input)).state).toBe('closed');
});

test('IP geolocation uses the fallback service when the first fails, and only the owner may locate the hub', async () => {
  const { url } = await startTestServer(({ path }) => {
    if (path === '/first')
      return { json: { success: true, ip: '192.0.2.1', country: 'France', connection: { asn: 64_500 } } };
    if (path.startsWith('/first')) return { json: { success: false, message: 'Limit reached' } };
    if (path === '/second/192.0.2.7/json/')
      return { json: { ip: '192.0.2.7', country: 'JP', country_name: 'Japan' } };
    return { json: { error: true, reason: 'Reserved IP Address' } };
  });
  const harness = await createToolHarness({
    env: { CONDUCTOR_NETWORK_IP_URL: `${url}/first`, CONDUCTOR_NETWORK_IP_FALLBACK_URL: `${url}/second` },
  });
  expect(await harness.callForJson('ip_info')).toMatchObject({ country: 'France', asn: 'AS64500' });
  expect(await harness.callForJson('ip_info', { ip: '192.0.2.7' })).toMatchObject({
    country: 'Japan',
    source: 'ipapi.co',
  });
  expect((await harness.callTool('ip_info', { ip: '192.0.2.9' })).result).toContain('Reserved');
  await harness.db
    .insertInto('people')
    .values({ id: 'bob', name: 'Bob', role: 'member', grants: '[]' })
    .execute();
  expect((await harness.callTool('ip_info', {}, { personId: 'bob' })).result).toContain('only to the owner');
});
