import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import { ConductorError } from '../../domain/errors.ts';
import type { HttpTransport } from './client.ts';

export type DnsResolver = (host: string) => Promise<LookupAddress[]>;

/**
 * Validates `host` and returns a `lookup` function pinned to the validated addresses, which prevents DNS
 * rebinding.
 */
export type HostValidator = (host: string, port: number) => Promise<LookupFunction>;

/**
 * The validator rejects a host that has any non-public address, unless `allowedHosts` matches the host or
 * that address.
 */
export function createHostValidator(
  allowedHosts: readonly string[],
  resolveHost: DnsResolver = (host) => lookup(host, { all: true }),
): HostValidator {
  async function resolveAddresses(host: string): Promise<LookupAddress[]> {
    if (isIP(host)) return [{ address: host, family: isIP(host) }];
    return resolveHost(host).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOTFOUND') return [];
      throw new ConductorError('connection-failed', `Could not look up ${host} (${error.code}).`, {
        cause: error,
      });
    });
  }

  return async (host, port) => {
    const { matchesAllowedHost, isPublicAddress } = await import('./addresses.ts');
    const isAllowed = (name: string): boolean =>
      allowedHosts.some((entry) => matchesAllowedHost(entry, name, port));
    const addresses = await resolveAddresses(host);
    const [firstAddress] = addresses;
    if (!firstAddress)
      throw new ConductorError('not-found', `${host} has no address in DNS.`, {
        hint: 'Check its spelling.',
      });
    if (
      !isAllowed(host) &&
      !addresses.every(({ address }) => isPublicAddress(address) || isAllowed(address))
    ) {
      throw new ConductorError('denied', `${host} is a private or local address, so it was not contacted.`, {
        hint: 'The owner can list it in security.allowed_hosts.',
      });
    }
    // Call back asynchronously, after the socket has attached its listeners.
    return (_, { all }, callback) => {
      setImmediate(() =>
        all ? callback(null, addresses) : callback(null, firstAddress.address, firstAddress.family),
      );
    };
  };
}

/**
 * Creates a transport that connects only to validated addresses. The client calls it for each redirect, so
 * those are validated too.
 */
export function createValidatingTransport(validateHost: HostValidator): HttpTransport {
  return async (url, init) => {
    const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
    const pinnedLookup = await validateHost(url.hostname.replace(/^\[|\]$/g, ''), port);
    const undici = await import('undici');
    const dispatcher = new undici.Agent({ allowH2: false, connect: { lookup: pinnedLookup } });
    // undici and Node declare separate types for the same classes.
    const options = {
      ...init,
      headers: [...new Headers(init.headers)],
      dispatcher,
    } as import('undici').RequestInit;
    try {
      return (await undici.fetch(url, options)) as unknown as Response;
    } finally {
      // `close` waits until the body is consumed or cancelled.
      dispatcher.close().catch(() => {});
    }
  };
}
