import { ConductorError } from '../../domain/errors.ts';
import type { OAuthService } from '../../domain/tools/oauth.ts';
import { toEnvVariableName } from '../../infrastructure/config/environment.ts';
import type { AppContext } from '../app-context.ts';
import { OAUTH_PROVIDERS } from './providers.ts';

/** Credentials of the app that the owner registered with the provider. */
export interface OAuthClient {
  readonly id: string;
  /** Set for Google desktop clients. Spotify and X clients use only PKCE. */
  readonly secret?: string;
}

export async function findOAuthClient(
  { secrets }: AppContext,
  account: OAuthService,
): Promise<OAuthClient | undefined> {
  const id = await secrets.get(`${account}.clientId`);
  return id ? { id, secret: await secrets.get(`${account}.clientSecret`) } : undefined;
}

export async function requireOAuthClient(context: AppContext, account: OAuthService): Promise<OAuthClient> {
  const client = await findOAuthClient(context, account);
  if (client) return client;
  throw new ConductorError('configuration', `No ${OAUTH_PROVIDERS[account].title} client id is known.`, {
    hint: `Run \`conductor auth ${account}\`, or set ${toEnvVariableName(`${account}.clientId`)}.`,
  });
}

export async function saveOAuthClient(
  { secrets }: AppContext,
  account: OAuthService,
  client: OAuthClient,
): Promise<void> {
  await secrets.set(`${account}.clientId`, client.id);
  if (client.secret) await secrets.set(`${account}.clientSecret`, client.secret);
  else await secrets.delete(`${account}.clientSecret`);
}
