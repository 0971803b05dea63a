import { truncateText } from '../../domain/text/format.ts';
import type { ToolContext } from '../../domain/tools/tool.ts';

const CLOCK_SKEW_MS = 10 * 60_000;

function formatMarker(context: ToolContext): string {
  return `<!-- conductor:${context.idempotencyKey} -->`;
}

/** GitHub accepts no idempotency key, so the key is appended to `body` as an HTML comment. */
export function appendMarker(body: string | undefined, context: ToolContext): string {
  return body ? `${body}\n\n${formatMarker(context)}` : formatMarker(context);
}

export function findByMarker<T extends { body?: string | null }>(
  items: readonly T[],
  context: ToolContext,
): T | undefined {
  return items.find((item) => item.body?.includes(formatMarker(context)));
}

/** Lower bound for GitHub's timestamp of this call's write, allowing for clock skew. */
export function getEarliestWriteTime(context: ToolContext): string {
  return new Date(context.proposedAt - CLOCK_SKEW_MS).toISOString();
}

export function stripMarkerAndTruncate(body: string | null | undefined, maxLength: number): string {
  return truncateText((body ?? '').replace(/<!-- conductor:[\w-]+ -->/g, '').trim(), maxLength);
}
