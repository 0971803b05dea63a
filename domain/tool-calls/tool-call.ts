import type { PolicyDecision } from '../policy/policy.ts';
import type { ToolEffect } from '../tools/tool.ts';
import type { TransitionTable } from '../transitions.ts';

export type ToolCallStatus = 'proposed' | 'waiting' | 'ready' | 'running' | TerminalCallStatus;

/** `refused` comes from the policy, `denied` from a person, and `skipped` from a stop, a pause or a cancellation. */
export type TerminalCallStatus = 'done' | 'failed' | 'unknown' | 'refused' | 'denied' | 'skipped';

export const TOOL_CALL_TRANSITIONS: TransitionTable<ToolCallStatus> = {
  // An allowed call is evaluated and claimed in one update. A local read needs no claim and completes directly.
  proposed: ['waiting', 'running', 'done', 'failed', 'refused', 'skipped'],
  waiting: ['ready', 'denied', 'skipped'],
  // Restoring a backup returns an allowed call to `proposed`, and makes an approved one `unknown`.
  ready: ['running', 'done', 'failed', 'unknown', 'refused', 'skipped', 'proposed'],
  // A retry claims a repeatable call again. `ready` releases the claim of a request that was not accepted.
  running: ['running', 'ready', 'done', 'failed', 'unknown', 'refused', 'skipped'],
  // An attempt that was presumed dead can still succeed.
  unknown: ['done'],
  done: [],
  failed: [],
  refused: [],
  denied: [],
  skipped: [],
};

export function isTerminalCallStatus(status: ToolCallStatus): status is TerminalCallStatus {
  return status !== 'proposed' && status !== 'waiting' && status !== 'ready' && status !== 'running';
}

/** What an approver is shown. Stored with the call when it is evaluated. */
export interface ApprovalDetails {
  readonly summary: string;
  /** The resolved arguments, with secret ones masked. */
  readonly fields: Readonly<Record<string, unknown>>;
  /** Why approval is required. */
  readonly reason: string;
  /** Whether an "always allow" rule would have waived this approval. */
  readonly offerAlways: boolean;
}

/** One call of a tool. It is the approval record, the write ledger entry and the audit trail. */
export interface ToolCall {
  readonly id: string;
  readonly turnId: string;
  /** The model step that proposed the call. Null for a direct call. */
  readonly messageId: number | null;
  readonly tool: string;
  /** The arguments as proposed. */
  readonly input: unknown;
  /** The arguments as resolved and evaluated by the policy. Only these are ever run. */
  readonly resolvedArgs: object | null;
  /** Whether the request that proposed the call contained untrusted content. */
  readonly hasUntrustedInput: boolean;
  readonly status: ToolCallStatus;
  readonly effect: ToolEffect | null;
  readonly verdict: PolicyDecision['verdict'] | null;
  /** Set if `verdict` is `ask`. */
  readonly approval: ApprovalDetails | null;
  readonly approverId: string | null;
  readonly decidedBy: string | null;
  readonly decidedAt: number | null;
  /** When to send the approval card, or send it again. */
  readonly remindAt: number | null;
  /** Whether a dedicated workflow is responsible for the call and has not finalized it yet. */
  readonly hasOwnWorkflow: boolean;
  /** How many times the call was claimed. */
  readonly attempts: number;
  /** The results of the completed steps of a multi-step write, by step name. */
  readonly steps: Readonly<Record<string, unknown>>;
  readonly result: string | null;
  /** Whether `result` is untrusted content. */
  readonly untrusted: boolean;
  readonly createdAt: number;
  readonly startedAt: number | null;
  readonly finishedAt: number | null;
}

/** Changes to a call that leave its status as it is. */
export type ToolCallUpdate = Partial<
  Omit<ToolCall, 'id' | 'turnId' | 'messageId' | 'tool' | 'hasUntrustedInput' | 'status' | 'createdAt'>
>;

export type ToolCallTransition = ToolCallUpdate & Pick<ToolCall, 'status'>;

export function getApprovalDetails({ id, approval }: ToolCall): ApprovalDetails {
  if (!approval) throw new Error(`Tool call ${id} did not request approval.`);
  return approval;
}
