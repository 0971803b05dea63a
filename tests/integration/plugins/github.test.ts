import { expect, test } from 'vitest';
import { startFakePublicGitHub } from '../../fakes/github-public.ts';
import { closeAfterTest } from '../../support/test-server.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

async function createFixture(requestLimit?: number) {
  const service = await closeAfterTest(startFakePublicGitHub(requestLimit));
  return { service, harness: await createToolHarness({ env: service.env }) };
}

test('users and repositories are found by name, handle or URL', async () => {
  const { harness } = await createFixture();
  const user = await harness.callForJson('github_user', { username: '@octocat' });
  expect(user).toMatchObject({ name: 'The Octocat', followers: 20 });
  expect(Object.keys(user)).not.toContain('bio');
  for (const repo of ['hello', 'octocat/hello', 'https://github.com/octocat/hello.git']) {
    expect(await harness.callForJson('github_repo', { owner: 'octocat', repo })).toMatchObject({
      stargazers_count: 80,
      license: 'MIT License',
      open_issues_and_pull_requests: 3,
    });
  }
  expect(await harness.callForJson('github_repos', { username: 'octocat' })).toMatchObject([
    { full_name: 'octocat/hello' },
  ]);
});

test('stars and trends use the search API, and trends are labelled as an approximation', async () => {
  const { harness, service } = await createFixture();
  await harness.callForText('github_repos', { username: 'octocat', sort: 'stars' });
  expect((await harness.callForJson('github_trending', { query: 'llm', language: 'C++' })).note).toContain(
    'approximation',
  );
  expect(service.requests.map(({ query }) => query)).toMatchObject([
    { q: 'user:octocat', sort: 'stars' },
    { q: expect.stringMatching(/^llm language:"C\+\+" created:>\d{4}-\d\d-\d\d$/), sort: 'stars' },
  ]);
});

test('an invalid name, a missing repository and an exhausted quota each have their own error', async () => {
  const { harness } = await createFixture(1);
  expect((await harness.callTool('github_repo', { owner: '..', repo: 'user' })).result).toContain(
    'not a valid name',
  );
  expect((await harness.callTool('github_repo', { owner: 'octocat', repo: 'secret' })).result).toContain(
    'nothing public',
  );
  expect((await harness.callTool('github_user', { username: 'octocat' })).result).toContain('60 an hour');
  expect(harness.retriedErrors).toEqual([]);
});
