import type { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { buildUrl, type HttpClient, type HttpRequestOptions } from '../../domain/http/http-client.ts';
import type { OAuthService, OAuthTokenProvider } from '../../domain/tools/oauth.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';

/**
 * Sends one request to a JSON API. Each element of `path` is encoded as one segment. An empty body parses as
 * `undefined`.
 */
export type AuthenticatedApi = <T>(
  path: readonly string[],
  schema: z.ZodType<T>,
  options?: Pick<HttpRequestOptions, 'method' | 'query' | 'json'>,
) => Promise<T>;

/** Creates a client for the plugin's `apiUrl` setting, authenticated as the owner. */
export function createAuthenticatedApi(
  tokenProvider: OAuthTokenProvider,
  account: OAuthService,
  context: PluginContext,
  toError: (response: Response, body: unknown) => ConductorError,
): AuthenticatedApi {
  const authenticatedFetch = createAuthenticatedFetch(tokenProvider, account, context.http, toError);
  return async (path, schema, { method, query = {}, json } = {}) => {
    const url = new URL(
      path.reduce((base, segment) => buildUrl`${base}/${segment}`, await context.getSetting('apiUrl')),
    );
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const payload = json !== undefined && {
      body: JSON.stringify(json),
      headers: { 'content-type': 'application/json' },
    };
    const response = await authenticatedFetch(url, {
      method: method ?? (payload ? 'POST' : 'GET'),
      ...payload,
    });
    return parseApiResponse(url.host, schema, await response.json().catch(() => undefined));
  };
}

/**
 * Creates a `fetch` that sends the owner's access token, and throws the result of `toError` on an error
 * status.
 */
export function createAuthenticatedFetch(
  tokenProvider: OAuthTokenProvider,
  account: OAuthService,
  http: HttpClient,
  toError: (response: Response, body: unknown) => ConductorError,
): typeof fetch {
  return async (url, init = {}) => {
    // Buffer the body: a stream could not be resent after a token refresh.
    const body = init.body ? await new Response(init.body).arrayBuffer() : undefined;
    return tokenProvider.withToken(account, async (token) => {
      const headers = new Headers(init.headers);
      headers.set('authorization', `Bearer ${token}`);
      const response = await http.fetch(url, { method: init.method, headers, body });
      if (response.ok) return response;
      throw toError(response, await response.json().catch(() => undefined));
    });
  };
}

export function parseApiResponse<T>(service: string, schema: z.ZodType<T>, body: unknown): T {
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  // The service accepted the request, so the outcome of a write is unknown rather than failed.
  throw new ConductorError('outcome-unknown', `${service} sent a reply in an unexpected form.`, {
    cause: parsed.error,
  });
}
