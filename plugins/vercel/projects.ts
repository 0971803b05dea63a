import { z } from 'zod';
import { collectPages, pageRangeFields } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool, type ToolContext } from '../../domain/tools/tool.ts';
import {
  createVercelClient,
  idField,
  paginationSchema,
  timestampSchema,
  type VercelClient,
} from './client.ts';

// Project responses include environment variables, which these schemas strip.
const projectSchema = z.object({
  id: z.string(),
  name: z.string(),
  framework: z.string().nullish(),
  updatedAt: timestampSchema.optional(),
});

const projectDetailSchema = projectSchema.extend({
  nodeVersion: z.string().nullish(),
  rootDirectory: z.string().nullish(),
  link: z
    .object({ type: z.string(), org: z.string(), repo: z.string(), productionBranch: z.string() })
    .partial()
    .nullish(),
  targets: z
    .record(
      z.string(),
      z.object({ id: z.string(), url: z.string(), readyState: z.string() }).partial().nullable(),
    )
    .optional(),
});

const projectPageSchema = z.union([
  z.object({ projects: z.array(projectSchema), pagination: paginationSchema }),
  z.array(projectSchema).transform((projects) => ({ projects, pagination: undefined })),
]);

interface ResolvedProject {
  readonly projectId: string;
  readonly project: string;
  readonly team: string;
}

export function getProject(vercel: VercelClient, nameOrId: string): Promise<z.infer<typeof projectSchema>> {
  return vercel.send(['/v9/projects', nameOrId], projectSchema);
}

/** Pins the project id and team, since a name or the `team` setting can change while approval is pending. */
export async function resolveProject(nameOrId: string, context: ToolContext): Promise<ResolvedProject> {
  const vercel = await createVercelClient(context);
  const { id, name } = await getProject(vercel, nameOrId);
  return { projectId: id, project: name, team: vercel.team };
}

const listProjectsTool = defineTool({
  name: 'vercel_projects',
  description: 'List Vercel projects.',
  input: z.object({ search: z.string().optional(), ...pageRangeFields }),
  effect: 'read',
  async run({ search, ...range }, context) {
    const vercel = await createVercelClient(context);
    return collectPages(range, async (limit, from) => {
      const page = await vercel.send(['/v10/projects'], projectPageSchema, {
        query: { search, limit, from },
      });
      return { items: page.projects, nextCursor: page.pagination?.next };
    });
  },
});

const getProjectTool = defineTool({
  name: 'vercel_project',
  description: 'Show a Vercel project with its repository and current deployments.',
  input: z.object({ nameOrId: idField }),
  effect: 'read',
  run: async ({ nameOrId }, context) =>
    (await createVercelClient(context)).send(['/v9/projects', nameOrId], projectDetailSchema),
});

export const projectTools: readonly Tool[] = [listProjectsTool, getProjectTool];
