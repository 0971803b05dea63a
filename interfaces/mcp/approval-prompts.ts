import { OWNER_ID } from '../../domain/person.ts';
import { formatCallArguments } from '../../domain/tool-calls/approval-card.ts';
import { getApprovalDetails, type ToolCall } from '../../domain/tool-calls/tool-call.ts';
import { submitApprovalDecision } from '../../services/approvals/submit-decision.ts';
import type { McpBackend } from './backend.ts';
import type { McpCaller } from './job.ts';

interface ApprovalPrompt {
  readonly callId: string;
  readonly controller: AbortController;
  isOpen: boolean;
}

/** The approval prompts shown by one client. A prompt may outlive the request that opened it. */
export class ApprovalPrompts {
  readonly #backend: McpBackend;
  readonly #promptsByHandle = new Map<string, ApprovalPrompt>();

  constructor(backend: McpBackend) {
    this.#backend = backend;
  }

  /** Prompts once for a job's pending `call`. Returns whether the prompt is still open. */
  openPrompt(handle: string, call: ToolCall, caller: McpCaller): boolean {
    const existing = this.#promptsByHandle.get(handle);
    if (existing?.callId === call.id) return existing.isOpen;
    this.closePrompt(handle);
    const prompt = { callId: call.id, controller: new AbortController(), isOpen: true };
    this.#promptsByHandle.set(handle, prompt);
    const markClosed = (): void => {
      prompt.isOpen = false;
    };
    // If the prompt fails, the call can still be approved in a chat or the CLI.
    this.#requestDecision(call, caller, prompt.controller.signal).then(markClosed, markClosed);
    return true;
  }

  /** Cancels the prompt for `handle`, for example after the call was decided in a chat. */
  closePrompt(handle: string): void {
    const prompt = this.#promptsByHandle.get(handle);
    if (prompt?.isOpen) prompt.controller.abort('It is no longer waiting.');
    this.#promptsByHandle.delete(handle);
  }

  async #requestDecision(call: ToolCall, caller: McpCaller, signal: AbortSignal): Promise<void> {
    const { summary, fields, reason } = getApprovalDetails(call);
    const approved = await caller.requestConfirmation(
      `${summary}\n\n${formatCallArguments(call.tool, fields)}\n\n${reason}`,
      signal,
    );
    if (approved === undefined) return;
    const decision = { callId: call.id, personId: OWNER_ID, choice: approved ? 'approve' : 'deny' } as const;
    await submitApprovalDecision(
      await this.#backend.getContext(),
      await this.#backend.getNotifier(),
      decision,
    );
  }
}
