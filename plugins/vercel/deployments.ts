import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { truncateText } from '../../domain/text/format.ts';
import { collectPages, pageRangeFields } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import {
  createVercelClient,
  formatTeamScope,
  idField,
  paginationSchema,
  timestampSchema,
  type VercelClient,
} from './client.ts';
import { getProject } from './projects.ts';

const IDEMPOTENCY_META_KEY = 'conductorCall';
const IN_PROGRESS_STATES = ['QUEUED', 'INITIALIZING', 'BUILDING'];

/** Accepts a deployment id or URL. */
const deploymentField = idField.transform((text) => text.replace(/^https?:\/\/|\/$/g, ''));
const targetField = z.enum(['production', 'preview']).optional();

const baseDeploymentSchema = z.object({
  name: z.string(),
  projectId: z.string().optional(),
  url: z.string().nullish(),
  readyState: z.string(),
  target: z.string().nullish(),
  errorMessage: z.string().nullish(),
  inspectorUrl: z.string().nullish(),
  meta: z.record(z.string(), z.unknown()).default({}),
});
const deploymentSchema = baseDeploymentSchema.extend({ id: z.string(), createdAt: timestampSchema });
const deploymentPageSchema = z.object({
  deployments: z.array(
    baseDeploymentSchema
      .extend({ uid: z.string(), created: timestampSchema })
      .transform((entry) => ({ ...entry, id: entry.uid, createdAt: entry.created })),
  ),
  pagination: paginationSchema,
});
type Deployment = z.infer<typeof deploymentSchema>;

const optionalString = z.string().optional();
const buildEventsSchema = z
  .array(
    z.object({ text: optionalString, payload: z.object({ text: optionalString }).optional() }).nullable(),
  )
  .nullable();

/** The `meta` keys are prefixed with the Git provider, such as `githubCommitRef` or `gitlabCommitRef`. */
function getCommitField({ meta }: Deployment, field: 'Ref' | 'Sha' | 'Message'): string | undefined {
  const value = Object.entries(meta).find(([key]) => key.endsWith(`Commit${field}`))?.[1];
  return typeof value === 'string' ? value.split('\n')[0] : undefined;
}

function summarizeDeployment(deployment: Deployment): object {
  return {
    id: deployment.id,
    project: deployment.name,
    state: deployment.readyState,
    target: deployment.target ?? 'preview',
    url: deployment.url && `https://${deployment.url}`,
    branch: getCommitField(deployment, 'Ref'),
    commit: getCommitField(deployment, 'Message'),
    createdAt: deployment.createdAt,
    error: deployment.errorMessage ?? undefined,
  };
}

function formatDeploymentStatus({ id, readyState, url }: Deployment): string {
  return `Deployment ${id} is ${readyState}: https://${url}`;
}

function getDeployment(vercel: VercelClient, id: string): Promise<Deployment> {
  return vercel.send(['/v13/deployments', id], deploymentSchema);
}

const listDeploymentsTool = defineTool({
  name: 'vercel_deployments',
  description: 'List Vercel deployments, newest first. projectId may be a name.',
  input: z.object({
    projectId: idField.optional(),
    state: z.enum(['QUEUED', 'INITIALIZING', 'BUILDING', 'READY', 'ERROR', 'CANCELED']).optional(),
    target: targetField,
    ...pageRangeFields,
  }),
  effect: 'read',
  outside: true,
  async run({ projectId: nameOrId, state, target, ...range }, context) {
    const vercel = await createVercelClient(context);
    const projectId = nameOrId && (await getProject(vercel, nameOrId)).id;
    return collectPages(range, async (limit, until) => {
      const page = await vercel.send(['/v7/deployments'], deploymentPageSchema, {
        query: { projectId, state, target, limit, until },
      });
      return { items: page.deployments.map(summarizeDeployment), nextCursor: page.pagination?.next };
    });
  },
});

const getDeploymentTool = defineTool({
  name: 'vercel_deployment',
  description: 'Show a deployment, by id or address.',
  input: z.object({ id: deploymentField }),
  effect: 'read',
  outside: true,
  async run({ id }, context) {
    const deployment = await getDeployment(await createVercelClient(context), id);
    return { ...summarizeDeployment(deployment), dashboard: deployment.inspectorUrl };
  },
});

