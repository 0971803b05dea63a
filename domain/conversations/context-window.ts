import { MAX_TOOL_RESULT_LENGTH } from '../tools/meta-tools.ts';
import type { MessageMetadata, MessagePatch, TranscriptEntry } from './transcript.ts';

type Transcript = readonly TranscriptEntry[];

export const MAX_WINDOW_MESSAGES = 150;
/**
 * Truncation keeps `retained` messages. It runs after the reply above `compactionThreshold` messages, and
 * before the model call above `max`.
 */
const MESSAGE_LIMITS = { retained: 30, compactionThreshold: 60, max: MAX_WINDOW_MESSAGES };
/** The same limits as fractions of the token budget. The gap between them keeps compaction infrequent. */
const BUDGET_FRACTIONS = { retained: 0.5, compactionThreshold: 0.85 };
/** Once an attachment is `maxAge` turns old, all attachments before the last `retained` turns are dropped. */
const ATTACHMENT_TURNS = { retained: 3, maxAge: 10 };
/** Reserved for the system prompt, the tool definitions and the summary. */
const OVERHEAD_TOKENS = 3500;
const MIN_RESULT_LENGTH = 200;

/** Limits on the transcript in one model request. */
export interface TokenBudget {
  readonly tokens: number;
  /** Maximum characters per tool result. */
  readonly maxResultLength: number;
}

/** Reserves a quarter of `contextTokens` for the response and for estimation error. */
export function getTokenBudget(contextTokens: number): TokenBudget {
  return {
    tokens: Math.max(contextTokens * 0.75 - OVERHEAD_TOKENS, contextTokens / 4),
    maxResultLength: Math.min(MAX_TOOL_RESULT_LENGTH, Math.floor((contextTokens * 3) / 8)),
  };
}

/** Assumes three UTF-8 bytes per token in any script, which overestimates for prose. */
function estimateTokens(entries: Transcript, maxResultLength: number): number {
  let bytes = 0;
  for (const { text, quote = '', attachments = [], memories = [], calls } of entries) {
    bytes += 100 + Buffer.byteLength(text) + Buffer.byteLength(quote) + 200 * memories.length;
    for (const { mediaType, base64 } of attachments)
      bytes += 5000 + (mediaType.startsWith('image/') ? 0 : base64.length / 30);
    for (const { input, result } of calls)
      bytes += 150 + Buffer.byteLength(JSON.stringify(input) + (result ?? '').slice(0, maxResultLength));
  }
  return bytes / 3;
}

/** Returns each `seq` at which a turn starts or resumes. A window can start only at one of these. */
function listTurnStartSeqs(transcript: Transcript): number[] {
  return transcript
    .filter(({ role, turnId }, index) => role !== 'assistant' && turnId !== transcript[index - 1]?.turnId)
    .map(({ seq }) => seq);
}

/**
 * Returns the first `seq` to keep. Keeps the last two turns, as a message often refers to the previous one.
 */
function findTruncationSeq(transcript: Transcript, budget: TokenBudget): number {
  const turnStartSeqs = listTurnStartSeqs(transcript).slice(0, -1);
  const oldestRetainedSeq = transcript.at(-MESSAGE_LIMITS.retained)?.seq ?? 0;
  const oldestRetainedTurnSeq = turnStartSeqs.findLast((startSeq) => startSeq <= oldestRetainedSeq) ?? 0;
  let tokens = 0;
  const lastExcludedEntry = transcript.findLast((entry) => {
    tokens += estimateTokens([entry], budget.maxResultLength);
    return tokens > budget.tokens * BUDGET_FRACTIONS.retained;
  });
  const minSeqByCount = transcript.length > MESSAGE_LIMITS.compactionThreshold ? oldestRetainedTurnSeq : 0;
  return (
    turnStartSeqs.find(
      (startSeq) => startSeq >= minSeqByCount && startSeq > (lastExcludedEntry?.seq ?? -1),
    ) ??
    turnStartSeqs.at(-1) ??
    0
  );
}

/** Returns the first `seq` to keep if the window exceeds a compaction threshold, otherwise `undefined`. */
export function findCompactionSeq(transcript: Transcript, budget: TokenBudget): number | undefined {
  const needsCompaction =
    transcript.length > MESSAGE_LIMITS.compactionThreshold ||
    estimateTokens(transcript, budget.maxResultLength) > budget.tokens * BUDGET_FRACTIONS.compactionThreshold;
  const truncationSeq = needsCompaction ? findTruncationSeq(transcript, budget) : 0;
  return truncationSeq > (transcript[0]?.seq ?? 0) ? truncationSeq : undefined;
}

export interface TruncatedWindow extends TokenBudget {
  readonly entries: Transcript;
  /** The first retained `seq`, or 0 if no entry was removed. */
  readonly startSeq: number;
}

/**
 * Reduces `transcript` to `budget` by removing old turns, then shortening tool results, then removing the
 * previous turn. Entries of `turnId` are always kept, so the result may still exceed the budget.
 */
export function truncateWindow(transcript: Transcript, turnId: string, budget: TokenBudget): TruncatedWindow {
  function buildWindow(startSeq: number, maxResultLength: number): TruncatedWindow {
    const entries = transcript.filter((entry) => entry.seq >= startSeq || entry.turnId === turnId);
    return {
      entries,
      startSeq,
      maxResultLength,
      tokens: estimateTokens(entries, maxResultLength),
    };
  }
  let candidate = buildWindow(0, budget.maxResultLength);
  if (candidate.tokens <= budget.tokens && transcript.length <= MESSAGE_LIMITS.max) return candidate;

  const stages = [
    { startSeq: findTruncationSeq(transcript, budget), minResultLength: budget.maxResultLength / 9 },
    { startSeq: listTurnStartSeqs(transcript).at(-1) ?? 0, minResultLength: MIN_RESULT_LENGTH },
  ];
  for (const { startSeq, minResultLength } of stages) {
    for (let limit = budget.maxResultLength; limit >= minResultLength; limit >>= 1) {
      candidate = buildWindow(startSeq, limit);
      if (candidate.tokens <= budget.tokens) return candidate;
    }
  }
  return candidate;
}

/** Returns patches that replace the attachments of `entries` with their names and `reason`. */
export function dropAttachments(
  entries: Transcript,
  reason: NonNullable<MessageMetadata['dropped']>['why'],
): MessagePatch[] {
  return entries.flatMap(({ seq, attachments = [] }) => {
    const dropped = { names: attachments.map(({ name }) => name), why: reason };
    return attachments.length > 0 ? { seq, metadata: { attachments: undefined, dropped } } : [];
  });
}

/** Attachments cost tokens in every request, so they are evicted earlier than text, also in batches. */
export function dropOldAttachments(transcript: Transcript, turnId: string): MessagePatch[] {
  const turnStartSeqs = listTurnStartSeqs(transcript);
  const dropOlderThan = (turnCount: number): MessagePatch[] =>
    dropAttachments(
      transcript.filter(
        (entry) => entry.seq < (turnStartSeqs.at(-turnCount) ?? 0) && entry.turnId !== turnId,
      ),
      'old',
    );
  return dropOlderThan(ATTACHMENT_TURNS.maxAge).length > 0 ? dropOlderThan(ATTACHMENT_TURNS.retained) : [];
}
