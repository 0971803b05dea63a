import { toConductorError } from '../../domain/errors.ts';
import type { Observation } from '../../domain/tools/plugin.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';
import { createGitHubClient, type GitHubClient } from './client.ts';
import { hasFailed } from './runs.ts';

const RECENT_REPO_COUNT = 5;

interface WatchedRepo {
  readonly full_name: string;
  readonly default_branch: string;
}

function parseFullName(fullName: string): { owner: string; repo: string } {
  const [owner = '', repo = ''] = fullName.split('/');
  return { owner, repo };
}

async function listWatchedRepos(
  github: GitHubClient,
  context: PluginContext,
): Promise<readonly WatchedRepo[]> {
  const configuredNames = (await context.getOptionalSetting('watch'))?.match(/[\w.-]+\/[\w.-]+/g);
  if (configuredNames)
    return Promise.all(
      configuredNames.map(async (name) => (await github.repos.get(parseFullName(name))).data),
    );
  return (await github.repos.listForAuthenticatedUser({ sort: 'pushed', per_page: RECENT_REPO_COUNT })).data;
}

/** Lists the workflows whose latest conclusive run on the default branch failed. */
async function listFailingBuilds(
  github: GitHubClient,
  { full_name, default_branch: branch }: WatchedRepo,
): Promise<Observation[]> {
  const runs = await github.actions
    .listWorkflowRunsForRepo({ ...parseFullName(full_name), branch, status: 'completed', per_page: 30 })
    .then(
      ({ data }) => data.workflow_runs,
      (error: unknown) => {
        // A token may have permission to list a repository but not to read its runs.
        if (['denied', 'not-found'].includes(toConductorError(error).code)) return [];
        throw error;
      },
    );
  // Excludes pull request runs: a fork's branch can have the same name as the default branch.
  const conclusiveRuns = runs.filter(
    (run) => !run.event.startsWith('pull_request') && (hasFailed(run) || run.conclusion === 'success'),
  );
  return conclusiveRuns
    .filter(
      (run) =>
        hasFailed(run) && run === conclusiveRuns.find((other) => other.workflow_id === run.workflow_id),
    )
    .map((run) => ({
      key: `build ${full_name} ${run.workflow_id} ${run.head_sha}`,
      text: `${run.name} is failing on ${branch} of ${full_name} (run ${run.id}): ${run.html_url}`,
      untrusted: true,
    }));
}

async function listReviewRequests(github: GitHubClient): Promise<Observation[]> {
  const q = 'is:pr is:open review-requested:@me archived:false';
  const { data } = await github.search.issuesAndPullRequests({ q, sort: 'updated', per_page: 20 });
  return data.items.map((pull) => ({
    key: `review ${pull.html_url}`,
    text: `Your review is requested on "${pull.title}" by ${pull.user?.login}: ${pull.html_url}`,
    untrusted: true,
  }));
}

export async function observeGitHub(context: PluginContext): Promise<readonly Observation[]> {
  const github = await createGitHubClient(context);
  const repos = await listWatchedRepos(github, context);
  return (
    await Promise.all([listReviewRequests(github), ...repos.map((repo) => listFailingBuilds(github, repo))])
  ).flat();
}
