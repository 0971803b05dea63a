import type { ToolCall } from '../../domain/tool-calls/tool-call.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import type { StopNotifier } from '../../services/conversations/stop-conversation.ts';

/** The MCP client of one request. */
export interface McpCaller {
  /** Aborts when the client stops waiting for the response. */
  readonly signal: AbortSignal;
  /** Whether the client cancelled the request, as opposed to timing out or disconnecting. */
  isCancelled(): boolean;
  reportProgress(progress: string): void;
  /** Asks the person a yes/no `question`, bypassing the client's model. Returns `undefined` if unanswered. */
  requestConfirmation(question: string, signal: AbortSignal): Promise<boolean | undefined>;
}

export type McpJobStatus =
  | { readonly state: 'running' }
  | { readonly state: 'waiting'; readonly call: ToolCall }
  | {
      readonly state: 'done' | 'failed';
      readonly text: string;
      readonly untrusted: boolean;
      readonly endedAt: number;
    };

/** Stored work that a client can poll: one tool call, or an agent request. */
export interface McpJob {
  readonly handle: string;
  getStatus(): Promise<McpJobStatus>;
  /** Signals the job's workflow to re-read the store. Idempotent. */
  signalWorkflow(notifier: WorkflowNotifier): Promise<void>;
  /** Returns whether anything was cancelled. Stores the cancellation before it calls `getNotifier`. */
  cancel(reason: string, getNotifier: () => Promise<WorkflowNotifier>): Promise<boolean>;
}

/** The response to a client. `handle` is set while the job is unfinished. */
export interface McpCallOutcome {
  readonly state: McpJobStatus['state'];
  readonly text: string;
  readonly handle?: string;
}

/**
 * Sends signals without waiting for the hub, which may take longer to start than a client waits. The store is
 * authoritative, so a lost signal only delays the end of a workflow.
 */
export function createBestEffortNotifier(
  getNotifier: () => Promise<WorkflowNotifier>,
): StopNotifier & Pick<WorkflowNotifier, 'cancelToolCall'> {
  async function sendSignal(send: (notifier: WorkflowNotifier) => Promise<void>): Promise<void> {
    getNotifier()
      .then(send)
      .catch(() => {});
  }
  return {
    signalStopTurn: (...args) => sendSignal((notifier) => notifier.signalStopTurn(...args)),
    signalToolCall: (...args) => sendSignal((notifier) => notifier.signalToolCall(...args)),
    cancelToolCall: (callId) => sendSignal((notifier) => notifier.cancelToolCall(callId)),
  };
}
