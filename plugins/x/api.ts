import { z } from 'zod';
import { ConductorError, httpStatusToErrorCode, parseRetryAfter } from '../../domain/errors.ts';
import type { OAuthTokenProvider } from '../../domain/tools/oauth.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';
import { type AuthenticatedApi, createAuthenticatedApi } from '../shared/authenticated-api.ts';

export type XClientFactory = (context: PluginContext) => AuthenticatedApi;

const optionalString = z.string().optional();
const errorBodySchema = z.object({
  title: optionalString,
  detail: optionalString,
  errors: z
    .array(z.object({ title: optionalString, detail: optionalString, message: optionalString }))
    .optional(),
});

function getErrorDetail(body: unknown): string {
  const { errors: [firstError] = [], detail, title } = errorBodySchema.safeParse(body).data ?? {};
  return firstError?.detail ?? firstError?.message ?? detail ?? title ?? '';
}

const HINTS_BY_STATUS: Readonly<Record<number, string>> = {
  401: 'Run `conductor auth x`.',
  402: "Add credit in X's developer console.",
};

function parseErrorResponse({ status, headers }: Response, body: unknown): ConductorError {
  // Every response has `x-rate-limit-reset`, but it is a retry time only with status 429.
  const resetAtMs = status === 429 && Number(headers.get('x-rate-limit-reset')) * 1000;
  return new ConductorError(
    /usage ?cap/i.test(getErrorDetail(body)) ? 'quota' : httpStatusToErrorCode(status),
    `X answered ${status}: ${getErrorDetail(body)}`,
    {
      hint:
        HINTS_BY_STATUS[status] ??
        (resetAtMs ? `The limit resets at ${new Date(resetAtMs).toISOString()}.` : undefined),
      retryAfterMs: resetAtMs
        ? Math.max(0, resetAtMs - Date.now())
        : parseRetryAfter(headers.get('retry-after')),
    },
  );
}

export function createXClientFactory(tokenProvider: OAuthTokenProvider): XClientFactory {
  return (context) => {
    const api = createAuthenticatedApi(tokenProvider, 'x', context, parseErrorResponse);
    return async (path, schema, options) => api(path, z.preprocess(throwOnErrorBody, schema), options);
  };
}

/** X returns 200 with `errors` and no `data` for a missing, suspended or protected resource. */
function throwOnErrorBody(body: unknown): unknown {
  const isErrorBody = z
    .object({ data: z.undefined().optional(), errors: z.array(z.unknown()).min(1) })
    .safeParse(body).success;
  if (isErrorBody) throw new ConductorError('not-found', `X: ${getErrorDetail(body)}`);
  return body;
}

export function createDataSchema<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z.object({ data: schema }).transform((response) => response.data as T);
}

export interface XPage<T> {
  readonly items: T[];
  readonly nextPageToken: string | undefined;
}

export const pageMetaSchema = z.object({ next_token: optionalString }).optional();

export function createXPageSchema<T>(entrySchema: z.ZodType<T>): z.ZodType<XPage<T>> {
  return z
    .object({ data: z.array(entrySchema).default([]), meta: pageMetaSchema })
    .transform((response) => ({ items: response.data, nextPageToken: response.meta?.next_token }));
}

/** Accepts an id, or a post or list URL. Ids stay strings, since they exceed the safe integer range. */
export const xIdField = z
  .string()
  .trim()
  .transform((input) => /\/(?:status|lists)\/(\d+)/.exec(input)?.[1] ?? input)
  .refine((id) => /^\d{1,19}$/.test(id), 'expected an id or a link');

export const usernameField = z
  .string()
  .trim()
  .transform((input) => /(?:x|twitter)\.com\/@?(\w+)/.exec(input)?.[1] ?? input.replace(/^@/, ''))
  .refine((name) => /^\w{1,15}$/.test(name), 'expected a handle such as @example');

export const xUserSchema = z.object({
  id: z.string(),
  username: z.string(),
  name: z.string(),
  description: optionalString,
  public_metrics: z.record(z.string(), z.number()).optional(),
});

type XUser = z.infer<typeof xUserSchema>;

export function getAuthenticatedUser(api: AuthenticatedApi): Promise<XUser> {
  return api(['users', 'me'], createDataSchema(xUserSchema));
}

export function getUserByUsername(
  api: AuthenticatedApi,
  name: string,
  query?: Record<string, string>,
): Promise<XUser> {
  return api(['users', 'by', 'username', name], createDataSchema(xUserSchema), { query });
}
