import { z } from 'zod';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import { UNLIMITED_RANGE } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool, type ToolContext } from '../../domain/tools/tool.ts';
import { runPreWriteStep } from '../shared/run-pre-write-step.ts';
import { createGitHubClient, type GitHubClient, paginateGitHub, type RepoRef, repoFields } from './client.ts';
import { getRun, type RunRef, runFields } from './runs.ts';

interface ResolvedRun {
  readonly workflow: string;
  readonly branch: string | null;
  readonly attempt: number;
}

const dispatchResponseSchema = z.object({ workflow_run_id: z.number(), html_url: z.string() });

async function findWorkflow(
  github: GitHubClient,
  { owner, repo }: RepoRef,
  identifier: string,
): Promise<{ id: number; path: string }> {
  const { items } = await paginateGitHub(
    UNLIMITED_RANGE,
    (page) => github.actions.listRepoWorkflows({ owner, repo, ...page }),
    ({ workflows }) => workflows,
  );
  const [match, secondMatch] = items.filter(({ id, name, path }) =>
    [String(id), name, path, path.split('/').at(-1)].some(
      (key) => key?.toLowerCase() === identifier.toLowerCase(),
    ),
  );
  if (match && !secondMatch) return match;
  throw new ConductorError(
    'not-found',
    `${owner}/${repo} has ${match ? 'more than one' : 'no'} workflow "${identifier}".`,
    {
      hint: `Its workflows: ${items.map(({ path }) => path).join(', ') || 'none'}.`,
    },
  );
}

async function resolveRun<Input extends RunRef>(
  input: Input,
  context: ToolContext,
): Promise<Input & ResolvedRun> {
  const run = await getRun(await createGitHubClient(context), input);
  return { ...input, workflow: run.name ?? run.path, branch: run.head_branch, attempt: run.run_attempt ?? 1 };
}

function formatRunLabel(run: RunRef & ResolvedRun): string {
  return `run ${run.runId} (${run.workflow} on ${run.branch}) in ${run.owner}/${run.repo}`;
}

async function describeNewerAttempt(
  github: GitHubClient,
  resolvedRun: RunRef & ResolvedRun,
): Promise<string | undefined> {
  const { run_attempt = 1, html_url } = await getRun(github, resolvedRun);
  return run_attempt > resolvedRun.attempt ? `Attempt ${run_attempt} has started: ${html_url}` : undefined;
}

/** Only the dispatch response identifies the new run, so an interrupted call cannot be recovered. */
const triggerWorkflowTool = defineTool({
  name: 'gh_trigger_workflow',
  description: 'Start an Actions workflow, by file, name or id. ref is the default branch unless given.',
  input: z.object({
    ...repoFields,
    workflow: z.string().min(1),
    ref: z.string().min(1).optional(),
    inputs: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String)).optional(),
  }),
  effect: 'deploy',
  async prepare(input, context) {
    const github = await createGitHubClient(context);
    const { owner, repo } = input;
    const { id, path } = await findWorkflow(github, input, input.workflow);
    const ref = input.ref ?? (await github.repos.get({ owner, repo })).data.default_branch;
    return { ...input, workflow: path, workflowId: id, ref };
  },
  describe: ({ workflow, ref, owner, repo }) => `Run ${workflow} on ${ref} in ${owner}/${repo}`,
  async run({ owner, repo, workflowId, ref, inputs }, context) {
    const github = await createGitHubClient(context);
    const request = { owner, repo, workflow_id: workflowId, ref, inputs, return_run_details: true };
    const run = dispatchResponseSchema.safeParse(
      (await github.actions.createWorkflowDispatch(request)).data,
    ).data;
    return run
      ? `Started run ${run.workflow_run_id}: ${run.html_url}`
      : 'Started. gh_workflow_runs will list it.';
  },
});

const cancelRunTool = defineTool({
  name: 'gh_cancel_run',
  description: 'Cancel an Actions run.',
  input: z.object(runFields),
  effect: 'deploy',
  repeatable: true,
  prepare: (input, context) => resolveRun(input, context),
  describe: (run) => `Cancel ${formatRunLabel(run)}`,
  async run(resolvedRun, context) {
    const github = await createGitHubClient(context);
    const { owner, repo, runId } = resolvedRun;
    if (await describeNewerAttempt(github, resolvedRun)) {
      throw new ConductorError(
        'invalid',
        `Run ${runId} was started again after this was proposed, and was left running.`,
      );
    }
    try {
      await github.actions.cancelWorkflowRun({ owner, repo, run_id: runId });
      return `Run ${runId} is being cancelled.`;
    } catch (error) {
      if (toConductorError(error).code !== 'invalid') throw error;
      const { conclusion } = await getRun(github, resolvedRun);
      if (!conclusion) throw error;
      return `Run ${runId} has ended: ${conclusion}.`;
    }
  },
});

const rerunTool = defineTool({
  name: 'gh_rerun',
  description: 'Run a finished Actions run again, whole or only its failed jobs.',
  input: z.object({ ...runFields, failedOnly: z.boolean().optional() }),
  effect: 'deploy',
  prepare: (input, context) => resolveRun(input, context),
  describe: (run) => `Re-run ${run.failedOnly ? 'the failed jobs of ' : ''}${formatRunLabel(run)}`,
  async run(resolvedRun, context) {
    const github = await createGitHubClient(context);
    const newerAttempt = await runPreWriteStep(describeNewerAttempt(github, resolvedRun));
    if (newerAttempt) return `Not re-run, as somebody already has. ${newerAttempt}`;
    const requestRerun = resolvedRun.failedOnly
      ? github.actions.reRunWorkflowFailedJobs
      : github.actions.reRunWorkflow;
    await requestRerun({ owner: resolvedRun.owner, repo: resolvedRun.repo, run_id: resolvedRun.runId });
    return `Attempt ${resolvedRun.attempt + 1} of run ${resolvedRun.runId} has started.`;
  },
  findExistingResult: async (resolvedRun, context) =>
    describeNewerAttempt(await createGitHubClient(context), resolvedRun),
});

export const runControlTools: readonly Tool[] = [triggerWorkflowTool, cancelRunTool, rerunTool];
