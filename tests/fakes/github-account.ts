import { type FakeResponse, type ReceivedRequest, startLoopbackServer } from './loopback.ts';
import { getPage, routeRequest } from './routes.ts';

const REPO_PATH = '/repos/acme/site';
const user = { login: 'ada' };
const html_url = 'https://github.example/acme/site';
const repo = {
  full_name: 'acme/site',
  default_branch: 'main',
  allow_merge_commit: false,
  allow_squash_merge: true,
};

/** Fakes one account's repository. Responses contain only the fields that the plugin reads. */
export async function startFakeGitHubAccount() {
  const pull = {
    number: 7,
    title: 'Fix',
    state: 'open',
    merged: false,
    merge_commit_sha: 'c0ffee',
    head: { sha: 'a'.repeat(40), ref: 'fix' },
    base: { ref: 'main' },
  };
  const run = {
    id: 5,
    workflow_id: 9,
    name: 'CI',
    event: 'push',
    head_sha: 'b'.repeat(40),
    head_branch: 'main',
    run_attempt: 1,
    conclusion: 'failure' as string | null,
    html_url,
  };
  const created: Record<'issues' | 'comments' | 'pulls' | 'releases' | 'dispatches' | 'merges', any[]> = {
    issues: [],
    comments: [],
    pulls: [],
    releases: [],
    dispatches: [],
    merges: [],
  };
  const failures: FakeResponse[] = [];

  const createInsertHandler =
    (collection: any[], extraFields = {}) =>
    ({ body }: ReceivedRequest) => {
      collection.push({ ...body, labels: [], number: collection.length + 1, user, html_url, ...extraFields });
      return { status: 201, json: collection.at(-1) };
    };
  const createListHandler =
    (collection: any[]) =>
    ({ query: { per_page = '30', page = '1' } }: ReceivedRequest) => {
      const { items, next } = getPage(collection, per_page, (Number(page) - 1) * Number(per_page));
      return { json: items, headers: { link: next ? `<${html_url}>; rel="next"` : '' } };
    };
  const routes: Parameters<typeof routeRequest>[0] = {
    'GET /user': () => ({ json: { ...user } }),
    'GET /user/repos': createListHandler([repo]),
    'GET /notifications': createListHandler([
      { repository: repo, subject: { title: 'Fix', url: `${html_url}/pulls/7` } },
    ]),
    'GET /search/issues': () => ({ json: { items: [{ title: 'Fix', user, html_url }] } }),
    'GET /search/code': () => ({ json: { items: [{ path: 'a.ts', repository: repo }] } }),
    [`GET ${REPO_PATH}`]: () => ({ json: repo }),
    [`GET ${REPO_PATH}/commits/main`]: () => ({ json: { sha: run.head_sha } }),
    [`GET ${REPO_PATH}/commits/*/check-runs`]: () => ({
      json: { check_runs: [{ name: 'test', conclusion: 'success' }] },
    }),
    [`GET ${REPO_PATH}/issues`]: createListHandler(created.issues),
    [`POST ${REPO_PATH}/issues`]: createInsertHandler(created.issues),
    [`GET ${REPO_PATH}/issues/7`]: () => ({ json: { number: 7, title: 'Fix', labels: [] } }),
    [`GET ${REPO_PATH}/issues/7/comments`]: createListHandler(created.comments),
    [`POST ${REPO_PATH}/issues/7/comments`]: createInsertHandler(created.comments),
    [`GET ${REPO_PATH}/releases`]: createListHandler(created.releases),
    [`POST ${REPO_PATH}/releases`]: createInsertHandler(created.releases),
    [`GET ${REPO_PATH}/pulls`]: createListHandler(created.pulls),
    [`POST ${REPO_PATH}/pulls`]: createInsertHandler(created.pulls, { head: pull.head, base: pull.base }),
    [`GET ${REPO_PATH}/pulls/7`]: () => ({ json: pull }),
    [`GET ${REPO_PATH}/pulls/7/reviews`]: createListHandler([{ user, state: 'APPROVED' }]),
    [`GET ${REPO_PATH}/pulls/7/files`]: createListHandler([{ filename: 'a.ts', additions: 2, deletions: 1 }]),
    [`PUT ${REPO_PATH}/pulls/7/merge`]: ({ body }) => {
      if (body.sha !== pull.head.sha) return { status: 409, json: { message: 'Head branch was modified' } };
      created.merges.push(body);
      Object.assign(pull, { merged: true, state: 'closed' });
      return { json: { sha: pull.merge_commit_sha } };
    },
    [`GET ${REPO_PATH}/actions/workflows`]: () => ({
      json: { workflows: [{ id: 9, name: 'CI', path: '.github/workflows/ci.yml' }] },
    }),
    [`POST ${REPO_PATH}/actions/workflows/9/dispatches`]: ({ body }) => ({
      json: { workflow_run_id: created.dispatches.push(body), html_url },
    }),
    [`GET ${REPO_PATH}/actions/runs`]: () => ({ json: { workflow_runs: [run] } }),
    [`GET ${REPO_PATH}/actions/runs/5`]: () => ({ json: run }),
    [`GET ${REPO_PATH}/actions/runs/5/jobs`]: () => ({
      json: { jobs: [{ id: 3, name: 'test', conclusion: 'failure' }] },
    }),
    [`GET ${REPO_PATH}/actions/jobs/3/logs`]: () => ({ status: 302, headers: { location: '/stored-log' } }),
    'GET /stored-log': () => ({
      body: '2027-01-01T00:00:00.0Z npm test\n2027-01-01T00:00:01.0Z ##[error]2 failed\nClean up\n',
    }),
    [`POST ${REPO_PATH}/actions/runs/5/rerun`]: () => {
      run.run_attempt++;
      return { status: 201, json: {} };
    },
    [`POST ${REPO_PATH}/actions/runs/5/cancel`]: () => {
      if (run.conclusion) return { status: 409, json: { message: 'The run is completed' } };
      run.conclusion = 'cancelled';
      return { status: 202, json: {} };
    },
  };
  const server = await startLoopbackServer((request) => {
    if (request.headers.authorization !== 'token github-test-token')
      return { status: 401, json: { message: 'Bad credentials' } };
    return (
      failures.shift() ?? routeRequest(routes, request) ?? { status: 404, json: { message: 'Not Found' } }
    );
  });
  const env = {
    CONDUCTOR_GITHUB_ACTIONS_API_URL: server.url,
    CONDUCTOR_GITHUB_ACTIONS_TOKEN: 'github-test-token',
  };
  return { ...server, env, created, pull, run, failures };
}
