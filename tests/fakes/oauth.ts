import { createHash, randomUUID } from 'node:crypto';
import { type FakeResponse, type ReceivedRequest, startLoopbackServer } from './loopback.ts';

export const OAUTH_CLIENT = { id: 'example-client-id', secret: 'example-client-secret' };

/**
 * Starts an authorization server that requires PKCE. Refresh tokens rotate, except for the `google` account.
 */
export async function startFakeOAuth(account: 'google' | 'spotify' | 'x') {
  const initialRefreshToken = `refresh-${randomUUID()}`;
  const authorizationsByCode = new Map<string, Record<string, string>>();
  const state = {
    refreshTokens: new Set([initialRefreshToken]),
    accessTokens: new Set<string>(),
    expiresIn: 3600,
    /** Matches the scopes that the user does not grant on the consent screen. */
    withheldScopes: /^$/,
    deniesConsent: false,
    /** Responses that override the next token requests, in order. */
    queuedResponses: [] as FakeResponse[],
  };
  const createError = (error: string): FakeResponse => ({ status: 400, json: { error } });

  function issueTokens(includeRefreshToken: boolean, scope?: string): FakeResponse {
    const access_token = `access-${randomUUID()}`;
    const refresh_token = includeRefreshToken ? `refresh-${randomUUID()}` : undefined;
    state.accessTokens.add(access_token);
    if (refresh_token) state.refreshTokens.add(refresh_token);
    return {
      json: { access_token, refresh_token, scope, token_type: 'Bearer', expires_in: state.expiresIn },
    };
  }

  function handleAuthorize({ query }: ReceivedRequest): FakeResponse {
    if (query.response_type !== 'code' || query.code_challenge_method !== 'S256')
      return createError('invalid_request');
    const code = randomUUID();
    authorizationsByCode.set(code, query);
    const redirectQuery = new URLSearchParams({ state: query.state! });
    redirectQuery.set(state.deniesConsent ? 'error' : 'code', state.deniesConsent ? 'access_denied' : code);
    return { status: 302, headers: { location: `${query.redirect_uri}?${redirectQuery.toString()}` } };
  }

  function handleToken({ body }: ReceivedRequest): FakeResponse {
    const secret = account === 'google' ? OAUTH_CLIENT.secret : undefined;
    if (body.client_id !== OAUTH_CLIENT.id || body.client_secret !== secret)
      return createError('invalid_client');
    if (body.grant_type === 'refresh_token') {
      if (!state.refreshTokens.has(body.refresh_token)) {
        return createError(account === 'x' ? 'invalid_request' : 'invalid_grant');
      }
      if (account !== 'google') state.refreshTokens.delete(body.refresh_token);
      return issueTokens(account !== 'google');
    }
    const authorization = authorizationsByCode.get(body.code);
    authorizationsByCode.delete(body.code);
    const challenge = createHash('sha256').update(body.code_verifier).digest('base64url');
    if (authorization?.code_challenge !== challenge || authorization.redirect_uri !== body.redirect_uri)
      return createError('invalid_grant');
    const scopes = authorization.scope!.split(' ').filter((scope) => !state.withheldScopes.test(scope));
    const hasOfflineAccess = {
      google: authorization.access_type === 'offline',
      spotify: true,
      x: scopes.includes('offline.access'),
    };
    return issueTokens(hasOfflineAccess[account], scopes.join(' '));
  }

  const server = await startLoopbackServer((request) =>
    request.path === '/authorize'
      ? handleAuthorize(request)
      : (state.queuedResponses.shift() ?? handleToken(request)),
  );
  const prefix = `CONDUCTOR_${account.toUpperCase()}`;
  const endpointEnv = {
    [`${prefix}_AUTHORIZE_URL`]: `${server.url}/authorize`,
    [`${prefix}_TOKEN_URL`]: `${server.url}/token`,
    [`${prefix}_REDIRECT_URL`]: 'http://127.0.0.1:0/callback',
  };
  return {
    ...server,
    state,
    endpointEnv,
    /** Environment variables for a signed-in account. */
    env: {
      ...endpointEnv,
      [`${prefix}_CLIENT_ID`]: OAUTH_CLIENT.id,
      [`${prefix}_REFRESH_TOKEN`]: initialRefreshToken,
      ...(account === 'google' && { [`${prefix}_CLIENT_SECRET`]: OAUTH_CLIENT.secret }),
    } as Record<string, string>,
    isAuthorized: ({ headers }: ReceivedRequest) =>
      state.accessTokens.has(headers.authorization?.replace('Bearer ', '') ?? ''),
  };
}
