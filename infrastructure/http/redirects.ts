import { ConductorError } from '../../domain/errors.ts';
import { getRedirectUrl } from '../../domain/http/url.ts';

const MAX_REDIRECTS = 20;

/** Headers forwarded on a cross-origin redirect. Any other header may contain a credential. */
const CROSS_ORIGIN_HEADERS = new Set(['accept', 'accept-language', 'range', 'user-agent']);

/** One request in a redirect chain. */
export interface RedirectHop {
  readonly url: URL;
  readonly method: string;
  readonly headers: Headers;
  readonly body: ArrayBuffer | undefined;
}

/** Returns the next request in the chain, or `undefined` if `response` is not a redirect. */
export function getNextRedirectHop(
  hop: RedirectHop,
  response: Response,
  redirectCount: number,
): RedirectHop | undefined {
  const url = getRedirectUrl(response, hop.url);
  if (!url) return undefined;
  if (redirectCount >= MAX_REDIRECTS)
    throw new ConductorError('failed', `${hop.url.host} redirects without end.`);

  const switchesToGet =
    response.status === 303 ? hop.method !== 'HEAD' : response.status < 303 && hop.method === 'POST';
  const body = switchesToGet ? undefined : hop.body;
  const sameOrigin = url.origin === hop.url.origin;
  if (body && !sameOrigin) {
    throw new ConductorError(
      'failed',
      `${hop.url.host} redirected to ${url.origin}, and the data was not sent on.`,
      {
        hint: 'If the service has moved, change its address in the settings.',
      },
    );
  }
  const forwardedHeaders = [...hop.headers].filter(([name]) =>
    sameOrigin ? !(switchesToGet && name.startsWith('content-')) : CROSS_ORIGIN_HEADERS.has(name),
  );
  return { url, method: switchesToGet ? 'GET' : hop.method, headers: new Headers(forwardedHeaders), body };
}
