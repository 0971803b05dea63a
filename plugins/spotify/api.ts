import { z } from 'zod';
import { ConductorError, httpStatusToErrorCode, parseRetryAfter } from '../../domain/errors.ts';
import type { OAuthTokenProvider } from '../../domain/tools/oauth.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';
import { type AuthenticatedApi, createAuthenticatedApi } from '../shared/authenticated-api.ts';

export type SpotifyClientFactory = (context: PluginContext) => AuthenticatedApi;

const errorBodySchema = z.object({
  error: z.object({ message: z.string().optional(), reason: z.string().optional() }),
});

const ERROR_HINTS: Readonly<Record<string, string>> = {
  NO_ACTIVE_DEVICE: 'Open Spotify on a device, or play on one from spotify_devices.',
  PREMIUM_REQUIRED: 'Controlling playback takes Spotify Premium.',
  401: 'Run `conductor auth spotify`.',
};

function parseErrorResponse({ status, headers }: Response, body: unknown): ConductorError {
  const { message = '', reason = '' } = errorBodySchema.safeParse(body).data?.error ?? {};
  return new ConductorError(
    reason === 'QUOTA_EXCEEDED' ? 'quota' : httpStatusToErrorCode(status),
    `Spotify answered ${status}: ${message}.`,
    {
      hint: ERROR_HINTS[reason] ?? ERROR_HINTS[status],
      retryAfterMs: parseRetryAfter(headers.get('retry-after')),
    },
  );
}

export function createSpotifyClientFactory(tokenProvider: OAuthTokenProvider): SpotifyClientFactory {
  return (context) => createAuthenticatedApi(tokenProvider, 'spotify', context, parseErrorResponse);
}
