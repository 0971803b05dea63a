import { escapeMarkdown } from '../text/format.ts';
import type { ToolCallStatus } from './tool-call.ts';

const STATUS_LABELS: Readonly<Record<ToolCallStatus, string>> = {
  done: 'done',
  failed: 'failed',
  unknown: 'outcome unknown',
  refused: 'refused',
  denied: 'denied',
  skipped: 'not run',
  proposed: 'not run',
  ready: 'not run',
  waiting: 'waiting for approval',
  running: 'already under way',
};

/** Summarizes a turn's tool calls from their stored statuses, not from the model's claims. */
export function formatToolCallSummary(
  calls: readonly { readonly tool: string; readonly status: ToolCallStatus }[],
): string {
  if (calls.length === 0) return 'No tool was run.';
  const counts = new Map<string, number>();
  for (const { tool, status } of calls) {
    const line = `${escapeMarkdown(tool)}: ${STATUS_LABELS[status]}`;
    counts.set(line, (counts.get(line) ?? 0) + 1);
  }
  const lines = [...counts].map(([line, count]) => `- ${line}${count > 1 ? ` (${count} times)` : ''}`);
  return ['What was done:', ...lines].join('\n');
}
