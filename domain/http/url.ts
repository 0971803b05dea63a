import { ConductorError } from '../errors.ts';

const SCHEME_PATTERN = /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i;

/** Converts a chat platform's `<url|label>` markup to `url`. */
function stripLinkMarkup(text: string): string {
  return text.trim().replace(/^<([^|>]*)(\|[^>]*)?>$/, '$1');
}

/** Parses an HTTP(S) URL. The scheme defaults to https, as in "example.com/a". */
export function parseWebUrl(text: string): URL {
  const rawUrl = stripLinkMarkup(text);
  const url = URL.parse(SCHEME_PATTERN.test(rawUrl) ? rawUrl : `https://${rawUrl}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new ConductorError('invalid', `"${text.slice(0, 100)}" is not an http or https address.`);
  }
  if (url.username || url.password) {
    throw new ConductorError('invalid', 'An address with a user name or password in it is not fetched.');
  }
  return url;
}

/** Parses a hostname, an IP address, "host:port" or a URL. `host` is normalized for DNS lookup. */
export function parseHostAndPort(text: string): { host: string; port: number | undefined } | undefined {
  const authority = stripLinkMarkup(text)
    .replace(/^[a-z]+:\/\//i, '')
    .replace(/[/?#].*/s, '');
  const isBareIpv6 = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(authority);
  const url = URL.parse(`http://${isBareIpv6 ? `[${authority}]` : authority}`);
  if (!url) return undefined;
  const port = isBareIpv6 ? undefined : /:(\d+)$/.exec(authority)?.[1];
  return { host: url.hostname.replace(/^\[|\]$|\.$/g, ''), port: port ? Number(port) : undefined };
}

/** Returns `undefined` if `response` is not a redirect. */
export function getRedirectUrl(response: Response, requestUrl: URL): URL | undefined {
  const location = response.headers.get('location');
  if (!location || ![301, 302, 303, 307, 308].includes(response.status)) return undefined;
  // Headers are decoded as Latin-1, but servers encode Location as UTF-8.
  const decodedLocation = Buffer.from(location, 'latin1').toString();
  return parseWebUrl(URL.parse(decodedLocation, requestUrl.href)?.href ?? decodedLocation);
}
