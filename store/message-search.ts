import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { TranscriptEntry } from '../domain/conversations/transcript.ts';
import type { CallerScope } from '../domain/memory.ts';
import { extractIndexTerms } from '../domain/text/search-terms.ts';
import type { Db } from './database.ts';
import { buildIndexEntry, rankMatches } from './search-index.ts';

const BATCH_SIZE = 500;
const MAX_CANDIDATES = 200;
export const MAX_INDEXED_LENGTH = 20_000;

/** Each group conversation is one scope. All private conversations of a person share one scope. */
function getSearchScope({ audience, personId, conversationId }: CallerScope): {
  name: string;
  column: 'id' | 'personId';
  value: string;
} {
  return audience === 'group'
    ? { name: `group ${conversationId}`, column: 'id', value: conversationId ?? '' }
    : { name: `person ${personId}`, column: 'personId', value: personId };
}

/**
 * Indexes the messages added since the last search, so that turns have no indexing cost. Each batch is
 * committed, so a retry after a timeout resumes where this attempt stopped.
 */
async function indexNewMessages(db: Db, caller: CallerScope, signal?: AbortSignal): Promise<void> {
  const scope = getSearchScope(caller);
  const conversations = await db
    .selectFrom('conversations')
    .select(['id', 'lastSeq'])
    .select((conversation) =>
      conversation
        .selectFrom('messageTerms')
        .select(({ fn }) => fn.max('seq').as('seq'))
        .whereRef('conversationId', '=', 'conversations.id')
        .as('lastIndexedSeq'),
    )
    .where('audience', '=', caller.audience)
    .where(scope.column, '=', scope.value)
    .execute();
  for (const { id: conversationId, lastSeq, lastIndexedSeq } of conversations) {
    for (let afterSeq = lastIndexedSeq ?? -1; afterSeq < lastSeq; afterSeq += BATCH_SIZE) {
      const messages = await db
        .selectFrom('messages')
        .select(['id', 'seq', 'role', 'text'])
        .where('conversationId', '=', conversationId)
        .where('seq', '>', afterSeq)
        .where('seq', '<=', Math.min(afterSeq + BATCH_SIZE, lastSeq))
        .execute();
      const rows = messages.map(({ id, seq, role, text }) => {
        const terms = role === 'outcome' ? [] : extractIndexTerms(text.slice(0, MAX_INDEXED_LENGTH));
        return { id, conversationId, seq: seq ?? 0, terms: buildIndexEntry(scope.name, terms) };
      });
      if (rows.length > 0)
        await db
          .insertInto('messageTerms')
          .values(rows)
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      await yieldToEventLoop(undefined, { signal });
    }
  }
}

interface MessageMatch
  extends Pick<TranscriptEntry, 'role' | 'personId' | 'turnId' | 'text' | 'untrusted' | 'createdAt'> {
  readonly channel: string;
  readonly authorName: string | null;
}

interface MessageMatches {
  /** Best first. */
  readonly matches: readonly MessageMatch[];
  /** The memories stored in the turns of `matches`. `memoryId` is null for one that was deleted. */
  readonly storedMemories: readonly { readonly turnId: string; readonly memoryId: number | null }[];
}

/** Searches the messages in the scope of `caller`. */
export async function findMatchingMessages(
  db: Db,
  caller: CallerScope,
  terms: readonly string[],
  signal?: AbortSignal,
): Promise<MessageMatches> {
  await indexNewMessages(db, caller, signal);
  const scope = getSearchScope(caller);
  const scores = await rankMatches(db, { table: 'messageTerms', scope: scope.name, terms }, MAX_CANDIDATES);
  const ids = [...scores.keys()];
  if (ids.length === 0) return { matches: [], storedMemories: [] };

  // The limit makes SQLite evaluate this subquery first, instead of scanning every message in the scope.
  const candidates = db.selectFrom('messages').selectAll().where('id', 'in', ids).limit(MAX_CANDIDATES);
  const rows = await db
    .selectFrom(candidates.as('messages'))
    .innerJoin('conversations', 'conversations.id', 'messages.conversationId')
    .leftJoin('people', 'people.id', 'messages.personId')
    .select([
      'messages.id',
      'messages.role',
      'messages.personId',
      'turnId',
      'text',
      'outside',
      'createdAt',
      'channel',
      'name as authorName',
    ])
    .where('audience', '=', caller.audience)
    .where(`conversations.${scope.column}`, '=', scope.value)
    .execute();
  const storedMemories = await db
    .selectFrom('calls')
    .innerJoin('memoryCalls', 'callId', 'calls.id')
    .leftJoin('memories', 'memories.id', 'memoryCalls.memoryId')
    .select(['turnId', 'memories.id as memoryId'])
    .where('turnId', 'in', db.selectFrom('messages').select('turnId').where('id', 'in', ids))
    .where('stored', '=', 1)
    .execute();

  const matches = rows
    .sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id))
    .map(({ outside, ...row }) => ({ ...row, untrusted: outside === 1 }));
  return { matches, storedMemories };
}
