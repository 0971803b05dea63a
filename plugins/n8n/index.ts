import { z } from 'zod';
import { pageRangeFields } from '../../domain/tools/pagination.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool, type PluginContext } from '../../domain/tools/tool.ts';
import { getInstanceUrl, idSchema, includesIgnoreCase, listCollection, requestN8n } from './client.ts';
import { executionTools } from './executions.ts';
import { webhookTools } from './webhooks.ts';
import { workflowTools } from './workflows.ts';

const namedResourceSchema = z.object({ id: idSchema, name: z.string() });

async function checkConnection(context: PluginContext): Promise<string> {
  await requestN8n(context, ['workflows'], z.object({ data: z.array(namedResourceSchema) }), {
    query: { limit: 1 },
  });
  return `n8n at ${await getInstanceUrl(context)} is up, and accepts the API key.`;
}

const listCredentialsTool = defineTool({
  name: 'n8n_credentials',
  description: "List the names and types of n8n's credentials, never their secrets.",
  input: z.object({ type: z.string().optional(), ...pageRangeFields }),
  effect: 'read',
  run: ({ type, ...range }, context) =>
    listCollection(context, 'credentials', namedResourceSchema.extend({ type: z.string() }), range, {
      predicate: (credential) => includesIgnoreCase(credential.type, type),
    }),
});

const listTagsTool = defineTool({
  name: 'n8n_tags',
  description: "List n8n's tags.",
  input: z.object(pageRangeFields),
  effect: 'read',
  run: (range, context) => listCollection(context, 'tags', namedResourceSchema, range),
});

const checkHealthTool = defineTool({
  name: 'n8n_health',
  description: 'Check that n8n is up and accepts the API key.',
  input: z.object({}),
  effect: 'read',
  run: (_, context) => checkConnection(context),
});

export const n8nPlugin: Plugin = {
  name: 'n8n',
  description: 'n8n automations: workflows, webhooks and executions',
  hints: `n8n, workflow, automation, flow, webhook, trigger, kick off, execution, failed run, retry, activate,
    deactivate, sync job, integration, credentials, automatización, flujo de trabajo, automatisation,
    flux de travail, automatisierung, arbeitsablauf, automação, fluxo de trabalho, автоматизация, сценарий,
    вебхук, 自动化, 工作流, 自動化, ワークフロー`.split(/,\s+/),
  access: 'granted',
  enabledByDefault: false,
  settings: {
    url: { label: 'Address of your n8n, such as https://n8n.example.com', required: true },
    apiKey: { label: 'n8n API key', secret: true, required: true },
    webhookUrl: { label: "Address of n8n's webhooks, where it is not /webhook on the same host" },
  },
  tools: [
    ...workflowTools,
    ...webhookTools,
    ...executionTools,
    listCredentialsTool,
    listTagsTool,
    checkHealthTool,
  ],
  checkCredentials: checkConnection,
};
