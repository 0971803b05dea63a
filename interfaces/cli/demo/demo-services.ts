import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const REPOSITORY_PATH = '/repos/example/shop';
const TIMESTAMPS = { created_at: '2027-01-01T09:00:00Z', updated_at: '2027-01-01T09:04:00Z' };
const REPORTER = { login: 'example-reporter' };

const FAILED_RUN = {
  id: 41,
  name: 'Deploy',
  display_title: 'Rename the database variable',
  status: 'completed',
  conclusion: 'failure',
  head_branch: 'main',
  head_sha: '4f2a9c1',
  event: 'push',
  run_attempt: 1,
  ...TIMESTAMPS,
};
const ISSUE = {
  number: 12,
  title: 'Checkout answers 502',
  body: 'Since this morning the checkout page gives a 502.',
  state: 'open',
  user: REPORTER,
  labels: [],
  assignees: [],
  comments: 0,
  ...TIMESTAMPS,
};

const RESPONSES_BY_PATH: Readonly<Record<string, readonly [status: number, body: unknown]>> = {
  '/shop': [502, 'Bad Gateway'],
  '/user': [200, { login: 'example-owner' }],
  [`${REPOSITORY_PATH}/actions/runs`]: [200, { total_count: 1, workflow_runs: [FAILED_RUN] }],
  [`${REPOSITORY_PATH}/actions/runs/41/jobs`]: [
    200,
    {
      total_count: 1,
      jobs: [{ id: 7, name: 'release', status: 'completed', conclusion: 'failure', steps: [] }],
    },
  ],
  [`${REPOSITORY_PATH}/actions/jobs/7/logs`]: [
    200,
    'Starting the server\n##[error]DATABASE_URL is not set\n',
  ],
  [`${REPOSITORY_PATH}/issues`]: [200, [ISSUE]],
  [`${REPOSITORY_PATH}/issues/12`]: [200, ISSUE],
  [`${REPOSITORY_PATH}/issues/12/comments`]: [200, []],
};

/** Starts a loopback server that fakes a failing website and its GitHub repository for the real plugins. */
export async function startDemoServices(): Promise<{ readonly url: string; close(): void }> {
  const server = createServer((request, response) => {
    const postResponse =
      request.method === 'POST' &&
      ([201, { id: 1, html_url: 'https://example.com/shop/issues/12#1' }] as const);
    const [status, body] =
      postResponse ||
      (RESPONSES_BY_PATH[request.url?.split('?')[0] ?? ''] ?? [404, { message: 'Not Found' }]);
    if (typeof body === 'string') response.writeHead(status, { 'content-type': 'text/plain' }).end(body);
    else response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
