import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { OAuthService } from '../../domain/tools/oauth.ts';
import { withLease } from '../../store/leases.ts';
import { readState, writeState } from '../../store/state.ts';
import type { AppContext } from '../app-context.ts';

/** Must exceed the timeout of a token request. */
const LEASE_MS = 25_000;

const grantSchema = z.object({
  /** Unique per sign-in. */
  id: z.string(),
  /** Digest of the environment's refresh token when the grant was created. */
  seed: z.string().optional(),
  scopes: z.array(z.string()),
  /** Time after which the access token must be refreshed. */
  expiresAt: z.number(),
  /** Set when the provider has permanently rejected the refresh token. */
  dead: z.boolean().optional(),
});

/** Metadata of a sign-in. Its tokens are stored separately as secrets. */
export type OAuthGrant = z.infer<typeof grantSchema>;

type TokenKind = 'refresh' | 'access';

export function readOAuthGrant({ db }: AppContext, account: OAuthService): Promise<OAuthGrant | undefined> {
  return readState(db, `grant:${account}`, grantSchema);
}

export function readOAuthToken(
  { secrets }: AppContext,
  account: OAuthService,
  kind: TokenKind,
): Promise<string | undefined> {
  return secrets.get(`${account}.grant.${kind}`);
}

/** Runs `callback` under the lease that guards every update of the account's grant. */
export function withGrantLock<T>(
  { db }: AppContext,
  account: OAuthService,
  callback: () => Promise<T>,
): Promise<T> {
  return withLease(db, `grant:${account}`, LEASE_MS, callback);
}

/**
 * Tokens omitted from `tokens` are unchanged. The refresh token is written first, because it cannot be
 * requested again.
 */
export async function saveOAuthGrant(
  { db, secrets }: AppContext,
  account: OAuthService,
  grant: OAuthGrant,
  tokens: Partial<Record<TokenKind, string>> = {},
): Promise<void> {
  if (tokens.refresh) await secrets.set(`${account}.grant.refresh`, tokens.refresh);
  if (tokens.access) await secrets.set(`${account}.grant.access`, tokens.access);
  await writeState(db, `grant:${account}`, grant);
}

/**
 * Reads the refresh token from the environment. It only seeds a grant, because the provider may rotate it.
 */
export async function readSeedToken(
  { secrets }: AppContext,
  account: OAuthService,
): Promise<{ token: string; digest: string } | undefined> {
  const token = await secrets.get(`${account}.refreshToken`);
  return token ? { token, digest: createHash('sha256').update(token).digest('hex') } : undefined;
}
