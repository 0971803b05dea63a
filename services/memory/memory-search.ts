import type { Memory } from '../../domain/memory.ts';
import { extractQueryTerms, extractTopicTerms } from '../../domain/text/search-terms.ts';
import type { Db } from '../../store/database.ts';
import { listMemoriesByIds, scoreMemories } from '../../store/memories.ts';

/** The number of top index matches that are loaded and re-ranked. */
const MAX_CANDIDATES = 200;
const MAX_RECALL_TERMS = 64;
const MAX_RECALL_LENGTH = 4000;

async function rankMemories(
  db: Db,
  personId: string,
  terms: readonly string[],
  category?: string,
): Promise<Memory[]> {
  const scores = await scoreMemories(db, personId, terms, MAX_CANDIDATES, category);
  // Among similar scores, important and short memories rank first.
  const computeWeight = ({ id, importance, text }: Memory): number =>
    ((scores.get(id) ?? 0) * (1 + importance / 4)) / (text.length + 50) ** 0.1;
  return (await listMemoriesByIds(db, [...scores.keys()], personId)).sort(
    (a, b) => computeWeight(b) - computeWeight(a),
  );
}

export function searchMemories(
  db: Db,
  personId: string,
  query: string,
  category?: string,
): Promise<Memory[]> {
  return rankMemories(db, personId, extractQueryTerms(query), category);
}

/** Requires a term overlap of 25% of the shorter text, or 50% if only one term is shared. */
function isRelevant({ text, tags }: Memory, messageTerms: ReadonlySet<string>): boolean {
  const memoryTerms = extractTopicTerms(text);
  const sharedCount = new Set(
    [...memoryTerms, ...extractTopicTerms(tags.join(' '))].filter((term) => messageTerms.has(term)),
  ).size;
  const overlapRatio = sharedCount / Math.max(1, Math.min(messageTerms.size, memoryTerms.length));
  return overlapRatio >= (sharedCount > 1 ? 0.25 : 0.5);
}

/** Returns the IDs of the memories relevant to `text`, best first; often none. For private turns only. */
export async function findRelevantMemoryIds(
  db: Db,
  personId: string,
  text: string,
  limit: number,
): Promise<number[]> {
  const terms = extractTopicTerms(text.slice(0, MAX_RECALL_LENGTH)).slice(0, MAX_RECALL_TERMS);
  if (terms.length === 0) return [];
  const messageTerms = new Set(terms);
  const ids: number[] = [];
  for (const memory of await rankMemories(db, personId, terms)) {
    if (ids.length < limit && isRelevant(memory, messageTerms)) ids.push(memory.id);
  }
  return ids;
}
