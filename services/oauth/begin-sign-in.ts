import * as oauth from 'oauth4webapi';
import { ConductorError } from '../../domain/errors.ts';
import { generateId } from '../../domain/ids.ts';
import type { Config } from '../../domain/ports.ts';
import type { OAuthService } from '../../domain/tools/oauth.ts';
import type { AppContext } from '../app-context.ts';
import { readOAuthGrant, readSeedToken, saveOAuthGrant, withGrantLock } from './grants.ts';
import { type OAuthClient, saveOAuthClient } from './oauth-client.ts';
import { getOAuthEndpointUrl, OAUTH_PROVIDERS } from './providers.ts';
import { listenForRedirect } from './redirect-listener.ts';
import { TokenEndpoint } from './token-endpoint.ts';

interface SignInResult {
  readonly enabledPlugins: readonly string[];
  /** Plugins whose scopes the user did not grant. */
  readonly deniedPlugins: readonly string[];
}

export interface PendingSignIn {
  /** URL of the consent page. */
  readonly url: string;
  /** Resolves with the authorization response if the browser runs on this machine. */
  readonly callbackParams: Promise<URLSearchParams>;
  /** Extracts the authorization response from a redirect URL copied from a browser on another machine. */
  parseCallbackUrl(callbackUrl: string): URLSearchParams;
  finish(params: URLSearchParams): Promise<SignInResult>;
  close(): void;
}

/** Starts an authorization code flow with PKCE. An existing grant is unchanged until the flow succeeds. */
export async function beginSignIn(
  context: AppContext,
  account: OAuthService,
  client: OAuthClient,
  extraScopes: readonly string[] = [],
): Promise<PendingSignIn> {
  const { title, scopesByPlugin, authorizationParams } = OAUTH_PROVIDERS[account];
  const existingScopes = (await readOAuthGrant(context, account))?.scopes ?? [];
  const requestedScopes = [
    ...new Set([...Object.values(scopesByPlugin).flat(), ...existingScopes, ...extraScopes]),
  ];
  const state = oauth.generateRandomState();
  const verifier = oauth.generateRandomCodeVerifier();
  const url = new URL(getOAuthEndpointUrl(context.config, account, 'authorizeUrl'));
  const endpoint = new TokenEndpoint(context.config, account, client);
  const listener = await listenForRedirect(
    getOAuthEndpointUrl(context.config, account, 'redirectUrl'),
    state,
  );
  url.search = new URLSearchParams({
    response_type: 'code',
    client_id: client.id,
    redirect_uri: listener.url,
    scope: requestedScopes.join(' '),
    state,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
    ...authorizationParams,
  }).toString();

  function parseCallbackUrl(callbackUrl: string): URLSearchParams {
    const params = new URLSearchParams(/\?([^\s#"'<>]*)/.exec(callbackUrl)?.[1]);
    if (params.get('state') === state && (params.has('code') || params.has('error'))) return params;
    throw new ConductorError('invalid', 'That is not the address that this sign-in led to.', {
      hint: `Copy all of it from the address bar; it starts with ${listener.url}.`,
    });
  }

  async function finishSignIn(params: URLSearchParams): Promise<SignInResult> {
    const tokens = await endpoint.exchangeCode({
      callbackParams: params,
      state,
      verifier,
      redirectUrl: listener.url,
    });
    if (!tokens.refresh) {
      throw new ConductorError(
        'configuration',
        `${title} gave no refresh token, so the sign-in would not last.`,
        {
          hint: `Remove the app from the connected apps of your ${title} account, and sign in again.`,
        },
      );
    }
    const { expiresAt, scopes = requestedScopes } = tokens;
    const seed = (await readSeedToken(context, account))?.digest;
    await withGrantLock(context, account, async () => {
      await saveOAuthClient(context, account, client);
      await saveOAuthGrant(context, account, { id: generateId(), seed, scopes, expiresAt }, tokens);
    });
    const pluginNames = Object.keys(scopesByPlugin);
    const enabled = pluginNames.filter((name) =>
      scopesByPlugin[name]?.every((scope) => scopes.includes(scope)),
    );
    enablePlugins(context.config, enabled);
    return { enabledPlugins: enabled, deniedPlugins: pluginNames.filter((name) => !enabled.includes(name)) };
  }

  return {
    url: url.href,
    callbackParams: listener.callbackParams,
    parseCallbackUrl,
    finish: finishSignIn,
    close: () => listener.close(),
  };
}

function enablePlugins(config: Config, pluginNames: readonly string[]): void {
  const { enabled, disabled } = config.getSettings().plugins;
  config.set('plugins.enabled', [...new Set([...enabled, ...pluginNames])]);
  config.set(
    'plugins.disabled',
    disabled.filter((name) => !pluginNames.includes(name)),
  );
}
