import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { generateId } from '../../domain/ids.ts';
import { isAgentRequest, storeAgentRequest } from '../../services/conversations/agent-requests.ts';
import { isMcpCall, storeMcpCall } from '../../services/tool-calls/direct-calls.ts';
import { executeInProcess } from '../../services/tool-calls/execute-in-process.ts';
import { createAgentJob } from './agent-job.ts';
import { ApprovalPrompts } from './approval-prompts.ts';
import type { McpBackend } from './backend.ts';
import type { McpCaller, McpCallOutcome, McpJob, McpJobStatus } from './job.ts';
import { type PollJobOptions, pollJob } from './poll-job.ts';
import { createToolCallJob } from './tool-call-job.ts';
import { ASK_TOOL_NAME, STATUS_TOOL_NAME } from './tool-list.ts';

const RESULT_REUSE_WINDOW_MS = 10 * 60_000;
const askInputSchema = z.object({ request: z.string().trim().min(1).max(200_000) });
const statusInputSchema = z.object({ handle: z.string().trim().toLowerCase(), wait: z.boolean().nullish() });

/**
 * One client's session. It acts as the owner, because only the owner can start the server or read its token.
 */
export class McpServerSession {
  readonly #backend: McpBackend;
  readonly #prompts: ApprovalPrompts;
  readonly #id = generateId();
  /** The calls whose results the client has not collected, by handle. */
  readonly #uncollectedCalls = new Map<string, unknown>();
  /** Whether this session has returned untrusted content. The client model's other input is unknown. */
  #hasUntrustedInput = false;

  constructor(backend: McpBackend) {
    this.#backend = backend;
    this.#prompts = new ApprovalPrompts(backend);
  }

  async callTool(name: string, input: unknown, caller: McpCaller): Promise<McpCallOutcome> {
    const { db, config } = await this.#backend.getContext();
    const options = {
      caller,
      deadline: Date.now() + config.getSettings().mcp.wait_seconds * 1000,
      createdJob: false,
    };
    if (name === STATUS_TOOL_NAME) {
      const { handle, wait } = parseToolInput(name, statusInputSchema, input);
      return this.#awaitOutcome(await this.#getJob(handle), { ...options, waitForApproval: wait ?? false });
    }
    const uncollectedJob = await this.#findUncollectedJob([name, input]);
    if (uncollectedJob) return this.#awaitOutcome(uncollectedJob, options);

    const { id, joined } = await this.#storeCall(name, input);
    const job = name === ASK_TOOL_NAME ? createAgentJob(db, id) : createToolCallJob(db, id);
    if (name !== ASK_TOOL_NAME && !joined)
      await executeInProcess(await this.#backend.getToolExecutionContext(), id);
    const outcome = await this.#awaitOutcome(job, { ...options, createdJob: !joined });
    if (outcome.handle) this.#uncollectedCalls.set(id, [name, input]);
    return outcome;
  }

  /** Finds the job of an identical earlier `call` that returned only a handle, unless its result is stale. */
  async #findUncollectedJob(call: unknown): Promise<McpJob | undefined> {
    const [handle] =
      [...this.#uncollectedCalls].find(([, previousCall]) => isDeepStrictEqual(previousCall, call)) ?? [];
    if (!handle) return undefined;
    const job = await this.#getJob(handle);
    const status = await job.getStatus();
    if (!('text' in status) || Date.now() - status.endedAt < RESULT_REUSE_WINDOW_MS) return job;
    this.#uncollectedCalls.delete(handle);
    return undefined;
  }

  async #storeCall(name: string, input: unknown): Promise<{ id: string; joined: boolean }> {
    const { db } = await this.#backend.getContext();
    const hasUntrustedInput = this.#hasUntrustedInput;
    if (name === ASK_TOOL_NAME)
      return storeAgentRequest(db, parseToolInput(name, askInputSchema, input).request, hasUntrustedInput);
    const tool = (await (await this.#backend.getToolExecutionContext()).getCatalog()).find(name)?.tool;
    return storeMcpCall(db, {
      session: this.#id,
      tool: tool?.name ?? name,
      effect: tool?.effect,
      input,
      hasUntrustedInput,
    });
  }

  async #getJob(handle: string): Promise<McpJob> {
    const { db } = await this.#backend.getContext();
    if (await isMcpCall(db, handle)) return createToolCallJob(db, handle);
    if (await isAgentRequest(db, handle)) return createAgentJob(db, handle);
    throw new ConductorError('not-found', 'No call has that handle.');
  }

  async #awaitOutcome(job: McpJob, options: PollJobOptions): Promise<McpCallOutcome> {
    const status = await pollJob(job, options, this.#prompts, this.#backend);
    if (!('text' in status)) return toPendingOutcome(job, status);
    this.#hasUntrustedInput ||= status.untrusted;
    this.#uncollectedCalls.delete(job.handle);
    return status;
  }
}

function toPendingOutcome({ handle }: McpJob, status: McpJobStatus): McpCallOutcome {
  const statusHint = `Call ${STATUS_TOOL_NAME} with {"handle": "${handle}"} for the result.`;
  if (status.state !== 'waiting') return { state: 'running', handle, text: `Still running. ${statusHint}` };
  const { id, tool } = status.call;
  const approvalHint = `The owner can decide in their chat, or with \`conductor approve ${id}\`.`;
  return {
    state: 'waiting',
    handle,
    text: `Not run yet: ${tool} is waiting for approval. ${approvalHint} ${statusHint}`,
  };
}

function parseToolInput<T>(tool: string, schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  throw new ConductorError('invalid', `Invalid arguments for ${tool}:\n${z.prettifyError(parsed.error)}`);
}
