import type { MessageButton } from '../channels/channel.ts';
import { escapeMarkdown, formatCodeBlock } from '../text/format.ts';
import type { ApprovalDetails, ToolCallStatus } from './tool-call.ts';

export interface ApprovalCard {
  /** Markdown. */
  readonly text: string;
  readonly buttons: readonly MessageButton[];
}

export interface ApprovalCardData {
  readonly id: string;
  readonly tool: string;
  readonly status: ToolCallStatus;
  readonly approval: ApprovalDetails;
  /** The requester's name, if the requester is not the approver. */
  readonly requestedBy?: string;
  readonly decidedBy?: string;
}

const OUTCOME_LABELS: Partial<Record<ToolCallStatus, string>> = {
  done: 'done',
  failed: 'it failed',
  unknown: 'its outcome is unknown',
  refused: 'no longer permitted, so not run',
  skipped: 'stopped before it ran',
};

export function formatApprovalStatus({
  status,
  decidedBy,
}: Pick<ApprovalCardData, 'status' | 'decidedBy'>): string {
  if (status === 'waiting') return 'Approval needed';
  if (!decidedBy) return 'Withdrawn';
  return status === 'denied'
    ? `Denied by ${decidedBy}`
    : `Approved by ${decidedBy}, ${OUTCOME_LABELS[status] ?? 'running'}`;
}

export function renderApprovalCard(data: ApprovalCardData): ApprovalCard {
  const { id, approval } = data;
  const headerBlocks = [
    `**${escapeMarkdown(formatApprovalStatus(data))}:** ${escapeMarkdown(approval.summary)}`,
    ...(data.requestedBy ? [`Asked by ${escapeMarkdown(data.requestedBy)}.`] : []),
    formatCodeBlock(formatCallArguments(data.tool, approval.fields)),
  ];
  if (data.status !== 'waiting') return { text: headerBlocks.join('\n\n'), buttons: [] };
  return {
    text: [...headerBlocks, approval.reason, `\`/approve ${id}\` or \`/deny ${id} [reason]\``].join('\n\n'),
    buttons: [
      { label: 'Approve', command: `/approve ${id}` },
      { label: 'Deny', command: `/deny ${id}` },
      ...(approval.offerAlways ? [{ label: 'Always allow', command: `/always ${id}` }] : []),
    ],
  };
}

/** Characters that hide or reorder text, except the joiners that emoji and some scripts require. */
const INVISIBLE_CHARACTER_PATTERN = /[^\P{Cc}\n\t]|[^\P{Cf}\u200c\u200d]|[\u2028\u2029]/gu;

/** Formats `fields` untruncated. Continuation lines are indented so that a value cannot spoof a field. */
export function formatCallArguments(tool: string, fields: ApprovalDetails['fields']): string {
  const lines = Object.entries(fields).map(([name, value]) => {
    const text = `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`;
    return text.replaceAll('\n', '\n  | ');
  });
  return [tool, ...lines]
    .join('\n')
    .replace(INVISIBLE_CHARACTER_PATTERN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}
