import type { RestEndpointMethodTypes } from '@octokit/rest';
import { z } from 'zod';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import { pageRangeFields, UNLIMITED_RANGE } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import {
  createGitHubClient,
  createVerifiedGitHubClient,
  type GitHubClient,
  getAuthenticatedLogin,
  numberField,
  paginateGitHub,
  type RepoRef,
  repoFields,
} from './client.ts';
import { appendMarker, findByMarker, stripMarkerAndTruncate } from './idempotency-marker.ts';
import { stateField } from './issues.ts';

type PullEndpoints = RestEndpointMethodTypes['pulls'];
type PullRequest =
  PullEndpoints['list']['response']['data'][number] | PullEndpoints['get']['response']['data'];

const MERGE_METHODS = ['merge', 'squash', 'rebase'] as const;

function summarizePullRequest(pull: PullRequest): object {
  return {
    number: pull.number,
    title: pull.title,
    state: pull.merged_at ? 'merged' : pull.state,
    draft: pull.draft,
    author: pull.user?.login,
    head: pull.head.ref,
    base: pull.base.ref,
    updatedAt: pull.updated_at,
    url: pull.html_url,
  };
}

function formatPullRequestCreated({ number, html_url }: PullRequest): string {
  return `Opened pull request #${number}: ${html_url}`;
}

async function listCheckResults(
  github: GitHubClient,
  { owner, repo }: RepoRef,
  ref: string,
): Promise<object | string> {
  try {
    const { items } = await paginateGitHub(
      UNLIMITED_RANGE,
      (page) => github.checks.listForRef({ owner, repo, ref, ...page }),
      (data) => data.check_runs,
    );
    return items.map((check) => `${check.name}: ${check.conclusion ?? check.status}`);
  } catch (error) {
    if (toConductorError(error).code !== 'denied') throw error;
    return 'The token may not read checks. Try gh_workflow_runs.';
  }
}

async function getDefaultMergeMethod(
  github: GitHubClient,
  { owner, repo }: RepoRef,
): Promise<(typeof MERGE_METHODS)[number]> {
  const { data } = await github.repos.get({ owner, repo });
  const allowed = {
    merge: data.allow_merge_commit,
    squash: data.allow_squash_merge,
    rebase: data.allow_rebase_merge,
  };
  return MERGE_METHODS.find((method) => allowed[method]) ?? 'merge';
}

const listPullRequestsTool = defineTool({
  name: 'gh_list_prs',
  description: 'List the pull requests of a repository.',
  input: z.object({ ...repoFields, state: stateField, ...pageRangeFields }),
  effect: 'read',
  outside: true,
  async run({ owner, repo, state, ...range }, context) {
    const github = await createGitHubClient(context);
    return paginateGitHub(
      range,
      (page) => github.pulls.list({ owner, repo, state, ...page }),
      (pulls) => pulls.map(summarizePullRequest),
    );
  },
});

const getPullRequestTool = defineTool({
  name: 'gh_get_pr',
  description: 'Read a pull request with its checks, reviews and changed files.',
  input: z.object({ ...repoFields, number: numberField, ...pageRangeFields }),
  effect: 'read',
  outside: true,
  async run({ owner, repo, number, ...range }, context) {
    const github = await createGitHubClient(context);
    const ref = { owner, repo, pull_number: number };
    const { data } = await github.pulls.get(ref);
    const [checks, reviews, files] = await Promise.all([
      listCheckResults(github, ref, data.head.sha),
      paginateGitHub(
        UNLIMITED_RANGE,
        (page) => github.pulls.listReviews({ ...ref, ...page }),
        (pageReviews) =>
          pageReviews.map(({ user, state, body }) => ({
            author: user?.login,
            state,
            body: stripMarkerAndTruncate(body, 500),
          })),
      ),
      paginateGitHub(
        range,
        (page) => github.pulls.listFiles({ ...ref, ...page }),
        (pageFiles) => pageFiles.map((file) => `${file.filename} +${file.additions} -${file.deletions}`),
      ),
    ]);
    const body = stripMarkerAndTruncate(data.body, 10_000);
    return {
      ...summarizePullRequest(data),
      body,
      mergeState: data.mergeable_state,
      checks,
      reviews: reviews.items,
      files,
    };
  },
});

