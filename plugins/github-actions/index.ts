import type { Plugin } from '../../domain/tools/plugin.ts';
import { createGitHubClient, getAuthenticatedLogin } from './client.ts';
import { issueTools } from './issues.ts';
import { observeGitHub } from './observations.ts';
import { pullRequestTools } from './pull-requests.ts';
import { releaseTools } from './releases.ts';
import { repositoryTools } from './repositories.ts';
import { runControlTools } from './run-control.ts';
import { runTools } from './runs.ts';

export const githubActionsPlugin: Plugin = {
  name: 'github_actions',
  description: 'Your GitHub account: CI runs, pull requests, issues, releases and notifications',
  hints: `github, github actions, ci, pipeline, build, failing, tests passing, workflow run, rerun, job logs,
    pull request, pr, merge, code review, branch, commit, issue, bug report, file a bug, ticket, release, tag,
    my repos, repository, notifications, search code, compilación, fusionar, incidencia, repositorio, dépôt,
    fusionner, demande de tirage, zusammenführen, fehlerbericht, compilação, mesclar, сборка, пулл-реквест,
    репозиторий, релиз, 构建, 合并, 拉取请求, 仓库, ビルド, プルリク, マージ, リリース`.split(/,\s+/),
  access: 'granted',
  enabledByDefault: false,
  settings: {
    token: { label: 'GitHub personal access token', secret: true, required: true },
    apiUrl: { label: 'GitHub API address', default: 'https://api.github.com' },
    watch: { label: 'Repositories whose builds proactive mode watches, as owner/name' },
  },
  tools: [
    ...runTools,
    ...runControlTools,
    ...pullRequestTools,
    ...issueTools,
    ...releaseTools,
    ...repositoryTools,
  ],
  checkCredentials: async (context) =>
    `Signed in to GitHub as ${await getAuthenticatedLogin(await createGitHubClient(context))}.`,
  observe: observeGitHub,
};
