import type { RestEndpointMethodTypes } from '@octokit/rest';
import { z } from 'zod';
import { pageRangeFields, UNLIMITED_RANGE } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import {
  createGitHubClient,
  createVerifiedGitHubClient,
  getAuthenticatedLogin,
  numberField,
  paginateGitHub,
  repoFields,
} from './client.ts';
import {
  appendMarker,
  findByMarker,
  getEarliestWriteTime,
  stripMarkerAndTruncate,
} from './idempotency-marker.ts';

type Issue = RestEndpointMethodTypes['issues']['get']['response']['data'];

export const stateField = z.enum(['open', 'closed', 'all']).default('open');

/** Accepts an array or a comma-separated string, since models send both. */
const nameListField = z
  .preprocess(
    (value) => (typeof value === 'string' ? value.split(',').filter((name) => name.trim()) : value),
    z.array(z.string().trim()),
  )
  .optional();

function summarizeIssue(issue: Issue): object {
  return {
    number: issue.number,
    title: issue.title,
    state: issue.state,
    author: issue.user?.login,
    labels: issue.labels.map((label) => (typeof label === 'string' ? label : label.name)),
    assignees: issue.assignees?.map(({ login }) => login),
    updatedAt: issue.updated_at,
    url: issue.html_url,
  };
}

function formatIssueCreated({ number, html_url }: Issue): string {
  return `Opened issue #${number}: ${html_url}`;
}

const listIssuesTool = defineTool({
  name: 'gh_list_issues',
  description: 'List the issues of a repository, without pull requests.',
  input: z.object({
    ...repoFields,
    state: stateField,
    labels: nameListField,
    assignee: z.string().optional(),
    ...pageRangeFields,
  }),
  effect: 'read',
  outside: true,
  async run({ limit, offset, labels, ...filter }, context) {
    const github = await createGitHubClient(context);
    return paginateGitHub(
      { limit, offset },
      (page) => github.issues.listForRepo({ ...filter, labels: labels?.join(',') || undefined, ...page }),
      (issues) => issues.filter((issue) => !issue.pull_request).map(summarizeIssue),
    );
  },
});

const getIssueTool = defineTool({
  name: 'gh_get_issue',
  description: 'Read an issue or pull request with its comments, oldest first.',
  input: z.object({ ...repoFields, number: numberField, ...pageRangeFields }),
  effect: 'read',
  outside: true,
  async run({ owner, repo, number, ...range }, context) {
    const github = await createGitHubClient(context);
    const ref = { owner, repo, issue_number: number };
    const [{ data }, comments] = await Promise.all([
      github.issues.get(ref),
      paginateGitHub(
        range,
        (page) => github.issues.listComments({ ...ref, ...page }),
        (pageComments) =>
          pageComments.map(({ user, created_at, body }) => ({
            author: user?.login,
            at: created_at,
            body: stripMarkerAndTruncate(body, 2000),
          })),
      ),
    ]);
    return { ...summarizeIssue(data), body: stripMarkerAndTruncate(data.body, 10_000), comments };
  },
});

const createIssueTool = defineTool({
  name: 'gh_create_issue',
  description: 'Open a GitHub issue.',
  input: z.object({
    ...repoFields,
    title: z.string().min(1),
    body: z.string().optional(),
    labels: nameListField,
    assignees: nameListField,
  }),
  effect: 'reach',
  prepare: async (input, context) => ({
    ...input,
    account: await getAuthenticatedLogin(await createGitHubClient(context)),
  }),
  describe: ({ title, owner, repo, account }) =>
    `Open the issue "${title}" in ${owner}/${repo} as ${account}`,
  async run({ account, ...issue }, context) {
    const github = await createVerifiedGitHubClient(account, context);
    return formatIssueCreated(
      (await github.issues.create({ ...issue, body: appendMarker(issue.body, context) })).data,
    );
  },
  async findExistingResult({ owner, repo, account }, context) {
    const github = await createGitHubClient(context);
    const since = getEarliestWriteTime(context);
    const { data } = await github.issues.listForRepo({
      owner,
      repo,
      creator: account,
      state: 'all',
      since,
      per_page: 100,
    });
    const match = findByMarker(data, context);
    return match && formatIssueCreated(match);
  },
});

const commentTool = defineTool({
  name: 'gh_comment',
  description: 'Comment on an issue or pull request.',
  input: z.object({ ...repoFields, number: numberField, body: z.string().min(1) }),
  effect: 'reach',
  async prepare(input, context) {
    const github = await createGitHubClient(context);
    const { data } = await github.issues.get({
      owner: input.owner,
      repo: input.repo,
      issue_number: input.number,
    });
    return { ...input, title: data.title, account: await getAuthenticatedLogin(github) };
  },
  describe: ({ owner, repo, number, title, account }) =>
    `Comment on ${owner}/${repo}#${number} ("${title}") as ${account}`,
  async run({ owner, repo, number, body, account }, context) {
    const github = await createVerifiedGitHubClient(account, context);
    const { data } = await github.issues.createComment({
      owner,
      repo,
      issue_number: number,
      body: appendMarker(body, context),
    });
    return `Commented: ${data.html_url}`;
  },
  async findExistingResult({ owner, repo, number }, context) {
    const github = await createGitHubClient(context);
    const since = getEarliestWriteTime(context);
    const { items } = await paginateGitHub(
      UNLIMITED_RANGE,
      (page) => github.issues.listComments({ owner, repo, issue_number: number, since, ...page }),
      (comments) => comments,
    );
    const match = findByMarker(items, context);
    return match && `Commented: ${match.html_url}`;
  },
});

export const issueTools: readonly Tool[] = [listIssuesTool, getIssueTool, createIssueTool, commentTool];
