import { z } from 'zod';
import { ConductorError, ignoreNotFound } from '../../domain/errors.ts';
import { collectPages, pageRangeFields } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import { createVercelClient, formatTeamScope, idField, paginationSchema, timestampSchema } from './client.ts';
import { resolveProject } from './projects.ts';

const projectDomainSchema = z.object({
  name: z.string(),
  verified: z.boolean(),
  redirect: z.string().nullish(),
  expiresAt: timestampSchema.nullish(),
  /** The DNS records required to verify ownership. */
  verification: z.array(z.object({ type: z.string(), domain: z.string(), value: z.string() })).optional(),
});
const domainPageSchema = z.object({ domains: z.array(projectDomainSchema), pagination: paginationSchema });

function parseHostname(text: string): string {
  const url = URL.parse(text.includes('://') ? text : `https://${text}`);
  if (url?.hostname.includes('.')) return url.hostname;
  throw new ConductorError('invalid', `"${text}" is not a domain name.`);
}

const listDomainsTool = defineTool({
  name: 'vercel_domains',
  description: 'List the domains of a project, or of the whole team.',
  input: z.object({ projectId: idField.optional(), ...pageRangeFields }),
  effect: 'read',
  async run({ projectId, ...range }, context) {
    const vercel = await createVercelClient(context);
    return collectPages(range, async (limit, until) => {
      const path = projectId ? (['/v9/projects', projectId, 'domains'] as const) : (['/v5/domains'] as const);
      const page = await vercel.send(path, domainPageSchema, { query: { limit, until } });
      return { items: page.domains, nextCursor: page.pagination?.next };
    });
  },
});

const addDomainTool = defineTool({
  name: 'vercel_add_domain',
  description: 'Add a domain to a project. Gives the DNS records that verify it, if it needs any.',
  input: z.object({ projectId: idField, domain: idField }),
  effect: 'deploy',
  repeatable: true,
  prepare: async ({ projectId, domain }, context) => ({
    domain: parseHostname(domain),
    ...(await resolveProject(projectId, context)),
  }),
  describe: (args) => `Add the domain ${args.domain} to ${args.project} ${formatTeamScope(args)}`,
  async run({ projectId, domain, team }, context) {
    const vercel = await createVercelClient(context, team);
    const existing = await vercel
      .send(['/v9/projects', projectId, 'domains', domain], projectDomainSchema)
      .catch(ignoreNotFound);
    return (
      existing ??
      vercel.send(['/v10/projects', projectId, 'domains'], projectDomainSchema, { json: { name: domain } })
    );
  },
});

export const domainTools: readonly Tool[] = [listDomainsTool, addDomainTool];
