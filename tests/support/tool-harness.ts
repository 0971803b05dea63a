import { expect } from 'vitest';
import { ConductorError } from '../../domain/errors.ts';
import { OWNER_ID } from '../../domain/person.ts';
import { buildCatalog } from '../../domain/tools/catalog.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { type ApprovalDecision, submitApprovalDecision } from '../../services/approvals/submit-decision.ts';
import { createDirectCall } from '../../services/tool-calls/direct-calls.ts';
import { executeToolCall } from '../../services/tool-calls/execute-tool-call.ts';
import { getToolCall } from '../../store/tool-calls.ts';
import { createToolExecutionContext } from '../../workers/contexts.ts';
import { createTempContext, type TempContextOptions } from './temp-context.ts';

interface CallOptions {
  personId?: string;
  /** Marks the request as containing untrusted content. */
  hasUntrustedInput?: boolean;
}

/** For tests that run no workflow, and so have nothing to signal. */
export const NO_OP_NOTIFIER: WorkflowNotifier = {
  async signalInbox() {},
  async signalOutbox() {},
  async signalStopTurn() {},
  async signalToolCall() {},
  async cancelToolCall() {},
  async signalEntityChanged() {},
};

/** The production tool executor on a real store, with a loop instead of Temporal's retries. */
export async function createToolHarness(options: TempContextOptions & { plugins?: Plugin[] } = {}) {
  const appContext = await createTempContext(options);
  const { plugins } = options;
  const context = plugins
    ? { ...appContext, getCatalog: async () => buildCatalog(plugins, appContext.config.getSettings()) }
    : createToolExecutionContext(appContext);
  /** The errors that the executor threw to request a retry. */
  const retriedErrors: ConductorError[] = [];

  async function executeCall(callId: string) {
    for (let number = 1; ; number++) {
      try {
        return await executeToolCall(context, await getToolCall(context.db, callId), {
          number,
          signal: new AbortController().signal,
        });
      } catch (error) {
        if (!(error instanceof ConductorError) || number > 10) throw error;
        retriedErrors.push(error);
      }
    }
  }

  function createCall(
    tool: string,
    input: unknown = {},
    { personId = OWNER_ID, hasUntrustedInput }: CallOptions = {},
  ) {
    return createDirectCall(context.db, {
      kind: 'call',
      channel: 'terminal',
      personId,
      tool,
      input,
      hasUntrustedInput,
    });
  }

  /** Returns the call once it has a terminal status or is waiting for approval. */
  async function proposeCall(...args: Parameters<typeof createCall>) {
    return executeCall(await createCall(...args));
  }

  /** Decides a waiting call as its approver, without executing it. */
  async function decideCall(callId: string, choice: ApprovalDecision['choice']) {
    const { approverId, status } = await getToolCall(context.db, callId);
    if (status !== 'waiting') throw new Error(`Call ${callId} cannot be decided (status=${status}).`);
    await submitApprovalDecision(appContext, NO_OP_NOTIFIER, { callId, personId: approverId!, choice });
  }

  async function approveCall(callId: string) {
    await decideCall(callId, 'approve');
    return executeCall(callId);
  }

  /** Executes a call, approving it if required, and returns it. */
  async function callTool(...args: Parameters<typeof createCall>) {
    const call = await proposeCall(...args);
    return call.status === 'waiting' ? approveCall(call.id) : call;
  }

  /** Returns the result of a call. Throws unless its status is `done`. */
  async function callForText(...args: Parameters<typeof createCall>) {
    const call = await callTool(...args);
    if (call.status !== 'done') throw new Error(`${call.tool} ended as ${call.status}: ${call.result}`);
    return call.result!;
  }

  const callForJson = async (...args: Parameters<typeof createCall>) =>
    JSON.parse(await callForText(...args));

  return {
    ...context,
    retriedErrors,
    createCall,
    executeCall,
    proposeCall,
    decideCall,
    approveCall,
    callTool,
    callForText,
    callForJson,
  };
}

/** Calls each tool in `inputs` in order. Fails if a call fails or `inputs` omits a tool of the plugin. */
export async function callEveryTool(
  harness: Awaited<ReturnType<typeof createToolHarness>>,
  pluginName: string,
  inputs: Record<string, object>,
) {
  const { tools } = (await harness.getCatalog()).all.find(({ name }) => name === pluginName)!;
  expect(new Set(Object.keys(inputs))).toEqual(new Set(tools.map(({ name }) => name)));
  for (const [tool, input] of Object.entries(inputs)) await harness.callForText(tool, input);
}
