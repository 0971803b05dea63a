import type { TranscriptEntry } from './transcript.ts';

const MAX_SUMMARY_LENGTH = 2000;

export const SUMMARY_PROMPT = `Rewrite the summary of a conversation so that it also covers the new messages, in under 250 words.
Keep the person's standing wishes, decisions, open tasks, names, ids and dates. Drop small talk. Answer with the summary alone.`;

function formatSpeakerLine(speaker: string, text: string, maxLength: number): string[] {
  const normalizedText = text.replace(/\s+/g, ' ').trim();
  return normalizedText ? [`${speaker}: ${normalizedText.slice(0, maxLength).toWellFormed()}`] : [];
}

/**
 * Summaries are treated as trusted, so this omits all untrusted content: tool results, notices, quotes, and
 * model output generated while untrusted content was in the request.
 */
function formatEntryLines(
  { role, text, untrusted, hasUntrustedInput, calls }: TranscriptEntry,
  maxLength: number,
): string[] {
  if (role === 'user') return untrusted ? [] : formatSpeakerLine('Person', text, maxLength);
  const completedCalls = calls.filter(
    (call) => call.status === 'done' && call.requiredApproval === (role === 'outcome'),
  );
  return [
    ...(role === 'assistant' && !hasUntrustedInput ? formatSpeakerLine('Assistant', text, maxLength) : []),
    ...formatSpeakerLine(
      'Tools run',
      [...new Set(completedCalls.map(({ tool }) => tool))].join(', '),
      maxLength,
    ),
  ];
}

/** Joins the longest suffix of `lines` that fits in `maxLength` characters. */
function joinTrailingLines(lines: readonly string[], maxLength: number): string {
  let remainingLength = maxLength;
  const lastExcludedIndex = lines.findLastIndex((line) => {
    remainingLength -= line.length + 1;
    return remainingLength < 0;
  });
  return lines.slice(lastExcludedIndex + 1).join('\n');
}

/** Builds the input of a summarization request. Returns '' if `entries` have no trusted content. */
export function buildSummaryInput(
  summary: string,
  entries: readonly TranscriptEntry[],
  maxLength: number,
): string {
  const lines = entries.flatMap((entry) => formatEntryLines(entry, 800));
  return lines.length > 0
    ? `Summary so far:\n${summary || '(none)'}\n\nNew messages:\n${joinTrailingLines(lines, maxLength)}`
    : '';
}

export function truncateSummary(text: string, maxLength = MAX_SUMMARY_LENGTH): string {
  return text.trim().slice(0, maxLength).toWellFormed();
}

/** Summarizes without a model: the truncated previous `summary`, then the most recent user requests. */
export function buildFallbackSummary(summary: string, entries: readonly TranscriptEntry[]): string {
  const newRequests = entries
    .filter(({ role }) => role === 'user')
    .flatMap((entry) => formatEntryLines(entry, 140));
  const previousLines = summary.split('\n');
  const retainedSummary = truncateSummary(
    previousLines.filter((line) => !line.startsWith('Person: ')).join('\n'),
    MAX_SUMMARY_LENGTH * 0.6,
  );
  const requests = [...previousLines.filter((line) => line.startsWith('Person: ')), ...newRequests];
  return `${retainedSummary}\n${joinTrailingLines(requests, MAX_SUMMARY_LENGTH - retainedSummary.length)}`.trim();
}
