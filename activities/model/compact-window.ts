import {
  findCompactionSeq,
  getTokenBudget,
  MAX_WINDOW_MESSAGES,
} from '../../domain/conversations/context-window.ts';
import {
  buildFallbackSummary,
  buildSummaryInput,
  SUMMARY_PROMPT,
  truncateSummary,
} from '../../domain/conversations/summary.ts';
import type { TranscriptEntry } from '../../domain/conversations/transcript.ts';
import { toConductorError } from '../../domain/errors.ts';
import type { ActivityAttempt, TurnRef } from '../../domain/workflow-contract.ts';
import { type AuxiliaryRequest, callFastModel } from '../../services/models/usage-tracking.ts';
import { getConversation, saveSummary } from '../../store/conversations.ts';
import type { Db } from '../../store/database.ts';
import { findTurnsWithDeletedMemories } from '../../store/memories.ts';
import { loadTranscriptRange, loadWindow } from '../../store/transcripts.ts';
import { getTurn } from '../../store/turns.ts';
import type { ActivityContext } from '../activity-context.ts';

const MAX_SUMMARIZED_ENTRIES = 200;
const SUMMARY_TIMEOUT_MS = 60_000;

/**
 * Truncates an oversized window after a reply and summarizes the evicted entries, so that the cached prompt
 * prefix changes only once.
 */
export async function compactWindow(
  context: ActivityContext,
  { signal }: ActivityAttempt,
  { turnId }: TurnRef,
): Promise<void> {
  const { db } = context;
  const turn = await getTurn(db, turnId);
  const [primaryModel] = await context.getModels();
  if (!turn.conversationId || !primaryModel) return;
  const conversation = await getConversation(db, turn.conversationId);
  const { id, audience, windowStart, summary, summaryEnd } = conversation;
  const window = await loadWindow(db, id);
  const end = Math.max(
    windowStart,
    findCompactionSeq(window, getTokenBudget(primaryModel.contextTokens)) ?? 0,
  );
  if (end <= summaryEnd) return;

  // In a group, each person's messages are untrusted content for the others, so none is summarized.
  const start = Math.max(summaryEnd, end - MAX_SUMMARIZED_ENTRIES);
  const entries = audience === 'group' ? [] : await loadEvictedEntries(db, id, { start, end }, window);
  const modelSummary = await summarizeEntries(context, { usageOwner: turn, signal }, summary, entries);
  await saveSummary(db, conversation, end, modelSummary || buildFallbackSummary(summary, entries));
}

/**
 * Loads the entries to summarize, excluding turns that used a deleted memory. If there are such turns, all
 * assistant text is removed too, because the model may have repeated the memory in a nearby turn.
 */
async function loadEvictedEntries(
  db: Db,
  conversationId: string,
  { start, end }: { readonly start: number; readonly end: number },
  window: readonly TranscriptEntry[],
): Promise<TranscriptEntry[]> {
  const pastEntries = await loadTranscriptRange(db, conversationId, start - MAX_WINDOW_MESSAGES, end);
  const excludedTurnIds = await findTurnsWithDeletedMemories(db, [...pastEntries, ...window]);
  return pastEntries
    .filter(({ seq, turnId }) => seq >= start && !excludedTurnIds.has(turnId))
    .map((entry) =>
      excludedTurnIds.size > 0 && entry.role === 'assistant' ? { ...entry, text: '' } : entry,
    );
}

/** Returns '' if no model produced a summary. */
async function summarizeEntries(
  context: ActivityContext,
  { usageOwner, signal }: Pick<AuxiliaryRequest, 'usageOwner' | 'signal'>,
  summary: string,
  entries: readonly TranscriptEntry[],
): Promise<string> {
  const model = await context.getFastModel();
  const text = model && buildSummaryInput(summary, entries, getTokenBudget(model.contextTokens).tokens);
  if (!text) return '';
  try {
    const timeoutSignal = AbortSignal.any([signal, AbortSignal.timeout(SUMMARY_TIMEOUT_MS)]);
    const request = {
      usageOwner,
      purpose: 'summary',
      system: SUMMARY_PROMPT,
      text,
      signal: timeoutSignal,
    };
    const reply = await callFastModel(context, model, request);
    return reply.stop === 'refusal' ? '' : truncateSummary(reply.text);
  } catch (error) {
    signal.throwIfAborted();
    context.log.warn(
      { turnId: usageOwner.id, kind: toConductorError(error).code },
      'Model summarization failed; using the fallback summary',
    );
    return '';
  }
}
