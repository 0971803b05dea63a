import { startFakeGitHubAccount } from '../../../fakes/github-account.ts';
import { createAccountHarness } from '../../../support/account-harness.ts';
import { defineWriteCases } from './write-cases.ts';

const repository = { owner: 'acme', repo: 'site' };

export default defineWriteCases({
  plugin: 'github_actions',
  start: () => createAccountHarness('github_actions', startFakeGitHubAccount()),
  cases: [
    {
      tool: 'gh_create_issue',
      input: { ...repository, title: 'Bug' },
      countWrites: ({ fake }) => fake.created.issues.length,
      expectedStatus: 'done',
    },
    {
      tool: 'gh_comment',
      input: { ...repository, number: 7, body: 'Thanks' },
      countWrites: ({ fake }) => fake.created.comments.length,
      expectedStatus: 'done',
    },
    {
      tool: 'gh_create_pr',
      input: { ...repository, title: 'Fix', head: 'fix' },
      countWrites: ({ fake }) => fake.created.pulls.length,
      expectedStatus: 'done',
    },
    {
      tool: 'gh_create_release',
      input: { ...repository, tag: 'v1', draft: true },
      countWrites: ({ fake }) => fake.created.releases.length,
      expectedStatus: 'done',
    },
    {
      tool: 'gh_merge_pr',
      input: { ...repository, prNumber: 7 },
      countWrites: ({ fake }) => fake.created.merges.length,
      expectedStatus: 'done',
    },
    {
      tool: 'gh_trigger_workflow',
      input: { ...repository, workflow: 'ci.yml' },
      countWrites: ({ fake }) => fake.created.dispatches.length,
      expectedStatus: 'unknown',
    },
    {
      tool: 'gh_rerun',
      input: { ...repository, runId: 5 },
      countWrites: ({ fake }) => fake.run.run_attempt - 1,
      expectedStatus: 'done',
    },
    {
      tool: 'gh_cancel_run',
      input: ({ fake }) => {
        fake.run.conclusion = null;
        return { ...repository, runId: 5 };
      },
      countWrites: ({ fake }) => Number(fake.run.conclusion === 'cancelled'),
      expectedStatus: 'done',
    },
  ],
});
