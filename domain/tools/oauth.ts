export const OAUTH_SERVICES = ['google', 'spotify', 'x'] as const;

/** A service that the owner authorizes through OAuth. */
export type OAuthService = (typeof OAUTH_SERVICES)[number];

/** Provides the owner's access tokens. A token error is never `outcome-unknown`, because no write was sent. */
export interface OAuthTokenProvider {
  /**
   * Whether the environment has credentials for `service`, which enables its plugins like `conductor auth`.
   */
  hasEnvCredentials(service: OAuthService): boolean;
  /**
   * Calls `request` with a valid access token. On a `configuration` error, such as HTTP 401, refreshes the token and
   * retries once.
   */
  withToken<T>(service: OAuthService, request: (token: string) => Promise<T>): Promise<T>;
}
