import { z } from 'zod';
import { ConductorError, httpStatusToErrorCode, parseRetryAfter } from '../../domain/errors.ts';
import { buildUrl, type HttpRequestOptions } from '../../domain/http/http-client.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';

/** The value of the `team` setting that selects the personal account. */
export const PERSONAL_TEAM = 'personal';

/** An API client scoped to one team. */
export interface VercelClient {
  readonly team: string;
  /** `route` is a constant path prefix. Each of `segments` is encoded as a single path segment. */
  send<T>(
    path: readonly [route: string, ...segments: string[]],
    schema: z.ZodType<T>,
    options?: HttpRequestOptions,
  ): Promise<T>;
}

export const idField = z.string().trim().min(1);
export const timestampSchema = z.number().transform((ms) => new Date(ms).toISOString());
export const paginationSchema = z.object({ next: z.union([z.number(), z.string()]).nullish() }).optional();

/** Keeps only `message` and `limit`: other error fields can echo an environment variable's value. */
export const vercelErrorSchema = z.object({
  error: z.object({
    message: z.string(),
    limit: z.object({ reset: z.number() }).optional().catch(undefined),
  }),
});

const HINTS_BY_STATUS: Readonly<Record<number, string>> = {
  401: 'Run `conductor plugins enable vercel` with a new token.',
  403: 'Check that the token is valid and covers this team; `conductor plugins enable vercel` replaces it.',
  404: 'Check the name, and the team: vercel_team_info shows which is in use.',
};

async function parseErrorResponse(response: Response): Promise<ConductorError> {
  const { status, headers } = response;
  const error = vercelErrorSchema.safeParse(await response.json().catch(() => undefined)).data?.error;
  const resetDelayMs = error?.limit && Math.max(0, error.limit.reset * 1000 - Date.now());
  return new ConductorError(
    httpStatusToErrorCode(status),
    `Vercel answered ${status}: ${error?.message ?? response.statusText}`.replace(/\.?$/, '.'),
    {
      hint: HINTS_BY_STATUS[status],
      retryAfterMs: parseRetryAfter(headers.get('retry-after')) ?? resetDelayMs,
    },
  );
}

/** Writes pass `resolvedTeam` from `prepare`, so that a later change of `team` cannot redirect them. */
export async function createVercelClient(
  context: PluginContext,
  resolvedTeam?: string,
): Promise<VercelClient> {
  const team = resolvedTeam ?? ((await context.getOptionalSetting('team')) || PERSONAL_TEAM);
  const scope = team === PERSONAL_TEAM ? {} : { [team.startsWith('team_') ? 'teamId' : 'slug']: team };
  const baseUrl = buildUrl`${await context.getSetting('apiUrl')}`;
  const headers = { authorization: `Bearer ${await context.getSetting('token')}` };
  return {
    team,
    send([route, ...segments], schema, options) {
      const url = segments.reduce((prefix, segment) => buildUrl`${prefix}/${segment}`, baseUrl + route);
      return context.http.json(url, schema, {
        ...options,
        query: { ...options?.query, ...scope },
        headers,
        parseErrorResponse,
      });
    },
  };
}

export function formatTeamScope({ team }: { team: string }): string {
  return team === PERSONAL_TEAM ? 'in your own Vercel account' : `in Vercel team ${team}`;
}
