import { ConductorError } from '../../domain/errors.ts';
import { generateId } from '../../domain/ids.ts';
import { OWNER_ID } from '../../domain/person.ts';
import type { OAuthService, OAuthTokenProvider } from '../../domain/tools/oauth.ts';
import { getEnvSetting } from '../../infrastructure/config/environment.ts';
import { enqueueOutboxMessage } from '../../store/outbox.ts';
import type { AppContext } from '../app-context.ts';
import { listPrivateConversations } from '../people/people.ts';
import {
  type OAuthGrant,
  readOAuthGrant,
  readOAuthToken,
  readSeedToken,
  saveOAuthGrant,
  withGrantLock,
} from './grants.ts';
import { requireOAuthClient } from './oauth-client.ts';
import { OAUTH_PROVIDERS } from './providers.ts';

/** Provides access tokens and refreshes them as needed. Safe across processes that share the store. */
export function createOAuthTokenProvider(context: AppContext): OAuthTokenProvider {
  /**
   * Returns the stored grant, or `undefined` if the environment's refresh token has changed since its
   * creation.
   */
  async function getCurrentGrant(account: OAuthService): Promise<OAuthGrant | undefined> {
    const [grant, seed] = await Promise.all([
      readOAuthGrant(context, account),
      readSeedToken(context, account),
    ]);
    return seed && seed.digest !== grant?.seed ? undefined : grant;
  }

  async function getStoredAccessToken(
    account: OAuthService,
    rejectedToken?: string,
  ): Promise<string | undefined> {
    const grant = await getCurrentGrant(account);
    if (grant?.dead) throw createGrantExpiredError(account);
    const token =
      grant && grant.expiresAt > Date.now() ? await readOAuthToken(context, account, 'access') : undefined;
    return token === rejectedToken ? undefined : token;
  }

  async function createGrantFromSeed(account: OAuthService): Promise<OAuthGrant> {
    const seed = await readSeedToken(context, account);
    if (!seed) throw createNotSignedInError(account);
    const grant = { id: generateId(), seed: seed.digest, scopes: [], expiresAt: 0 };
    await saveOAuthGrant(context, account, grant, { refresh: seed.token });
    return grant;
  }

  async function refreshAccessToken(account: OAuthService): Promise<string> {
    const grant = (await getCurrentGrant(account)) ?? (await createGrantFromSeed(account));
    const refreshToken = await readOAuthToken(context, account, 'refresh');
    if (!refreshToken) throw createNotSignedInError(account);
    const { TokenEndpoint } = await import('./token-endpoint.ts');
    const endpoint = new TokenEndpoint(context.config, account, await requireOAuthClient(context, account));
    const tokens = await endpoint.refreshTokens(refreshToken);
    if (!tokens) {
      await notifyOwner(context, `sign-in:${grant.id}`, createGrantExpiredError(account).messageWithHint);
      await saveOAuthGrant(context, account, { ...grant, dead: true });
      throw createGrantExpiredError(account);
    }
    const { expiresAt, scopes = grant.scopes } = tokens;
    await saveOAuthGrant(context, account, { ...grant, expiresAt, scopes }, tokens);
    return tokens.access;
  }

  async function getValidAccessToken(account: OAuthService, rejectedToken?: string): Promise<string> {
    // Check again under the lock: the previous holder has probably refreshed the token.
    const refreshIfNeeded = async (): Promise<string> =>
      (await getStoredAccessToken(account, rejectedToken)) ?? refreshAccessToken(account);
    return (
      (await getStoredAccessToken(account, rejectedToken)) ?? withGrantLock(context, account, refreshIfNeeded)
    );
  }

  return {
    hasEnvCredentials: (account) => Boolean(getEnvSetting(context.config.env, `${account}.refreshToken`)),
    async withToken(account, request) {
      const token = await getValidAccessToken(account);
      try {
        return await request(token);
      } catch (error) {
        if (!(error instanceof ConductorError) || error.code !== 'configuration') throw error;
        return request(await getValidAccessToken(account, token));
      }
    },
  };
}

/** Enqueues a notice for the owner. The hub delivers it on its next outbox poll. */
async function notifyOwner({ db, config }: AppContext, key: string, text: string): Promise<void> {
  for (const { id } of await listPrivateConversations(db, config.getSettings(), OWNER_ID)) {
    await enqueueOutboxMessage(db, { key: `${key}:${id}`, conversationId: id, kind: 'notice', text });
  }
}

function createNotSignedInError(account: OAuthService): ConductorError {
  return new ConductorError(
    'configuration',
    `Conductor is not signed in to ${OAUTH_PROVIDERS[account].title}.`,
    {
      hint: `Run \`conductor auth ${account}\`.`,
    },
  );
}

function createGrantExpiredError(account: OAuthService): ConductorError {
  const { title, expiryHint } = OAUTH_PROVIDERS[account];
  return new ConductorError('configuration', `The ${title} sign-in has expired or was revoked.`, {
    hint: `Run \`conductor auth ${account}\`. ${expiryHint}`,
  });
}
