import { expect, test } from 'vitest';
import { startFakeGitHubAccount } from '../../fakes/github-account.ts';
import { createAccountHarness, getApprovalSummary } from '../../support/account-harness.ts';

const repository = { owner: 'acme', repo: 'site' };
const createFixture = () => createAccountHarness('github_actions', startFakeGitHubAccount());

test('a merge fails if the head commit differs from the one on the card', async () => {
  const { harness, fake } = await createFixture();
  const call = await harness.proposeCall('gh_merge_pr', { ...repository, prNumber: 7 });
  expect(getApprovalSummary(call)).toBe(
    'Merge acme/site#7 ("Fix") at commit aaaaaaa into main, by squash, as ada',
  );
  fake.pull.head.sha = 'd'.repeat(40);
  expect((await harness.approveCall(call.id)).result).toContain('new commits');
  expect(fake.created.merges).toEqual([]);
});

test('listing issues skips pages of pull requests, and retries after a rate limit', async () => {
  const { harness, fake } = await createFixture();
  for (let number = 1; number <= 43; number++)
    fake.created.issues.push({ number, labels: [], pull_request: number <= 40 ? {} : undefined });
  fake.failures.push({ status: 403, headers: { 'retry-after': '7' }, json: { message: 'Slow down' } });
  expect(await harness.callForJson('gh_list_issues', { ...repository, limit: 2 })).toMatchObject({
    items: [{ number: 41 }, { number: 42 }],
    more: expect.stringContaining('offset 2'),
  });
  expect(harness.retriedErrors).toMatchObject([{ code: 'rate-limited', retryAfterMs: 7000 }]);
});

test('a log ends at its last error', async () => {
  const { harness } = await createFixture();
  expect((await harness.callForJson('gh_run_logs', { ...repository, runId: 5 })).jobs[0].log).toBe(
    '[Lines 1 to 2 of 3]\nnpm test\n##[error]2 failed',
  );
});

test('observes review requests, and builds only while they fail', async () => {
  const { fake, observe, checkCredentials } = await createFixture();
  expect(await checkCredentials()).toContain('ada');
  expect((await observe()).map(({ text }) => text)).toEqual([
    expect.stringContaining('review is requested'),
    expect.stringContaining('CI is failing on main'),
  ]);
  fake.run.conclusion = 'success';
  expect(await observe()).toHaveLength(1);
});
