import { z } from 'zod';
import { ConductorError, toConductorError } from '../domain/errors.ts';
import { buildUrl, type HttpRequestOptions } from '../domain/http/http-client.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool, type PluginContext } from '../domain/tools/tool.ts';

const DAY_MS = 86_400_000;
const HEADERS = { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' };

/** Maps null and empty strings to `undefined`, which omits the field from results. */
const optionalString = z
  .string()
  .nullish()
  .transform((value) => value || undefined);
const optionalCount = z.number().optional();

const userSchema = z.object({
  login: z.string(),
  type: optionalString,
  name: optionalString,
  bio: optionalString,
  company: optionalString,
  location: optionalString,
  blog: optionalString,
  public_repos: optionalCount,
  followers: optionalCount,
  following: optionalCount,
  created_at: optionalString,
  html_url: optionalString,
});

const repositorySummarySchema = z.object({
  full_name: z.string(),
  description: optionalString,
  language: optionalString,
  stargazers_count: optionalCount,
  forks_count: optionalCount,
  fork: z.boolean().optional(),
  archived: z.boolean().optional(),
  pushed_at: optionalString,
  html_url: optionalString,
});

const repositorySchema = repositorySummarySchema
  .extend({
    homepage: optionalString,
    topics: z.array(z.string()).optional(),
    default_branch: optionalString,
    created_at: optionalString,
    open_issues_count: optionalCount,
    license: z.object({ name: z.string() }).nullish(),
  })
  .transform(({ open_issues_count, license, ...rest }) => ({
    ...rest,
    open_issues_and_pull_requests: open_issues_count,
    license: license?.name,
  }));

const nameField = z.string().trim().min(1).max(200);
const limitField = z.int().min(1).max(50).default(10);

/** Splits "@octocat", "octocat/hello" or a github.com URL into path segments. */
function parsePathSegments(reference: string): string[] {
  return reference
    .replace(/^@|^(https?:\/\/)?(www\.)?github\.com\/|\.git$/gi, '')
    .split(/[/?#]/)
    .filter(Boolean);
}

async function fetchJson<T>(
  path: string,
  schema: z.ZodType<T>,
  context: PluginContext,
  query?: HttpRequestOptions['query'],
): Promise<T> {
  try {
    return await context.http.json(buildUrl`${await context.getSetting('apiUrl')}` + path, schema, {
      query,
      headers: HEADERS,
    });
  } catch (error) {
    const conductorError = toConductorError(error);
    if (conductorError.code === 'not-found') {
      throw new ConductorError('not-found', `GitHub has nothing public at ${path}.`, {
        hint: 'Check the spelling. Private repositories need the github_actions plugin.',
      });
    }
    if (conductorError.retryAfterMs !== undefined || !/rate limit/i.test(conductorError.message))
      throw conductorError;
    throw new ConductorError(
      'quota',
      "GitHub's limit for requests without a token (60 an hour, 10 searches a minute) is used up.",
      {
        hint: 'Try again later.',
      },
    );
  }
}

async function searchRepositoriesByStars(
  q: string,
  per_page: number,
  context: PluginContext,
): Promise<object[]> {
  const responseSchema = z.object({ items: z.array(repositorySummarySchema) });
  return (await fetchJson('/search/repositories', responseSchema, context, { q, sort: 'stars', per_page }))
    .items;
}

export const githubPlugin: Plugin = {
  name: 'github',
  description: 'Public GitHub profiles and repositories',
  hints:
    `github, github profile, github user, repo, repository, repositories, stars, most starred, forks, followers on github,
    open source, trending repos, popular projects, popular libraries, license, maintainer, still maintained,
    repositorio, código abierto, dépôt, quelloffen, repositório, репозиторий, гитхаб, 开源, 仓库, リポジトリ,
    オープンソース`.split(/,\s+/),
  access: 'public',
  enabledByDefault: true,
  settings: { apiUrl: { label: 'GitHub API address', default: 'https://api.github.com' } },
  tools: [
    defineTool({
      name: 'github_user',
      description: 'Public profile of a GitHub user or organisation.',
      input: z.object({ username: nameField }),
      effect: 'read',
      outside: true,
      run: ({ username }, context) =>
        fetchJson(buildUrl`${''}/users/${parsePathSegments(username)[0] ?? ''}`, userSchema, context),
    }),
    defineTool({
      name: 'github_repo',
      description: 'Stars, forks, licence and activity of a public repository.',
      input: z.object({ owner: nameField, repo: nameField }),
      effect: 'read',
      outside: true,
      run(args, context) {
        const repoSegments = parsePathSegments(args.repo);
        const [owner = '', repo = ''] =
          repoSegments.length > 1 ? repoSegments : [parsePathSegments(args.owner)[0], repoSegments[0]];
        return fetchJson(buildUrl`${''}/repos/${owner}/${repo}`, repositorySchema, context);
      },
    }),
    defineTool({
      name: 'github_repos',
      description: "A user's public repositories.",
      input: z.object({
        username: nameField,
        sort: z.enum(['updated', 'pushed', 'created', 'full_name', 'stars']).default('updated'),
        limit: limitField,
      }),
      effect: 'read',
      outside: true,
      run({ username, sort, limit }, context) {
        const [login = ''] = parsePathSegments(username);
        if (!/^[\w-]+$/.test(login))
          throw new ConductorError('invalid', `"${username}" is not a GitHub user name.`);
        // Only the search endpoint can sort by stars.
        if (sort === 'stars') return searchRepositoriesByStars(`user:${login}`, limit, context);
        return fetchJson(`/users/${login}/repos`, z.array(repositorySummarySchema), context, {
          sort,
          per_page: limit,
        });
      },
    }),
    defineTool({
      name: 'github_trending',
      description: 'Most starred new repositories on a topic. An empty query means any topic.',
      input: z.object({
        query: z.string().trim().max(200),
        language: nameField.optional(),
        days: z.int().min(1).max(10_000).default(30).describe('How new'),
        limit: limitField,
      }),
      effect: 'read',
      outside: true,
      async run({ query, language, days, limit }, context) {
        const since = new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10);
        const terms = [
          query,
          language && `language:"${language.replace(/["\\]/g, '')}"`,
          `created:>${since}`,
        ];
        return {
          note: `An approximation, as GitHub has no trending API: the most starred of those created after ${since}.`,
          repositories: await searchRepositoriesByStars(terms.filter(Boolean).join(' '), limit, context),
        };
      },
    }),
  ],
};
