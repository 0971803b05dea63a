import { OWNER_ID } from '../../../domain/person.ts';
import { formatCallArguments } from '../../../domain/tool-calls/approval-card.ts';
import {
  type ApprovalDetails,
  getApprovalDetails,
  type ToolCall,
} from '../../../domain/tool-calls/tool-call.ts';
import {
  type ApprovalDecision,
  submitApprovalDecision,
} from '../../../services/approvals/submit-decision.ts';
import type { Cli } from '../cli.ts';
import { printToStdout } from '../output.ts';

export interface ApprovalRequest extends ApprovalDetails {
  readonly id: string;
  readonly tool: string;
  readonly askedAt: string;
}

export function toApprovalRequest(call: ToolCall): ApprovalRequest {
  return {
    id: call.id,
    tool: call.tool,
    askedAt: new Date(call.createdAt).toISOString(),
    ...getApprovalDetails(call),
  };
}

export function formatApprovalRequest({ id, tool, summary, fields, reason }: ApprovalRequest): string {
  const details = `${formatCallArguments(tool, fields)}\n${reason}`.replace(/^/gm, '  ');
  return `Approval needed (${id}): ${summary.replace(/\s+/g, ' ')}\n${details}`;
}

export function formatApprovalInstructions(id: string): string {
  return `Run \`conductor approve ${id}\` or \`conductor deny ${id}\`. It waits as long as it takes.`;
}

/** Prompts for a decision on `request` and records it. Returns false if the user defers or cancels. */
export async function promptForDecision(cli: Cli, request: ApprovalRequest): Promise<boolean> {
  const { isCancel, select } = await import('@clack/prompts');
  printToStdout(formatApprovalRequest(request));
  const choice = await select<ApprovalDecision['choice'] | 'later'>({
    message: 'Run it?',
    initialValue: 'later',
    options: [
      { value: 'approve', label: 'Approve' },
      ...(request.offerAlways ? [{ value: 'always' as const, label: 'Always allow' }] : []),
      { value: 'deny', label: 'Deny' },
      { value: 'later', label: 'Decide later' },
    ],
  });
  if (isCancel(choice) || choice === 'later') return false;
  await submitApprovalDecision(await cli.getContext(), await cli.getNotifier(), {
    callId: request.id,
    personId: OWNER_ID,
    choice,
  });
  return true;
}
