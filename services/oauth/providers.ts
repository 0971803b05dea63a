import type { Config } from '../../domain/ports.ts';
import type { OAuthService } from '../../domain/tools/oauth.ts';
import { getEnvSetting } from '../../infrastructure/config/environment.ts';

interface OAuthEndpoints {
  readonly authorizeUrl: string;
  readonly tokenUrl: string;
  /** Port 0 selects a free port. */
  readonly redirectUrl: string;
}

export interface OAuthProvider extends OAuthEndpoints {
  readonly title: string;
  /** Required scopes by plugin name. */
  readonly scopesByPlugin: Readonly<Record<string, readonly string[]>>;
  readonly authorizationParams?: Readonly<Record<string, string>>;
  /** OAuth error codes that mean that the refresh token is permanently invalid. */
  readonly invalidGrantErrors: readonly string[];
  /** Explains to the user why this provider's grants usually expire. */
  readonly expiryHint: string;
  /** Shown to the user before sign-in. */
  readonly warning?: string;
}

const toGoogleScopes = (...scopes: string[]): string[] =>
  scopes.map((scope) => `https://www.googleapis.com/auth/${scope}`);

/** These scopes grant access to the whole Cloud project, so they are opt-in. */
export const GEMINI_SCOPES = toGoogleScopes('cloud-platform', 'generative-language.retriever');

const REGISTERED_REDIRECT_URL = 'http://127.0.0.1:8976/callback';

export const OAUTH_PROVIDERS: Readonly<Record<OAuthService, OAuthProvider>> = {
  google: {
    title: 'Google',
    authorizeUrl: 'https://accounts.google.com/o/oauth2/v2/auth',
    tokenUrl: 'https://oauth2.googleapis.com/token',
    redirectUrl: 'http://127.0.0.1:0/callback',
    scopesByPlugin: {
      gmail: toGoogleScopes('gmail.modify'),
      gcal: toGoogleScopes('calendar.events', 'calendar.calendarlist.readonly'),
      gdrive: toGoogleScopes('drive'),
    },
    // Without both parameters, Google returns no refresh token on a repeat sign-in.
    authorizationParams: { access_type: 'offline', prompt: 'consent' },
    invalidGrantErrors: ['invalid_grant'],
    expiryHint: 'Google ends a sign-in after 7 days while the app is in Testing: publish the app to keep it.',
  },
  spotify: {
    title: 'Spotify',
    authorizeUrl: 'https://accounts.spotify.com/authorize',
    tokenUrl: 'https://accounts.spotify.com/api/token',
    redirectUrl: REGISTERED_REDIRECT_URL,
    scopesByPlugin: {
      spotify: [
        'user-read-playback-state',
        'user-modify-playback-state',
        'user-read-recently-played',
        'user-top-read',
        'user-library-modify',
        'user-follow-modify',
        'playlist-read-private',
        'playlist-modify-private',
        'playlist-modify-public',
      ],
    },
    invalidGrantErrors: ['invalid_grant'],
    expiryHint: 'Spotify ends a sign-in after six months.',
    warning: "Results go to your AI model. Check that Spotify's Developer Policy allows this for your use.",
  },
  x: {
    title: 'X',
    authorizeUrl: 'https://x.com/i/oauth2/authorize',
    tokenUrl: 'https://api.x.com/2/oauth2/token',
    redirectUrl: REGISTERED_REDIRECT_URL,
    scopesByPlugin: {
      x: [
        'tweet.read',
        'tweet.write',
        'users.read',
        'follows.read',
        'list.read',
        'list.write',
        'offline.access',
      ],
    },
    invalidGrantErrors: ['invalid_grant', 'invalid_request'],
    expiryHint: 'An X sign-in ends if another program uses the same refresh token.',
    warning: 'X charges your developer account for every post that is read or written.',
  },
};

/**
 * Returns an endpoint URL or its override: for `tokenUrl` of `x`, `CONDUCTOR_X_TOKEN_URL` or
 * `plugins.x.tokenUrl` in config.json.
 */
export function getOAuthEndpointUrl(
  config: Config,
  account: OAuthService,
  name: keyof OAuthEndpoints,
): string {
  const override =
    getEnvSetting(config.env, `${account}.${name}`) ?? config.get(`plugins.${account}.${name}`);
  return typeof override === 'string' ? override : OAUTH_PROVIDERS[account][name];
}
