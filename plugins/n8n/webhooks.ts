import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { buildUrl } from '../../domain/http/http-client.ts';
import { truncateText } from '../../domain/text/format.ts';
import { defineTool, type Tool, type ToolContext, type ToolOutput } from '../../domain/tools/tool.ts';
import { getInstanceUrl, idSchema } from './client.ts';
import { findExecutionByKey, IDEMPOTENCY_HEADER, summarizeExecution } from './executions.ts';
import { getWorkflow, listWebhooks } from './workflows.ts';

const RESULT_TIMEOUT_MS = 20_000;
const POLL_INTERVAL_MS = 2000;

const payloadField = z.record(z.string(), z.unknown()).optional();

interface WebhookCall {
  readonly url: string;
  readonly method: string;
  readonly payload?: Readonly<Record<string, unknown>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly workflowId?: string;
}

/** Builds a URL that stays under the webhook base URL for any `path`. */
async function buildWebhookUrl(path: string, context: ToolContext): Promise<string> {
  const baseUrl = buildUrl`${(await context.getOptionalSetting('webhookUrl')) ?? `${await getInstanceUrl(context)}/webhook`}`;
  const relativePath = path.startsWith(`${baseUrl}/`)
    ? path.slice(baseUrl.length)
    : path.replace(/^\/webhook\//, '');
  if (/:\/\/|\?/.test(relativePath)) {
    throw new ConductorError(
      'invalid',
      `Give only the path that follows ${baseUrl}/, and any parameters as the payload.`,
    );
  }
  return relativePath
    .replace(/^\/|\/$/g, '')
    .split('/')
    .reduce((prefix, segment) => buildUrl`${prefix}/${segment}`, baseUrl);
}

/** A workflow sets its own response status, so even a 429 may follow a run. No status is retryable. */
async function parseErrorResponse(response: Response): Promise<ConductorError> {
  const { status } = response;
  const body = truncateText(await response.text(), 300);
  if (status === 404 && body.includes('not registered')) {
    return new ConductorError('not-found', 'n8n has no such webhook.', {
      hint: 'Check the path and method with n8n_workflow, and that the workflow is on.',
    });
  }
  const isDenied = status === 401 || status === 403;
  return new ConductorError(
    isDenied ? 'denied' : 'outcome-unknown',
    `The webhook answered ${status}: ${body}`,
  );
}

async function callWebhook(
  { url, method, payload, headers }: WebhookCall,
  context: ToolContext,
): Promise<object> {
  const query = Object.entries(payload ?? {}).map(([name, value]) => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  const response = await context.http.request(url, {
    method,
    ...(method === 'GET' || method === 'HEAD' ? { query: Object.fromEntries(query) } : { json: payload }),
    headers: { ...headers, [IDEMPOTENCY_HEADER]: context.idempotencyKey },
    redirect: 'manual',
    parseErrorResponse,
  });
  return { httpStatus: response.status, answer: truncateText(await response.text(), 4000) };
}

async function findExecutionResult(
  { workflowId }: WebhookCall,
  context: ToolContext,
): Promise<ToolOutput | undefined> {
  const execution = await findExecutionByKey(context, context.idempotencyKey, workflowId);
  return execution && summarizeExecution(execution);
}

/** Never throws: the workflow has already started, and an error would cause a retry to start it again. */
async function pollExecutionResult(
  { workflowId }: WebhookCall,
  context: ToolContext,
): Promise<object | undefined> {
  try {
    for (
      const deadline = Date.now() + RESULT_TIMEOUT_MS;
      Date.now() < deadline;
      await sleep(POLL_INTERVAL_MS)
    ) {
      const execution = await findExecutionByKey(context, context.idempotencyKey, workflowId);
      if (execution?.stoppedAt) return summarizeExecution(execution);
    }
  } catch {
    // The caller refers the model to n8n_executions instead.
  }
  return undefined;
}

const triggerWorkflowTool = defineTool({
  name: 'n8n_trigger',
  description: 'Run an n8n workflow through its Webhook node. waitForResult waits up to 20 s.',
  input: z.object({ id: idSchema, payload: payloadField, waitForResult: z.boolean().optional() }),
  effect: 'execute',
  outside: true,
  async prepare(input, context) {
    const workflow = await getWorkflow(context, input.id);
    const [firstWebhook, secondWebhook] = listWebhooks(workflow);
    if (!firstWebhook) {
      throw new ConductorError(
        'invalid',
        `"${workflow.name}" has no Webhook node, and n8n's API cannot run a workflow without one.`,
        {
          hint: 'Add one in n8n, and publish the workflow.',
        },
      );
    }
    if (!workflow.active)
      throw new ConductorError('invalid', `"${workflow.name}" is off.`, {
        hint: 'n8n_activate turns it on.',
      });
    if (secondWebhook || firstWebhook.path.includes(':') || firstWebhook.authentication !== 'none') {
      throw new ConductorError(
        'invalid',
        `"${workflow.name}" has several webhooks, or one that needs credentials or path parameters.`,
        {
          hint: 'Read them with n8n_workflow, and call one with n8n_webhook.',
        },
      );
    }
    return {
      workflow: workflow.name,
      workflowId: workflow.id,
      url: await buildWebhookUrl(firstWebhook.path, context),
      method: firstWebhook.methods.includes('POST') ? 'POST' : (firstWebhook.methods[0] ?? 'GET'),
      payload: input.payload,
      // In other response modes, the webhook response is the result.
      wait: input.waitForResult === true && firstWebhook.responseMode === 'onReceived',
    };
  },
  describe: ({ workflow }) => `Run the n8n workflow "${workflow}"`,
  async run(args, context) {
    const response = await callWebhook(args, context);
    if (!args.wait) return response;
    return (
      (await pollExecutionResult(args, context)) ??
      'It started, but no result is saved yet. See n8n_executions.'
    );
  },
  findExistingResult: (args, context) => findExecutionResult(args, context),
});

const callWebhookTool = defineTool({
  name: 'n8n_webhook',
  description: 'Call an n8n webhook by its path. With GET, the payload goes in the query.',
  input: z.object({
    path: z.string().min(1),
    payload: payloadField,
    method: z.enum(['GET', 'POST', 'PUT', 'PATCH', 'DELETE']).default('POST'),
    headers: z.record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/)).optional(),
  }),
  effect: 'execute',
  outside: true,
  secretArgs: ['headers'],
  prepare: async ({ path, ...rest }, context) => ({ url: await buildWebhookUrl(path, context), ...rest }),
  describe: ({ method, url, headers }) =>
    `Send ${method} to ${url}${headers ? ` with the headers ${Object.keys(headers).join(', ')}` : ''}`,
  run: (args, context) => callWebhook(args, context),
  findExistingResult: (args, context) => findExecutionResult(args, context),
});

export const webhookTools: readonly Tool[] = [triggerWorkflowTool, callWebhookTool];
