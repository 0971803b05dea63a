import { z } from 'zod';
import { truncateText } from '../../domain/text/format.ts';
import { pageRangeFields } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import { createGitHubClient, paginateGitHub } from './client.ts';

const MAX_NOTIFICATIONS_PER_PAGE = 50;

const listReposTool = defineTool({
  name: 'gh_my_repos',
  description: 'List your GitHub repositories, private ones included.',
  input: z.object({
    sort: z.enum(['pushed', 'updated', 'created', 'full_name']).default('pushed'),
    visibility: z.enum(['all', 'public', 'private']).optional(),
    ...pageRangeFields,
  }),
  effect: 'read',
  outside: true,
  async run({ sort, visibility, ...range }, context) {
    const github = await createGitHubClient(context);
    return paginateGitHub(
      range,
      (page) => github.repos.listForAuthenticatedUser({ sort, visibility, ...page }),
      (repos) =>
        repos.map((repo) => ({
          name: repo.full_name,
          description: repo.description,
          private: repo.private,
          defaultBranch: repo.default_branch,
          pushedAt: repo.pushed_at,
        })),
    );
  },
});

const listNotificationsTool = defineTool({
  name: 'gh_notifications',
  description: 'List your unread GitHub notifications, or all of them.',
  input: z.object({ all: z.boolean().optional(), ...pageRangeFields }),
  effect: 'read',
  outside: true,
  async run({ all, ...range }, context) {
    const { activity } = await createGitHubClient(context);
    return paginateGitHub(
      range,
      ({ page }) =>
        activity.listNotificationsForAuthenticatedUser({ all, page, per_page: MAX_NOTIFICATIONS_PER_PAGE }),
      (threads) =>
        threads.map(({ repository, subject, reason, unread, updated_at }) => ({
          repo: repository.full_name,
          type: subject.type,
          number: Number(/\/(?:issues|pulls)\/(\d+)$/.exec(subject.url)?.[1]) || undefined,
          title: subject.title,
          reason,
          unread,
          updatedAt: updated_at,
        })),
    );
  },
});

const searchCodeTool = defineTool({
  name: 'gh_code_search',
  description: 'Search code on GitHub. Takes qualifiers such as repo:owner/name and language:go.',
  input: z.object({ query: z.string().min(1), ...pageRangeFields }),
  effect: 'read',
  outside: true,
  async run({ query, ...range }, context) {
    const github = await createGitHubClient(context);
    return paginateGitHub(
      range,
      (page) => github.search.code({ q: query, mediaType: { format: 'text-match' }, ...page }),
      ({ items }) =>
        items.map((file) => ({
          repo: file.repository.full_name,
          path: file.path,
          match: truncateText(file.text_matches?.[0]?.fragment ?? '', 300),
          url: file.html_url,
        })),
    );
  },
});

export const repositoryTools: readonly Tool[] = [listReposTool, listNotificationsTool, searchCodeTool];
