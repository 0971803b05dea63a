import * as oauth from 'oauth4webapi';
import {
  ConductorError,
  httpStatusToErrorCode,
  parseRetryAfter,
  toConductorError,
} from '../../domain/errors.ts';
import type { Config } from '../../domain/ports.ts';
import type { OAuthService } from '../../domain/tools/oauth.ts';
import { createHttpClient } from '../../infrastructure/http/client.ts';
import type { OAuthClient } from './oauth-client.ts';
import { getOAuthEndpointUrl, OAUTH_PROVIDERS } from './providers.ts';

const TIMEOUT_MS = 15_000;
/** Tokens are refreshed this long before expiry, so that they do not expire during a request. */
const EXPIRY_MARGIN_SECONDS = 60;

export interface OAuthTokens {
  readonly access: string;
  readonly refresh: string | undefined;
  readonly expiresAt: number;
  readonly scopes: string[] | undefined;
}

export interface CodeExchangeRequest {
  /** Query parameters of the redirect request. */
  readonly callbackParams: URLSearchParams;
  readonly state: string;
  readonly verifier: string;
  readonly redirectUrl: string;
}

/** Client for one provider's OAuth token endpoint. */
export class TokenEndpoint {
  readonly #account: OAuthService;
  readonly #server: oauth.AuthorizationServer;
  readonly #client: oauth.Client;
  readonly #authentication: oauth.ClientAuth;

  constructor(config: Config, account: OAuthService, client: OAuthClient) {
    this.#account = account;
    this.#server = {
      issuer: new URL(getOAuthEndpointUrl(config, account, 'authorizeUrl')).origin,
      token_endpoint: getOAuthEndpointUrl(config, account, 'tokenUrl'),
    };
    this.#client = { client_id: client.id };
    this.#authentication = client.secret ? oauth.ClientSecretPost(client.secret) : oauth.None();
  }

  async exchangeCode({
    callbackParams,
    state,
    verifier,
    redirectUrl,
  }: CodeExchangeRequest): Promise<OAuthTokens> {
    const serverAndClient = [this.#server, this.#client] as const;
    try {
      const code = oauth.validateAuthResponse(...serverAndClient, callbackParams, state);
      const response = await oauth.authorizationCodeGrantRequest(
        ...serverAndClient,
        this.#authentication,
        code,
        redirectUrl,
        verifier,
        this.#createRequestOptions(),
      );
      return toTokens(await oauth.processAuthorizationCodeResponse(...serverAndClient, response));
    } catch (error) {
      throw this.#toSignInError(error);
    }
  }

  /** Returns `undefined` if the provider permanently rejects `refreshToken`. */
  async refreshTokens(refreshToken: string): Promise<OAuthTokens | undefined> {
    const serverAndClient = [this.#server, this.#client] as const;
    try {
      const response = await oauth.refreshTokenGrantRequest(
        ...serverAndClient,
        this.#authentication,
        refreshToken,
        this.#createRequestOptions(),
      );
      return toTokens(await oauth.processRefreshTokenResponse(...serverAndClient, response));
    } catch (error) {
      const { invalidGrantErrors } = OAUTH_PROVIDERS[this.#account];
      if (error instanceof oauth.ResponseBodyError && invalidGrantErrors.includes(error.error))
        return undefined;
      throw this.#toSignInError(error);
    }
  }

  #createRequestOptions(): oauth.TokenEndpointRequestOptions {
    // Not cancellable by callers: discarding the response would lose a rotated refresh token.
    const http = createHttpClient(AbortSignal.timeout(TIMEOUT_MS));
    const { hostname } = new URL(this.#server.token_endpoint ?? '');
    return {
      [oauth.allowInsecureRequests]: ['127.0.0.1', 'localhost', '[::1]'].includes(hostname),
      async [oauth.customFetch](url, init) {
        const response = await http.fetch(url, init);
        const kind = httpStatusToErrorCode(response.status);
        if (kind !== 'outcome-unknown' && kind !== 'rate-limited') return response;
        const retryAfterMs = parseRetryAfter(response.headers.get('retry-after'));
        throw new ConductorError(kind, `${hostname} answered ${response.status}.`, { retryAfterMs });
      },
    };
  }

  #toSignInError(error: unknown): ConductorError {
    const { title } = OAUTH_PROVIDERS[this.#account];
    const hint = `Check the client id and secret, and run \`conductor auth ${this.#account}\`.`;
    if (error instanceof oauth.AuthorizationResponseError) {
      return new ConductorError('denied', `${title} did not grant access (${error.error}).`);
    }
    if (error instanceof oauth.ResponseBodyError) {
      return new ConductorError(
        'configuration',
        `${title} refused the sign-in: ${error.error_description ?? error.error}.`,
        {
          hint,
        },
      );
    }
    if (error instanceof oauth.WWWAuthenticateChallengeError) {
      return new ConductorError('configuration', `${title} does not know this client.`, { hint });
    }
    const { isTransient, message, retryAfterMs } = toConductorError(error);
    // Regardless of this request's outcome, the API request that needed the token was not sent.
    return new ConductorError(
      isTransient ? 'connection-failed' : 'failed',
      `${title} gave no token. ${message}`,
      {
        retryAfterMs,
      },
    );
  }
}

function toTokens(response: oauth.TokenEndpointResponse): OAuthTokens {
  return {
    access: response.access_token,
    refresh: response.refresh_token,
    expiresAt: Date.now() + ((response.expires_in ?? 3600) - EXPIRY_MARGIN_SECONDS) * 1000,
    scopes: response.scope?.split(' '),
  };
}
