import { z } from 'zod';
import { ignoreNotFound } from '../../domain/errors.ts';
import { truncateText } from '../../domain/text/format.ts';
import { pageRangeFields } from '../../domain/tools/pagination.ts';
import { defineTool, type PluginContext, type Tool } from '../../domain/tools/tool.ts';
import { runPreWriteStep } from '../shared/run-pre-write-step.ts';
import { idSchema, listCollection, requestN8n } from './client.ts';
import { getWorkflow } from './workflows.ts';

/** Passes the call's idempotency key into an execution, where the workflow and recovery can read it. */
export const IDEMPOTENCY_HEADER = 'idempotency-key';

const RECENT_EXECUTION_COUNT = 10;

const executionSummarySchema = z.object({
  id: idSchema,
  workflowId: idSchema,
  status: z.string().optional(),
  mode: z.string().optional(),
  retryOf: idSchema.nullish(),
  startedAt: z.string().nullish(),
  stoppedAt: z.string().nullish(),
});

const itemSchema = z.object({ json: z.record(z.string(), z.unknown()) });
const nodeRunSchema = z.object({
  data: z.object({ main: z.array(z.array(itemSchema).nullable()).optional() }).optional(),
});
const resultDataSchema = z.object({
  lastNodeExecuted: z.string().optional(),
  error: z.object({ message: z.string().optional() }).optional(),
  runData: z.record(z.string(), z.array(nodeRunSchema)).default({}),
});
const executionSchema = executionSummarySchema.extend({
  data: z.object({ resultData: resultDataSchema.optional() }).nullish(),
});
type Execution = z.infer<typeof executionSchema>;

const requestHeadersSchema = z.object({ [IDEMPOTENCY_HEADER]: z.string() });

function getNodeOutput(runs: readonly z.infer<typeof nodeRunSchema>[] = []): Record<string, unknown>[] {
  return (runs.at(-1)?.data?.main ?? []).flatMap((branch) => branch ?? []).map(({ json }) => json);
}

export function summarizeExecution({ data, ...metadata }: Execution): object {
  const { lastNodeExecuted: lastNode = '', error, runData = {} } = data?.resultData ?? {};
  // Drops `headers`: a Webhook node's output includes the request headers, which may contain credentials.
  const output = getNodeOutput(runData[lastNode]).map(({ headers: _, ...rest }) => rest);
  return { ...metadata, lastNode, error: error?.message, output: truncateText(JSON.stringify(output), 4000) };
}

/** Finds the recent saved execution whose request headers contain `idempotencyKey`. */
export async function findExecutionByKey(
  context: PluginContext,
  idempotencyKey: string,
  workflowId?: string,
): Promise<Execution | undefined> {
  const query = { workflowId, includeData: true, limit: RECENT_EXECUTION_COUNT };
  const { data } = await requestN8n(context, ['executions'], z.object({ data: z.array(executionSchema) }), {
    query,
  });
  return data.findLast((candidate) =>
    Object.values(candidate.data?.resultData?.runData ?? {})
      .flatMap((runs) => getNodeOutput(runs))
      .some(
        ({ headers }) =>
          requestHeadersSchema.safeParse(headers).data?.[IDEMPOTENCY_HEADER] === idempotencyKey,
      ),
  );
}

async function resolveExecution(
  executionId: string,
  context: PluginContext,
): Promise<{ executionId: string; workflowId: string; workflow: string }> {
  const { workflowId } = await requestN8n(context, ['executions', executionId], executionSummarySchema);
  return { executionId, workflowId, workflow: (await getWorkflow(context, workflowId)).name };
}

async function listRetries(
  { executionId, workflowId }: { executionId: string; workflowId: string },
  context: PluginContext,
): Promise<z.infer<typeof executionSummarySchema>[]> {
  const { items } = await listCollection(
    context,
    'executions',
    executionSummarySchema,
    { limit: 99 },
    { query: { workflowId } },
  );
  return items.filter(({ retryOf }) => retryOf === executionId);
}

const listExecutionsTool = defineTool({
  name: 'n8n_executions',
  description: 'List n8n executions, newest first.',
  input: z.object({
    workflowId: idSchema.optional(),
    status: z.enum(['success', 'error', 'crashed', 'canceled', 'running', 'waiting']).optional(),
    ...pageRangeFields,
  }),
  effect: 'read',
  run: ({ workflowId, status, ...range }, context) =>
    listCollection(context, 'executions', executionSummarySchema, range, { query: { workflowId, status } }),
});

const getExecutionTool = defineTool({
  name: 'n8n_execution',
  description: "Show an n8n execution with its error or its last node's output.",
  input: z.object({ id: idSchema }),
  effect: 'read',
  outside: true,
  run: async (input, context) =>
    summarizeExecution(
      await requestN8n(context, ['executions', input.id], executionSchema, { query: { includeData: true } }),
    ),
});

const retryExecutionTool = defineTool({
  name: 'n8n_retry',
  description: 'Retry a failed n8n execution. loadWorkflow uses the workflow as it is now.',
  input: z.object({ executionId: idSchema, loadWorkflow: z.boolean().default(false) }),
  effect: 'execute',
  outside: true,
  prepare: async (input, context) => ({ ...input, ...(await resolveExecution(input.executionId, context)) }),
  describe: ({ executionId, workflow }) => `Retry execution ${executionId} of the n8n workflow "${workflow}"`,
  async run(args, context) {
    await context.runStepOnce('earlier', async () =>
      (await runPreWriteStep(listRetries(args, context))).map((previousRetry) => previousRetry.id),
    );
    const json = { loadWorkflow: args.loadWorkflow };
    return summarizeExecution(
      await requestN8n(context, ['executions', args.executionId, 'retry'], executionSchema, { json }),
    );
  },
  async findExistingResult(args, context) {
    const previousRetryIds = context.getStepResult('earlier');
    if (!Array.isArray(previousRetryIds)) return undefined;
    return (await listRetries(args, context)).find((candidate) => !previousRetryIds.includes(candidate.id));
  },
});

const deleteExecutionTool = defineTool({
  name: 'n8n_delete_execution',
  description: 'Delete the record of an n8n execution.',
  input: z.object({ executionId: idSchema }),
  effect: 'destroy',
  repeatable: true,
  prepare: ({ executionId }, context) => resolveExecution(executionId, context),
  describe: ({ executionId, workflow }) =>
    `Delete execution ${executionId} of the n8n workflow "${workflow}"`,
  async run({ executionId }, context) {
    await requestN8n(context, ['executions', executionId], executionSummarySchema, {
      method: 'DELETE',
    }).catch(ignoreNotFound);
    return `Execution ${executionId} is deleted.`;
  },
});

export const executionTools: readonly Tool[] = [
  listExecutionsTool,
  getExecutionTool,
  retryExecutionTool,
  deleteExecutionTool,
];
