import { createHash } from 'node:crypto';
import { type Insertable, sql } from 'kysely';
import type { TranscriptEntry } from '../domain/conversations/transcript.ts';
import type { Memory, NewMemory } from '../domain/memory.ts';
import { extractIndexTerms } from '../domain/text/search-terms.ts';
import type { ToolCall } from '../domain/tool-calls/tool-call.ts';
import { type Db, isSqlite } from './database.ts';
import { toSqlBoolean } from './schema/columns.ts';
import type { Tables } from './schema/index.ts';
import { buildIndexEntry, rankMatches } from './search-index.ts';
import { toToolCall } from './tool-calls.ts';

function computeDigest(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

function getCategoryTerm(category: string): string {
  return computeDigest(category).slice(0, 16);
}

/** Converts `memory` to its row, including the index entry. */
export function toMemoryRow(personId: string, memory: NewMemory): Insertable<Tables['memories']> {
  const { text, category, importance, tags } = memory;
  return {
    personId,
    text,
    category,
    importance,
    digest: computeDigest(text),
    tags: JSON.stringify(tags),
    outside: toSqlBoolean(memory.untrusted),
    terms: buildIndexEntry(personId, [
      ...extractIndexTerms([text, category, ...tags].join(' ')),
      getCategoryTerm(category),
    ]),
    createdAt: Date.now(),
  };
}

/** Returns the existing memories in the order of `ids`, restricted to `personId` if given. */
export async function listMemoriesByIds(
  db: Db,
  ids: readonly number[],
  personId?: string,
): Promise<Memory[]> {
  if (ids.length === 0) return [];
  const rows = await db
    .selectFrom('memories')
    .select(['id', 'personId', 'text', 'category', 'importance', 'tags', 'outside', 'createdAt'])
    .where('id', 'in', ids)
    .execute();
  const rowsById = new Map<number, Memory>();
  for (const { personId: ownerId, outside, ...row } of rows) {
    if (ownerId === (personId ?? ownerId))
      rowsById.set(row.id, { ...row, tags: JSON.parse(row.tags), untrusted: outside === 1 });
  }
  return ids.flatMap((id) => rowsById.get(id) ?? []);
}

/** Stores `memory`, or updates the person's memory with the same text. Returns its ID. */
export async function saveMemory(db: Db, personId: string, memory: NewMemory): Promise<number> {
  const row = toMemoryRow(personId, memory);
  const { id } = await db
    .insertInto('memories')
    .values(row)
    .onConflict((conflict) => conflict.columns(['personId', 'digest']).doUpdateSet(row))
    .returning('id')
    .executeTakeFirstOrThrow();
  return id;
}

/** Lists a person's memories, newest first. `before` is an exclusive upper bound for the ID. */
export async function listMemories(
  db: Db,
  personId: string,
  limit: number,
  { category, before }: { readonly category?: string; readonly before?: number },
): Promise<Memory[]> {
  let query = db.selectFrom('memories').select('id').where('personId', '=', personId);
  if (category) query = query.where('category', '=', category);
  if (before) query = query.where('id', '<', before);
  const rows = await query.orderBy('id', 'desc').limit(limit).execute();
  return listMemoriesByIds(
    db,
    rows.map(({ id }) => id),
  );
}

/** Returns the index scores of a person's best matches for `terms`, by memory ID. */
export function scoreMemories(
  db: Db,
  personId: string,
  terms: readonly string[],
  limit: number,
  category?: string,
): Promise<Map<number, number>> {
  const requiredTerm = category && getCategoryTerm(category);
  return rankMatches(db, { table: 'memories', scope: personId, terms, requiredTerm }, limit);
}

/** Deletes a person's memory and its index terms. Returns whether it existed. */
export async function deleteMemory(tx: Db, personId: string, id: number): Promise<boolean> {
  const deletion = tx.deleteFrom('memories').where('id', '=', id).where('personId', '=', personId);
  if (!(await deletion.returning('id').executeTakeFirst())) return false;
  // Deleted terms remain in FTS5 segments until they are merged.
  if (isSqlite(tx)) await sql`insert into memoriesIndex (memoriesIndex) values ('optimize')`.execute(tx);
  return true;
}

/** Records that call `callId` contains a copy of each memory. `isSource` marks the call that stored it. */
export async function recordMemoryReferences(
  db: Db,
  callId: string,
  memoryIds: readonly number[],
  isSource = false,
): Promise<void> {
  if (memoryIds.length === 0) return;
  await db
    .insertInto('memoryCalls')
    .values(memoryIds.map((memoryId) => ({ memoryId, callId, stored: toSqlBoolean(isSource) })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Returns the ID of a memory that call `callId` references, even if that memory was deleted. */
export async function findReferencedMemoryId(db: Db, callId: string): Promise<number | undefined> {
  return (
    await db.selectFrom('memoryCalls').select('memoryId').where('callId', '=', callId).executeTakeFirst()
  )?.memoryId;
}

export async function listCallsReferencingMemory(db: Db, memoryId: number): Promise<ToolCall[]> {
  const callIds = db.selectFrom('memoryCalls').select('callId').where('memoryId', '=', memoryId);
  return (await db.selectFrom('calls').selectAll().where('id', 'in', callIds).execute()).map(toToolCall);
}

/** Returns the IDs of the turns in `entries` that stored, read or recalled a memory that is now deleted. */
export async function findTurnsWithDeletedMemories(
  db: Db,
  entries: readonly TranscriptEntry[],
): Promise<Set<string | null>> {
  const turnIds = [...new Set(entries.flatMap(({ turnId }) => turnId ?? []))];
  if (turnIds.length === 0) return new Set();
  const fromCalls = await db
    .selectFrom('calls')
    .innerJoin('memoryCalls', 'callId', 'calls.id')
    .select(['turnId', 'memoryId'])
    .where('turnId', 'in', turnIds)
    .execute();
  const recalled = entries.flatMap(({ turnId, memories = [] }) =>
    memories.map((memoryId) => ({ turnId, memoryId })),
  );
  const references = [...fromCalls, ...recalled];
  const existing = await listMemoriesByIds(db, [...new Set(references.map(({ memoryId }) => memoryId))]);
  const existingIds = new Set(existing.map(({ id }) => id));
  return new Set(references.filter(({ memoryId }) => !existingIds.has(memoryId)).map(({ turnId }) => turnId));
}
