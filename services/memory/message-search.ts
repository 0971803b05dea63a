import type { CallerScope, MessageSearchResult } from '../../domain/memory.ts';
import { extractIndexTerms, extractQueryTerms } from '../../domain/text/search-terms.ts';
import type { Db } from '../../store/database.ts';
import { findMatchingMessages, MAX_INDEXED_LENGTH } from '../../store/message-search.ts';

const EXCERPT_LENGTH = 500;

/** Returns the substring of `text` that contains the most `terms`. */
function extractExcerpt(text: string, terms: readonly string[]): string {
  if (text.length <= EXCERPT_LENGTH) return text;
  let best = { start: 0, matchCount: 0 };
  for (let start = 0; start < Math.min(text.length, MAX_INDEXED_LENGTH); start += EXCERPT_LENGTH / 2) {
    const matchCount = extractIndexTerms(text.slice(start, start + EXCERPT_LENGTH)).filter((term) =>
      terms.includes(term),
    ).length;
    if (matchCount > best.matchCount) best = { start, matchCount };
  }
  const end = best.start + EXCERPT_LENGTH;
  return `${best.start > 0 ? '…' : ''}${text.slice(best.start, end)}${end < text.length ? '…' : ''}`;
}

/** Returns the best matches, and the IDs of the memories stored in their turns, which the matches may quote. */
export async function searchMessages(
  db: Db,
  caller: CallerScope,
  query: string,
  limit: number,
  signal?: AbortSignal,
): Promise<{ messages: MessageSearchResult[]; memoryIds: number[] }> {
  const terms = extractQueryTerms(query);
  const { matches, storedMemories } = await findMatchingMessages(db, caller, terms, signal);
  // Excludes the current turn, and every turn that stored a memory that has since been deleted.
  const excludedTurnIds = new Set<string | null>([
    caller.turnId,
    ...storedMemories.filter(({ memoryId }) => memoryId === null).map(({ turnId }) => turnId),
  ]);
  const topMatches = matches.filter(({ turnId }) => !excludedTurnIds.has(turnId)).slice(0, limit);
  return {
    messages: topMatches.map(({ text, role, authorName, personId, channel, createdAt, untrusted }) => ({
      excerpt: extractExcerpt(text, terms),
      author: role === 'user' ? (authorName ?? 'someone') : null,
      channel,
      createdAt,
      // An assistant reply may repeat untrusted content from its request.
      untrusted: untrusted || role !== 'user' || personId !== caller.personId,
    })),
    memoryIds: storedMemories
      .filter(({ turnId }) => topMatches.some((match) => match.turnId === turnId))
      .flatMap(({ memoryId }) => memoryId ?? []),
  };
}
