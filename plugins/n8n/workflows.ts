import { z } from 'zod';
import { ignoreNotFound } from '../../domain/errors.ts';
import { pageRangeFields } from '../../domain/tools/pagination.ts';
import { defineTool, type PluginContext, type Tool } from '../../domain/tools/tool.ts';
import { idSchema, includesIgnoreCase, listCollection, requestN8n } from './client.ts';

const nodeSchema = z.object({
  name: z.string(),
  type: z.string(),
  disabled: z.boolean().optional(),
  webhookId: z.string().optional(),
  parameters: z.unknown().optional(),
});

const workflowSummarySchema = z.object({
  id: idSchema,
  name: z.string(),
  active: z.boolean(),
  tags: z.array(z.object({ name: z.string() }).transform(({ name }) => name)).optional(),
  updatedAt: z.string().optional(),
});

const workflowSchema = workflowSummarySchema.extend({
  versionId: z.string().optional(),
  nodes: z.array(nodeSchema),
  activeVersion: z.object({ nodes: z.array(nodeSchema) }).nullish(),
});
type Workflow = z.infer<typeof workflowSchema>;

/** n8n omits parameters that have their default value. */
const webhookParametersSchema = z
  .object({
    path: z.string().default(''),
    multipleMethods: z.boolean().default(false),
    httpMethod: z.union([z.string(), z.array(z.string())]).optional(),
    authentication: z.string().default('none'),
    responseMode: z.string().default('onReceived'),
  })
  .prefault({});

interface Webhook {
  readonly path: string;
  readonly methods: readonly string[];
  readonly authentication: string;
  readonly responseMode: string;
}

export function getWorkflow(context: PluginContext, workflowId: string): Promise<Workflow> {
  return requestN8n(context, ['workflows', workflowId], workflowSchema, {
    query: { excludePinnedData: true },
  });
}

/** Lists the webhooks of the published version, which may differ from those of the draft. */
export function listWebhooks({ activeVersion, nodes }: Workflow): Webhook[] {
  return (activeVersion?.nodes ?? nodes)
    .filter(({ type, disabled }) => type === 'n8n-nodes-base.webhook' && !disabled)
    .map(({ parameters, webhookId = '' }) => {
      const { path, multipleMethods, httpMethod, ...rest } = webhookParametersSchema.parse(parameters);
      const methods = [httpMethod ?? (multipleMethods ? ['GET', 'POST'] : 'GET')].flat();
      return { path: path.includes(':') ? `${webhookId}/${path}` : path || webhookId, methods, ...rest };
    });
}

const listWorkflowsTool = defineTool({
  name: 'n8n_workflows',
  description: 'List n8n workflows.',
  input: z.object({
    active: z.boolean().optional(),
    tag: z.string().optional(),
    search: z.string().optional(),
    ...pageRangeFields,
  }),
  effect: 'read',
  run: ({ active, tag, search, ...range }, context) =>
    listCollection(context, 'workflows', workflowSummarySchema, range, {
      query: { active, tags: tag, excludePinnedData: true },
      predicate: ({ name }) => includesIgnoreCase(name, search),
    }),
});

const getWorkflowTool = defineTool({
  name: 'n8n_workflow',
  description: 'Show an n8n workflow with its nodes and webhooks.',
  input: z.object({ id: idSchema }),
  effect: 'read',
  async run(input, context) {
    const workflow = await getWorkflow(context, input.id);
    // Omits node parameters, which may contain API keys.
    const nodes = workflow.nodes.map(({ name, type, disabled }) => ({ name, type, disabled }));
    return {
      id: workflow.id,
      name: workflow.name,
      active: workflow.active,
      tags: workflow.tags,
      nodes,
      webhooks: listWebhooks(workflow),
    };
  },
});

const activateWorkflowTool = defineTool({
  name: 'n8n_activate',
  description: 'Turn an n8n workflow on (publish it) or off.',
  input: z.object({ id: idSchema, active: z.boolean() }),
  effect: 'deploy',
  repeatable: true,
  async prepare(input, context) {
    const { name, versionId } = await getWorkflow(context, input.id);
    return { ...input, name, versionId: input.active ? versionId : undefined };
  },
  describe: ({ name, active }) => `Turn ${active ? 'on' : 'off'} the n8n workflow "${name}"`,
  async run({ id: workflowId, active, versionId }, context) {
    const postAction = (action: string): Promise<z.infer<typeof workflowSummarySchema>> =>
      requestN8n(context, ['workflows', workflowId, action], workflowSummarySchema, {
        method: 'POST',
        json: versionId && { versionId },
      });
    // n8n 1.x supports only the activate and deactivate routes.
    const updated =
      (await postAction(active ? 'publish' : 'unpublish').catch(ignoreNotFound)) ??
      (await postAction(active ? 'activate' : 'deactivate'));
    return `"${updated.name}" is ${updated.active ? 'on' : 'off'}.`;
  },
});

export const workflowTools: readonly Tool[] = [listWorkflowsTool, getWorkflowTool, activateWorkflowTool];
