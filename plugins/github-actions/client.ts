import type { Octokit } from '@octokit/rest';
import { z } from 'zod';
import { ConductorError, httpStatusToErrorCode, parseRetryAfter } from '../../domain/errors.ts';
import { createJsonFetch } from '../../domain/http/http-client.ts';
import { collectPages, type PageRange, type PaginatedResult } from '../../domain/tools/pagination.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';
import { runPreWriteStep } from '../shared/run-pre-write-step.ts';

export type GitHubClient = Octokit['rest'];

export interface RepoRef {
  readonly owner: string;
  readonly repo: string;
}

const nameField = z
  .string()
  .refine((text) => /^(?!\.+$)[\w.-]+$/.test(text), 'expected one name, with no slash');
export const repoFields = { owner: nameField, repo: nameField };
export const numberField = z.coerce.number().int().min(1);

const errorBodySchema = z.object({
  message: z.string(),
  errors: z.array(z.union([z.string(), z.looseObject({ message: z.string().optional() })])).catch([]),
});

const HINTS_BY_STATUS: Readonly<Record<number, string>> = {
  401: 'Run `conductor plugins enable github_actions` with a new token.',
  403: 'Check the permissions of the token.',
  404: 'Check the names, and that the token may see the repository.',
};

/** GitHub reports a rate limit as 403 or 429, with `retry-after`, `x-ratelimit-reset` or neither header. */
function getRetryAfterMs({ status, headers }: Response, message: string): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const retryAfterMs = parseRetryAfter(headers.get('retry-after'));
  if (retryAfterMs !== undefined) return retryAfterMs;
  if (headers.get('x-ratelimit-remaining') === '0') {
    return Math.max(0, Number(headers.get('x-ratelimit-reset')) * 1000 - Date.now());
  }
  return status === 429 || /rate limit/i.test(message) ? 60_000 : undefined;
}

async function parseErrorResponse(response: Response): Promise<ConductorError | undefined> {
  const body = errorBodySchema.safeParse(await response.json().catch(() => undefined)).data;
  if (!body) return undefined;
  const retryAfterMs = getRetryAfterMs(response, body.message);
  if (retryAfterMs !== undefined) {
    const hint = `Try again in ${Math.ceil(retryAfterMs / 60_000)} min.`;
    return new ConductorError('rate-limited', "GitHub's rate limit was reached.", { retryAfterMs, hint });
  }
  const details = body.errors.map((error) =>
    typeof error === 'string' ? error : (error.message ?? JSON.stringify(error)),
  );
  const message = `GitHub answered ${response.status}: ${[body.message, ...details].join('; ')}`;
  return new ConductorError(httpStatusToErrorCode(response.status), message.replace(/\.?$/, '.'), {
    hint: HINTS_BY_STATUS[response.status],
  });
}

export async function createGitHubClient(context: PluginContext): Promise<GitHubClient> {
  const { Octokit } = await import('@octokit/rest');
  const noop = (): void => {};
  const octokit = new Octokit({
    auth: await context.getSetting('token'),
    baseUrl: (await context.getSetting('apiUrl')).replace(/\/+$/, ''),
    userAgent: 'durable-conductor',
    log: { debug: noop, info: noop, warn: noop, error: noop },
    request: { fetch: createJsonFetch(context.http, parseErrorResponse) },
  });
  octokit.hook.before('request', ({ headers }) => {
    headers['x-github-api-version'] = '2022-11-28';
  });
  return octokit.rest;
}

export async function getAuthenticatedLogin(github: GitHubClient): Promise<string> {
  return (await github.users.getAuthenticated()).data.login;
}

/** Creates a client for a write. Throws if the token no longer belongs to the approved `account`. */
export async function createVerifiedGitHubClient(
  account: string,
  context: PluginContext,
): Promise<GitHubClient> {
  const github = await createGitHubClient(context);
  const currentLogin = await runPreWriteStep(getAuthenticatedLogin(github));
  if (currentLogin === account) return github;
  throw new ConductorError(
    'denied',
    `This was proposed as ${account}, but the token now belongs to ${currentLogin}.`,
    {
      hint: 'Ask again.',
    },
  );
}

/** Paginates by page number until the `link` header has no `rel="next"`. */
export function paginateGitHub<Data, Item>(
  range: PageRange,
  fetchPage: (page: {
    per_page: number;
    page: number;
  }) => Promise<{ data: Data; headers: { link?: string } }>,
  getItems: (data: Data) => readonly Item[],
): Promise<PaginatedResult<Item>> {
  return collectPages(range, async (per_page, cursor = '1') => {
    const page = Number(cursor);
    const { data, headers } = await fetchPage({ per_page, page });
    return { items: getItems(data), nextCursor: headers.link?.includes('rel="next"') ? page + 1 : null };
  });
}
