import { Resolver } from 'node:dns/promises';
import { ConductorError } from '../../domain/errors.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';

export const DNS_RECORD_TYPES = [
  'A',
  'AAAA',
  'CAA',
  'CNAME',
  'MX',
  'NS',
  'PTR',
  'SOA',
  'SRV',
  'TXT',
] as const;

export interface DnsAnswer {
  readonly records: readonly unknown[];
  readonly note?: string;
}

export async function queryDns(
  name: string,
  type: (typeof DNS_RECORD_TYPES)[number],
  context: PluginContext,
): Promise<DnsAnswer> {
  const resolver = new Resolver({ timeout: 3000, tries: 2 });
  const server = await context.getOptionalSetting('dnsServer');
  if (server) resolver.setServers([server]);
  try {
    // A long TXT record is split into 255-byte chunks.
    if (type === 'TXT')
      return { records: (await resolver.resolveTxt(name)).map((chunks) => chunks.join('')) };
    return { records: [await resolver.resolve(name, type)].flat() };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENODATA') return { records: [], note: `${name} exists, but has no ${type} record.` };
    if (code === 'ENOTFOUND') return { records: [], note: `${name} does not exist in DNS.` };
    if (code === 'EBADNAME') throw new ConductorError('invalid', `"${name}" is not a domain name.`);
    throw new ConductorError('connection-failed', `DNS gave no answer for ${name} (${code}).`, {
      cause: error,
    });
  }
}

/** Returns the name of the PTR record for `ip`. */
export async function toReverseDnsName(ip: string): Promise<string> {
  const { default: ipaddr } = await import('ipaddr.js');
  const bytes = ipaddr.process(ip).toByteArray();
  if (bytes.length === 4) return `${bytes.reverse().join('.')}.in-addr.arpa`;
  return `${Buffer.from(bytes).toString('hex').split('').reverse().join('.')}.ip6.arpa`;
}
