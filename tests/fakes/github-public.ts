import { startLoopbackServer } from './loopback.ts';

const TIMESTAMP = '2026-12-20T10:00:00Z';
const PLACEHOLDER_URL = 'https://example.com/';

const createUrlFields = (names: string) =>
  Object.fromEntries(names.split(/\s+/).map((name) => [`${name}_url`, PLACEHOLDER_URL]));
const COMMON_FIELDS = {
  id: 1,
  node_id: 'n',
  url: PLACEHOLDER_URL,
  created_at: TIMESTAMP,
  updated_at: TIMESTAMP,
};

const USER = {
  ...COMMON_FIELDS,
  ...createUrlFields(
    'avatar html followers following gists starred subscriptions organizations repos events received_events',
  ),
  login: 'octocat',
  name: 'The Octocat',
  type: 'User',
  site_admin: false,
  gravatar_id: '',
  company: null,
  blog: '',
  location: 'San Francisco',
  email: null,
  hireable: null,
  bio: null,
  public_repos: 8,
  public_gists: 8,
  followers: 20,
  following: 9,
};

const REPOSITORY = {
  ...COMMON_FIELDS,
  ...createUrlFields(`html archive assignees blobs branches collaborators comments commits compare contents contributors
    deployments downloads events forks git_commits git_refs git_tags git issue_comment issue_events issues keys labels
    languages merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription tags teams
    trees clone mirror hooks svn`),
  ...Object.fromEntries(
    ['issues', 'projects', 'wiki', 'pages', 'discussions', 'downloads'].map((feature) => [
      `has_${feature}`,
      true,
    ]),
  ),
  name: 'hello',
  full_name: 'octocat/hello',
  owner: USER,
  description: 'A first repository',
  homepage: null,
  language: 'C++',
  license: { key: 'mit', name: 'MIT License', url: PLACEHOLDER_URL, spdx_id: 'MIT', node_id: 'n' },
  default_branch: 'main',
  pushed_at: TIMESTAMP,
  private: false,
  fork: false,
  archived: false,
  disabled: false,
  size: 1,
  score: 1,
  stargazers_count: 80,
  watchers_count: 80,
  watchers: 80,
  subscribers_count: 4,
  forks_count: 9,
  forks: 9,
  network_count: 9,
  open_issues_count: 3,
  open_issues: 3,
};

const RESPONSES_BY_PATH: Record<string, unknown> = {
  '/users/octocat': USER,
  '/users/octocat/repos': [REPOSITORY],
  '/repos/octocat/hello': REPOSITORY,
  '/search/repositories': { total_count: 1, incomplete_results: false, items: [REPOSITORY] },
};

/** Fakes GitHub's unauthenticated API. Responds with a rate-limit error after `requestLimit` requests. */
export async function startFakePublicGitHub(requestLimit = 60) {
  let requestCount = 0;
  const server = await startLoopbackServer(({ path }) => {
    if (++requestCount > requestLimit) return { status: 403, json: { message: 'API rate limit exceeded.' } };
    return RESPONSES_BY_PATH[path]
      ? { json: RESPONSES_BY_PATH[path] }
      : { status: 404, json: { message: 'Not Found' } };
  });
  return { ...server, env: { CONDUCTOR_GITHUB_API_URL: server.url } };
}
