import { z } from 'zod';
import {
  ConductorError,
  httpStatusToErrorCode,
  parseRetryAfter,
  toConductorError,
} from '../../domain/errors.ts';
import type { OAuthTokenProvider } from '../../domain/tools/oauth.ts';
import type { PluginSetting } from '../../domain/tools/plugin.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';
import { createAuthenticatedFetch, parseApiResponse } from '../shared/authenticated-api.ts';

export const googleSettings: Readonly<Record<string, PluginSetting>> = {
  apiUrl: { label: "Address of the API, if it is not Google's own" },
};

/** Ids are interpolated into URL paths, so path traversal such as `..` is rejected. */
export const googleIdField = z
  .string()
  .trim()
  .refine((id) => /^[\w-]+$/.test(id), 'expected an id from an earlier result');

export interface GoogleClientOptions {
  readonly rootUrl: string | undefined;
  readonly retry: false;
  readonly fetchImplementation: typeof fetch;
}

/** Google's client only builds requests. They are sent through `context.http`, without retries. */
export async function createClientOptions(
  tokenProvider: OAuthTokenProvider,
  context: PluginContext,
): Promise<GoogleClientOptions> {
  return {
    rootUrl: await context.getOptionalSetting('apiUrl'),
    retry: false,
    fetchImplementation: createAuthenticatedFetch(tokenProvider, 'google', context.http, parseErrorResponse),
  };
}

/** Awaits `request` and validates the response body against `schema`. */
export async function parseGoogleResponse<T>(
  schema: z.ZodType<T>,
  request: Promise<{ data: unknown }>,
): Promise<T> {
  const response = await request.catch((error: unknown) => {
    throw toConductorError(error);
  });
  return parseApiResponse('Google', schema, response.data);
}

export interface GooglePage<T> {
  readonly items: T[];
  readonly nextPageToken?: string | undefined;
}

/** Fetches pages until there are at least `minItemCount` items. An empty page may have a next page. */
export async function fetchPages<T>(
  minItemCount: number,
  pageToken: string | undefined,
  fetchPage: (pageToken: string | undefined) => Promise<GooglePage<T>>,
): Promise<GooglePage<T>> {
  const items: T[] = [];
  let nextPageToken = pageToken || undefined;
  do {
    const page = await fetchPage(nextPageToken);
    items.push(...page.items);
    nextPageToken = page.nextPageToken;
  } while (nextPageToken && items.length < minItemCount);
  return { items, nextPageToken };
}

const errorBodySchema = z.object({
  error: z.object({ message: z.string(), errors: z.array(z.object({ reason: z.string() })).catch([]) }),
});

const REAUTHORIZE_HINT = 'Run `conductor auth google`, and tick every box.';
const HINTS_BY_REASON: Readonly<Record<string, string>> = {
  authError: REAUTHORIZE_HINT,
  insufficientPermissions: REAUTHORIZE_HINT,
  accessNotConfigured: 'Enable that API in the Google Cloud project of your OAuth client.',
  notFound: 'List or search to get a current id.',
};

function parseErrorResponse({ status, headers }: Response, body: unknown): ConductorError {
  const { message = '', errors = [] } = errorBodySchema.safeParse(body).data?.error ?? {};
  const reason = errors[0]?.reason ?? '';
  // Google reports some rate limits as 403, and Gmail gives the retry time only in the error message.
  const limitErrorCode = /ratelimit/i.test(reason)
    ? 'rate-limited'
    : /daily|quota/i.test(reason)
      ? 'quota'
      : undefined;
  const retryAfter = headers.get('retry-after') ?? /Retry after (\S+Z)/.exec(message)?.[1];
  return new ConductorError(
    (status < 500 && limitErrorCode) || httpStatusToErrorCode(status),
    `Google answered ${status}: ${message}`,
    {
      hint: HINTS_BY_REASON[reason],
      retryAfterMs: parseRetryAfter(retryAfter),
    },
  );
}
