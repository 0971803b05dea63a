import { stripVTControlCharacters } from 'node:util';
import type { RestEndpointMethodTypes } from '@octokit/rest';
import { z } from 'zod';
import { toConductorError } from '../../domain/errors.ts';
import { type PaginatedResult, pageRangeFields, UNLIMITED_RANGE } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import {
  createGitHubClient,
  type GitHubClient,
  numberField,
  paginateGitHub,
  type RepoRef,
  repoFields,
} from './client.ts';

type ActionsEndpoints = RestEndpointMethodTypes['actions'];
type WorkflowRun = ActionsEndpoints['getWorkflowRun']['response']['data'];
type WorkflowJob = ActionsEndpoints['getJobForWorkflowRun']['response']['data'];

export interface RunRef extends RepoRef {
  readonly runId: number;
}

const MAX_LOG_COUNT = 3;
const MAX_LINE_LENGTH = 500;

export const runFields = { ...repoFields, runId: numberField };

export function hasFailed({ conclusion }: { conclusion: string | null }): boolean {
  return conclusion === 'failure' || conclusion === 'timed_out' || conclusion === 'startup_failure';
}

export async function getRun(github: GitHubClient, { owner, repo, runId }: RunRef): Promise<WorkflowRun> {
  return (await github.actions.getWorkflowRun({ owner, repo, run_id: runId })).data;
}

function listJobs(
  github: GitHubClient,
  { owner, repo, runId }: RunRef,
): Promise<PaginatedResult<WorkflowJob>> {
  return paginateGitHub(
    UNLIMITED_RANGE,
    (page) => github.actions.listJobsForWorkflowRun({ owner, repo, run_id: runId, ...page }),
    ({ jobs }) => jobs,
  );
}

function summarizeRun(run: WorkflowRun): object {
  return {
    runId: run.id,
    workflow: run.name,
    title: run.display_title,
    status: run.conclusion ?? run.status,
    branch: run.head_branch,
    commit: run.head_sha.slice(0, 7),
    event: run.event,
    createdAt: run.created_at,
    url: run.html_url,
  };
}

function summarizeJob(job: WorkflowJob): object {
  const failedStep = job.steps?.find(hasFailed)?.name;
  return { jobId: job.id, name: job.name, status: job.conclusion ?? job.status, failedStep };
}

/** Returns up to `lineCount` lines ending at the last error, since cleanup steps log after a failure. */
function extractLogExcerpt(log: string, lineCount: number): string {
  const lines = log.trimEnd().split(/\r?\n/);
  const end = lines.findLastIndex((line) => line.includes('##[error]')) + 1 || lines.length;
  const start = Math.max(0, end - lineCount);
  const excerptLines = lines
    .slice(start, end)
    .map((line) => stripVTControlCharacters(line.slice(0, MAX_LINE_LENGTH)).replace(/^\d{4}-\S+Z /, ''));
  return [`[Lines ${start + 1} to ${end} of ${lines.length}]`, ...excerptLines].join('\n');
}

async function getJobLog(
  github: GitHubClient,
  { owner, repo }: RepoRef,
  job: WorkflowJob,
  lineCount: number,
): Promise<string> {
  try {
    const { data } = await github.actions.downloadJobLogsForWorkflowRun({ owner, repo, job_id: job.id });
    return extractLogExcerpt(
      data instanceof ArrayBuffer ? new TextDecoder().decode(data) : String(data),
      lineCount,
    );
  } catch (error) {
    if (toConductorError(error).code !== 'not-found') throw error;
    return 'No log: the job has not finished, or its log has expired.';
  }
}

const listRunsTool = defineTool({
  name: 'gh_workflow_runs',
  description: 'List the GitHub Actions runs of a repository, newest first.',
  input: z.object({
    ...repoFields,
    status: z
      .enum(['queued', 'in_progress', 'waiting', 'completed', 'success', 'failure', 'cancelled'])
      .optional(),
    branch: z.string().optional(),
    ...pageRangeFields,
  }),
  effect: 'read',
  outside: true,
  async run({ limit, offset, ...filter }, context) {
    const github = await createGitHubClient(context);
    return paginateGitHub(
      { limit, offset },
      (page) => github.actions.listWorkflowRunsForRepo({ ...filter, ...page }),
      (data) => data.workflow_runs.map(summarizeRun),
    );
  },
});

const getRunStatusTool = defineTool({
  name: 'gh_run_status',
  description: 'Show an Actions run with its jobs and failed steps.',
  input: z.object(runFields),
  effect: 'read',
  outside: true,
  async run(ref, context) {
    const github = await createGitHubClient(context);
    const [run, jobs] = await Promise.all([getRun(github, ref), listJobs(github, ref)]);
    return { ...summarizeRun(run), attempt: run.run_attempt, jobs: jobs.items.map(summarizeJob) };
  },
});

const getRunLogsTool = defineTool({
  name: 'gh_run_logs',
  description: "Read the logs of a run's failed jobs, or of one job, up to the last error.",
  input: z.object({
    ...runFields,
    jobId: numberField.optional(),
    lines: z.int().min(1).max(500).default(60),
  }),
  effect: 'read',
  outside: true,
  async run({ jobId, lines, ...ref }, context) {
    const github = await createGitHubClient(context);
    const { items } = await listJobs(github, ref);
    const defaultJobs = items.some(hasFailed) ? items.filter(hasFailed) : items;
    const selectedJobs = jobId ? items.filter((job) => job.id === jobId) : defaultJobs;
    if (selectedJobs.length === 0) return 'The run has no such job. gh_run_status lists its jobs.';
    const jobs = await Promise.all(
      selectedJobs
        .slice(0, MAX_LOG_COUNT)
        .map(async (job) => ({ ...summarizeJob(job), log: await getJobLog(github, ref, job, lines) })),
    );
    const omittedJobIds = selectedJobs.slice(MAX_LOG_COUNT).map((job) => job.id);
    return {
      jobs,
      more: omittedJobIds.length > 0 ? `Ask by jobId for: ${omittedJobIds.join(', ')}.` : undefined,
    };
  },
});

export const runTools: readonly Tool[] = [listRunsTool, getRunStatusTool, getRunLogsTool];