const getBuildLogTool = defineTool({
  name: 'vercel_logs',
  description: "Read a deployment's build log. backward gives its last lines, forward its first.",
  input: z.object({
    deploymentId: deploymentField,
    limit: z.int().min(1).max(1000).default(100),
    direction: z.enum(['backward', 'forward']).default('backward'),
  }),
  effect: 'read',
  outside: true,
  async run({ deploymentId, limit, direction }, context) {
    const vercel = await createVercelClient(context);
    const query = { limit: limit + 1, direction };
    const events =
      (await vercel.send(['/v3/deployments', deploymentId, 'events'], buildEventsSchema, { query })) ?? [];
    const lines = events
      .slice(0, limit)
      .flatMap((event) => event?.text ?? event?.payload?.text ?? [])
      .map((line) => truncateText(stripVTControlCharacters(line), 500));
    if (events.length > limit) lines.push('[There is more: raise limit.]');
    return (direction === 'backward' ? lines.reverse() : lines).join('\n') || 'The build log is empty.';
  },
});

const redeployTool = defineTool({
  name: 'vercel_redeploy',
  description: 'Build a deployment again, for the same target unless one is given.',
  input: z.object({ deploymentId: deploymentField, target: targetField }),
  effect: 'deploy',
  async prepare({ deploymentId, target }, context) {
    const vercel = await createVercelClient(context);
    const source = await getDeployment(vercel, deploymentId);
    return {
      deploymentId: source.id,
      project: source.name,
      projectId: source.projectId,
      commit: getCommitField(source, 'Sha'),
      target: target ?? source.target ?? 'preview',
      team: vercel.team,
    };
  },
  describe: (args) =>
    `Redeploy ${args.project} (${args.deploymentId}) to ${args.target} ${formatTeamScope(args)}`,
  async run({ deploymentId, project, projectId, target, team }, context) {
    const vercel = await createVercelClient(context, team);
    const json = {
      name: project,
      project: projectId,
      deploymentId,
      // The API represents a preview deployment by omitting `target`.
      target: target === 'preview' ? undefined : target,
      meta: { [IDEMPOTENCY_META_KEY]: context.idempotencyKey },
    };
    return formatDeploymentStatus(
      await vercel.send(['/v13/deployments'], deploymentSchema, { json, query: { forceNew: 1 } }),
    );
  },
  async findExistingResult({ projectId, team }, context) {
    const vercel = await createVercelClient(context, team);
    const page = await vercel.send(['/v7/deployments'], deploymentPageSchema, {
      query: { projectId, limit: 100 },
    });
    const deployment = page.deployments.find(
      ({ meta }) => meta[IDEMPOTENCY_META_KEY] === context.idempotencyKey,
    );
    return deployment && formatDeploymentStatus(deployment);
  },
});

const cancelDeploymentTool = defineTool({
  name: 'vercel_cancel',
  description: 'Cancel a deployment that is queued or building.',
  input: z.object({ deploymentId: deploymentField }),
  effect: 'deploy',
  repeatable: true,
  async prepare({ deploymentId }, context) {
    const vercel = await createVercelClient(context);
    const { id, name, target } = await getDeployment(vercel, deploymentId);
    return { deploymentId: id, project: name, target: target ?? 'preview', team: vercel.team };
  },
  describe: (args) =>
    `Cancel the ${args.target} deployment ${args.deploymentId} of ${args.project} ${formatTeamScope(args)}`,
  async run({ deploymentId, team }, context) {
    const vercel = await createVercelClient(context, team);
    const { readyState } = await getDeployment(vercel, deploymentId);
    if (IN_PROGRESS_STATES.includes(readyState)) {
      await vercel.send(['/v12/deployments', deploymentId, 'cancel'], z.unknown(), { method: 'PATCH' });
    } else if (readyState !== 'CANCELED') {
      throw new ConductorError('invalid', `Deployment ${deploymentId} has already ended as ${readyState}.`);
    }
    return `Deployment ${deploymentId} is cancelled.`;
  },
});

export const deploymentTools: readonly Tool[] = [
  listDeploymentsTool,
  getDeploymentTool,
  getBuildLogTool,
  redeployTool,
  cancelDeploymentTool,
];
