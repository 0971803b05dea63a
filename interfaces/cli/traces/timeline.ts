import { formatLocalTime } from '../../../domain/text/format.ts';
import type { ToolEvent, Trace, TraceEvent } from '../../../domain/trace.ts';
import type { RunRecord } from '../../../services/traces/run-record.ts';
import { formatTable } from '../output.ts';

const BAR_WIDTH = 16;
const MAX_EXCERPT_LENGTH = 160;

export function formatExcerpt(text: string, maxLength = MAX_EXCERPT_LENGTH): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return line.length > maxLength ? `${line.slice(0, maxLength).toWellFormed()}…` : line;
}

export function formatElapsedTime(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 3_600_000)} h`;
}

/** Formats a run as text: a mission's stages, then each event on a shared time axis. */
export function formatTimeline(record: RunRecord, timezone: string): string {
  const { id, kind, status, channel, createdAt, finishedAt, stages, labels = {} } = record;
  const totalMs = Math.max(1, (finishedAt ?? Date.now()) - createdAt);
  const getColumn = (time: number): number =>
    Math.max(0, Math.min(BAR_WIDTH - 1, Math.floor(((time - createdAt) / totalMs) * BAR_WIDTH)));

  function formatTraceLines(trace: Trace): string[] {
    return trace.events.flatMap((event) => {
      const durationMs =
        event.type === 'message' ? 0 : (event.ms ?? 0) + (event.type === 'tool' ? event.waitedMs : 0);
      const bar = '█'
        .repeat(getColumn(event.at + durationMs) - getColumn(event.at) + 1)
        .padStart(getColumn(event.at + durationMs) + 1, '·')
        .padEnd(BAR_WIDTH, '·');
      const [firstLine, ...detailLines] = formatEvent(event);
      return [
        `${formatElapsedTime(Math.max(0, event.at - createdAt)).padStart(8)} ${bar} ${firstLine}`,
        ...detailLines.map((line) => `${' '.repeat(BAR_WIDTH + 12)}${line}`),
      ];
    });
  }

  return [
    `${kind} ${id}: ${status}, on ${channel}, ${formatLocalTime(createdAt, timezone)}, ${formatElapsedTime(totalMs)}`,
    ...(record.objective ? [formatExcerpt(record.objective)] : []),
    ...(stages
      ? [
          '',
          formatTable(
            stages.flatMap((stage) => [
              [stage.name, stage.status, stage.agent],
              ...stage.events.map((event) => ['', '', `  ${formatExcerpt(event)}`]),
            ]),
          ),
        ]
      : []),
    ...(record.events.length > 0 ? ['', ...formatTraceLines(record)] : []),
    ...record.children.flatMap((child) => [
      '',
      `${labels[child.id] ?? child.id}: ${child.status}`,
      ...formatTraceLines(child),
    ]),
    ...(record.reason ? ['', record.reason] : []),
  ].join('\n');
}

function formatEvent(event: TraceEvent): string[] {
  if (event.type === 'message') return [`message  ${formatExcerpt(event.text)}`];
  if (event.type === 'tool') return formatToolEvent(event);
  const details = [
    event.model,
    `${event.tokens} tokens`,
    event.ms !== undefined && formatElapsedTime(event.ms),
  ].filter(Boolean);
  return [`model    ${details.join(', ')}`, ...(event.text ? [formatExcerpt(event.text)] : [])];
}

function formatToolEvent({
  tool,
  args,
  decision,
  decidedBy,
  waitedMs,
  attempts,
  status,
  result,
  ms,
}: ToolEvent): string[] {
  const details = [
    decision && `policy: ${decision}`,
    decidedBy && `decided by ${decidedBy} after ${formatElapsedTime(waitedMs)}`,
    attempts > 1 && `${attempts} attempts`,
    ms !== undefined && formatElapsedTime(ms),
  ].filter(Boolean);
  return [
    `${tool}  ${formatExcerpt(JSON.stringify(args))}`,
    `${status}${details.length > 0 ? ` (${details.join(', ')})` : ''}${result ? `: ${formatExcerpt(result)}` : ''}`,
  ];
}
