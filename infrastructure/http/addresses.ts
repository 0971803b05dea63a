import ipaddr from 'ipaddr.js';
import { parseHostAndPort } from '../../domain/http/url.ts';

/** Returns whether the IP `address` is publicly routable. */
export function isPublicAddress(address: string): boolean {
  const parsed = ipaddr.process(address);
  if (parsed.kind() === 'ipv4') return parsed.range() === 'unicast';
  // NAT64 prefix: the last four bytes are the IPv4 address.
  if (isInCidrRange(address, '64:ff9b::/96'))
    return isPublicAddress(parsed.toByteArray().slice(12).join('.'));
  return parsed.range() === 'unicast' && isInCidrRange(address, '2000::/3');
}

function isInCidrRange(address: string, cidr: string): boolean {
  const parsed = ipaddr.process(address);
  const [network, prefixLength] = ipaddr.parseCIDR(cidr);
  return parsed.kind() === network.kind() && parsed.match(network, prefixLength);
}

/**
 * Returns whether `entry` of `security.allowed_hosts` matches `host` (a name or an IP address) and `port`.
 */
export function matchesAllowedHost(entry: string, host: string, port: number): boolean {
  const pattern = entry.trim();
  if (ipaddr.isValidCIDR(pattern)) return ipaddr.isValid(host) && isInCidrRange(host, pattern);
  const allowed = parseHostAndPort(pattern.replace(/^\*\./, ''));
  if (!allowed || (allowed.port ?? port) !== port) return false;
  const hostname = parseHostAndPort(host)?.host;
  return pattern.startsWith('*.')
    ? Boolean(hostname?.endsWith(`.${allowed.host}`))
    : hostname === allowed.host;
}
