import { once } from 'node:events';
import { connect, isIP } from 'node:net';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { parseHostAndPort } from '../../domain/http/url.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool, type PluginContext } from '../../domain/tools/tool.ts';
import { DNS_RECORD_TYPES, queryDns, toReverseDnsName } from './dns.ts';
import { locateIp } from './locate-ip.ts';

const CONNECT_TIMEOUT_MS = 5000;
const addressSchema = z.string().trim().min(1).max(2000);

function parseHostArgument(text: string): string {
  const host = parseHostAndPort(text)?.host;
  if (!host) throw new ConductorError('invalid', `"${text}" is not a host name or an IP address.`);
  return host;
}

function parseIpArgument(text: string): string {
  const host = parseHostAndPort(text)?.host ?? '';
  // The URL parser would also accept "8.8.8", as 8.8.0.8.
  if (isIP(host) === 6 || (isIP(host) === 4 && text.includes(host))) return host;
  throw new ConductorError('invalid', `"${text}" is not an IP address.`, {
    hint: 'For a name, use dns_lookup first.',
  });
}

async function probePort(host: string, port: number, context: PluginContext): Promise<string> {
  const socket = connect({ host, port, lookup: await context.validateHost(host, port) });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return 'open';
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ECONNREFUSED') return 'closed';
    return code === 'ABORT_ERR' ? `no answer in ${CONNECT_TIMEOUT_MS / 1000} s` : `unreachable (${code})`;
  } finally {
    socket.destroy();
  }
}

export const networkPlugin: Plugin = {
  name: 'network',
  description: 'DNS records, IP addresses and open ports',
  hints:
    `dns, dns record, mx record, txt record, cname, nameserver, spf, dmarc, mail server, resolve domain, points to,
    nslookup, dig, reverse dns, ptr, hostname, ip address, my ip, public ip, who owns this ip, geolocate, isp, asn,
    port open, tcp, firewall, dirección ip, puerto, adresse ip, port ouvert, ip-adresse, port offen, endereço ip, porta aberta,
    ip-адрес, порт, домен, 域名解析, 端口, IPアドレス, ポート`.split(/,\s+/),
  access: 'public',
  enabledByDefault: true,
  settings: {
    dnsServer: { label: "DNS server to ask in place of the system's" },
    ipUrl: { label: 'ipwho.is address', default: 'https://ipwho.is' },
    ipFallbackUrl: { label: 'ipapi.co address', default: 'https://ipapi.co' },
  },
  tools: [
    defineTool({
      name: 'dns_lookup',
      description: 'DNS records of a domain.',
      input: z.object({
        domain: addressSchema,
        type: z.preprocess((type) => String(type).toUpperCase(), z.enum(DNS_RECORD_TYPES)).default('A'),
      }),
      effect: 'read',
      outside: true,
      getTargets: ({ domain }) => [domain],
      describe: ({ domain }) => `Look up ${domain} in DNS`,
      async run({ domain, type }, context) {
        const name = parseHostArgument(domain);
        return { name, type, ...(await queryDns(name, type, context)) };
      },
    }),
    defineTool({
      name: 'ip_info',
      description: "Rough location and owner of an IP address; by default this machine's public one.",
      input: z.object({ ip: z.string().trim().optional() }),
      effect: 'read',
      outside: true,
      run({ ip }, context) {
        if (!ip && (context.caller.role !== 'owner' || context.origin.audience === 'group')) {
          throw new ConductorError(
            'denied',
            "This machine's address is shown only to the owner, in private.",
            {
              hint: 'Give the IP address to look up.',
            },
          );
        }
        return locateIp(ip ? parseIpArgument(ip) : undefined, context);
      },
    }),
    defineTool({
      name: 'reverse_dns',
      description: 'Host names of an IP address.',
      input: z.object({ ip: addressSchema }),
      effect: 'read',
      outside: true,
      getTargets: ({ ip }) => [ip],
      describe: ({ ip }) => `Look up ${ip} in DNS`,
      run: async ({ ip }, context) => queryDns(await toReverseDnsName(parseIpArgument(ip)), 'PTR', context),
    }),
    defineTool({
      name: 'port_check',
      description: 'Whether a TCP port accepts connections.',
      input: z.object({ host: addressSchema, port: z.coerce.number().int().min(1).max(65_535) }),
      effect: 'read',
      getTargets: ({ host }) => [host],
      describe: ({ host, port }) => `Connect to ${host}, port ${port}`,
      async run({ port, ...args }, context) {
        const host = parseHostArgument(args.host);
        return { host, port, state: await probePort(host, port, context) };
      },
    }),
  ],
};
