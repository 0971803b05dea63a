import { z } from 'zod';
import { ConductorError, ignoreNotFound, toConductorError } from '../../domain/errors.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import {
  createVercelClient,
  formatTeamScope,
  idField,
  timestampSchema,
  type VercelClient,
  vercelErrorSchema,
} from './client.ts';
import { resolveProject } from './projects.ts';

const TARGETS = ['production', 'preview', 'development'] as const;

/** Omits `value`, so that parsing strips it from every response. */
const variableSchema = z.object({
  id: z.string(),
  key: z.string(),
  type: z.string(),
  target: z.union([z.array(z.string()), z.string().transform((targetName) => [targetName])]).default([]),
  gitBranch: z.string().nullish(),
  updatedAt: timestampSchema.optional(),
});

const upsertResponseSchema = z.object({ failed: z.array(vercelErrorSchema).default([]) });

async function listVariables(
  vercel: VercelClient,
  project: string,
): Promise<readonly z.infer<typeof variableSchema>[]> {
  const { envs } = await vercel.send(
    ['/v10/projects', project, 'env'],
    z.object({ envs: z.array(variableSchema) }),
  );
  return envs;
}

const listVariablesTool = defineTool({
  name: 'vercel_env',
  description: "List a project's environment variables. Values are never shown.",
  input: z.object({ projectId: idField }),
  effect: 'read',
  run: async ({ projectId }, context) => listVariables(await createVercelClient(context), projectId),
});

const addVariableTool = defineTool({
  name: 'vercel_env_add',
  description: 'Add or replace an environment variable, for every target unless some are given.',
  input: z.object({
    projectId: idField,
    key: idField,
    value: z.string(),
    targets: z.array(z.enum(TARGETS)).min(1).optional(),
    type: z.enum(['encrypted', 'sensitive', 'plain']).default('encrypted'),
  }),
  effect: 'deploy',
  repeatable: true,
  secretArgs: ['value'],
  async prepare(input, context) {
    const project = await resolveProject(input.projectId, context);
    // Vercel does not support sensitive variables for the development target.
    const targets: readonly string[] =
      input.targets ?? TARGETS.filter((target) => input.type !== 'sensitive' || target !== 'development');
    const replaces = (
      await listVariables(await createVercelClient(context, project.team), project.projectId)
    ).some(
      ({ key, target, gitBranch }) =>
        key === input.key && !gitBranch && target.some((targetName) => targets.includes(targetName)),
    );
    return { ...input, ...project, targets, replaces };
  },
  describe: (args) =>
    `${args.replaces ? 'Replace' : 'Add'} ${args.key} for ${args.targets.join(', ')} of ${args.project} ${formatTeamScope(args)}`,
  async run({ projectId, key, value, targets, type, team }, context) {
    const vercel = await createVercelClient(context, team);
    try {
      const options = { query: { upsert: true }, json: { key, value, type, target: targets } };
      const [failure] = (
        await vercel.send(['/v10/projects', projectId, 'env'], upsertResponseSchema, options)
      ).failed;
      if (failure) throw new ConductorError('invalid', `Vercel refused ${key}: ${failure.error.message}`);
    } catch (error) {
      const { code, message, hint, retryAfterMs } = toConductorError(error);
      throw new ConductorError(code, value ? message.replaceAll(value, '[hidden]') : message, {
        hint,
        retryAfterMs,
      });
    }
    return `${key} is set for ${targets.join(', ')}. It takes effect at the next deployment.`;
  },
});

const deleteVariableTool = defineTool({
  name: 'vercel_env_delete',
  description: 'Delete an environment variable, by id or name.',
  input: z.object({ projectId: idField, envId: idField }),
  effect: 'destroy',
  repeatable: true,
  async prepare({ projectId, envId }, context) {
    const project = await resolveProject(projectId, context);
    const variables = await listVariables(await createVercelClient(context, project.team), project.projectId);
    const [match, secondMatch] = variables.filter(({ id, key }) => id === envId || key === envId);
    if (match && !secondMatch) return { ...project, envId: match.id, key: match.key, targets: match.target };
    throw new ConductorError(
      'not-found',
      `${project.project} has ${match ? 'more than one' : 'no'} variable ${envId}.`,
      {
        hint: 'Give an id from vercel_env.',
      },
    );
  },
  describe: (args) =>
    `Delete ${args.key} for ${args.targets.join(', ')} of ${args.project} ${formatTeamScope(args)}`,
  async run({ projectId, envId, key, team }, context) {
    const vercel = await createVercelClient(context, team);
    await vercel
      .send(['/v9/projects', projectId, 'env', envId], z.unknown(), { method: 'DELETE' })
      .catch(ignoreNotFound);
    return `${key} is deleted.`;
  },
});

export const variableTools: readonly Tool[] = [listVariablesTool, addVariableTool, deleteVariableTool];