const createPullRequestTool = defineTool({
  name: 'gh_create_pr',
  description: 'Open a pull request from head. base is the default branch unless given.',
  input: z.object({
    ...repoFields,
    title: z.string().min(1),
    body: z.string().optional(),
    head: z.string().min(1),
    base: z.string().min(1).optional(),
    draft: z.boolean().optional(),
  }),
  effect: 'reach',
  async prepare(input, context) {
    const github = await createGitHubClient(context);
    const base =
      input.base ?? (await github.repos.get({ owner: input.owner, repo: input.repo })).data.default_branch;
    return { ...input, base, account: await getAuthenticatedLogin(github) };
  },
  describe: ({ title, head, base, owner, repo, account }) =>
    `Open the pull request "${title}" from ${head} into ${base} in ${owner}/${repo} as ${account}`,
  async run({ account, ...pull }, context) {
    const github = await createVerifiedGitHubClient(account, context);
    return formatPullRequestCreated(
      (await github.pulls.create({ ...pull, body: appendMarker(pull.body, context) })).data,
    );
  },
  async findExistingResult({ owner, repo, base }, context) {
    const github = await createGitHubClient(context);
    const match = findByMarker(
      (await github.pulls.list({ owner, repo, base, state: 'all', per_page: 100 })).data,
      context,
    );
    return match && formatPullRequestCreated(match);
  },
});

const mergePullRequestTool = defineTool({
  name: 'gh_merge_pr',
  description: 'Merge a pull request at its present commit.',
  input: z.object({
    ...repoFields,
    prNumber: numberField,
    method: z.enum(MERGE_METHODS).optional(),
    commitTitle: z.string().optional(),
  }),
  effect: 'deploy',
  repeatable: true,
  async prepare(input, context) {
    const github = await createGitHubClient(context);
    const { data } = await github.pulls.get({
      owner: input.owner,
      repo: input.repo,
      pull_number: input.prNumber,
    });
    if (data.state !== 'open' || data.draft) {
      const state = data.state === 'open' ? 'a draft' : data.merged ? 'already merged' : 'closed';
      throw new ConductorError('invalid', `Pull request #${input.prNumber} is ${state}.`);
    }
    const method = input.method ?? (await getDefaultMergeMethod(github, input));
    return {
      ...input,
      method,
      title: data.title,
      sha: data.head.sha,
      base: data.base.ref,
      account: await getAuthenticatedLogin(github),
    };
  },
  describe: ({ owner, repo, prNumber, title, sha, base, method, account }) =>
    `Merge ${owner}/${repo}#${prNumber} ("${title}") at commit ${sha.slice(0, 7)} into ${base}, by ${method}, as ${account}`,
  async run({ owner, repo, prNumber, method, commitTitle, sha, base, account }, context) {
    const github = await createVerifiedGitHubClient(account, context);
    const ref = { owner, repo, pull_number: prNumber };
    const { data: pull } = await github.pulls.get(ref);
    if (pull.head.sha !== sha || pull.base.ref !== base) {
      throw new ConductorError(
        'invalid',
        `#${prNumber} has new commits or a new base since this was proposed, so nothing was sent.`,
        {
          hint: 'Review it, and ask again.',
        },
      );
    }
    // GitHub verifies `sha` again, which prevents a race between the read and the merge.
    const commit = pull.merged
      ? pull.merge_commit_sha
      : (await github.pulls.merge({ ...ref, sha, merge_method: method, commit_title: commitTitle })).data.sha;
    return `#${prNumber} is merged as commit ${commit}.`;
  },
});

export const pullRequestTools: readonly Tool[] = [
  listPullRequestsTool,
  getPullRequestTool,
  createPullRequestTool,
  mergePullRequestTool,
];
