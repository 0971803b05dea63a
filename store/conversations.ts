import type { Selectable } from 'kysely';
import {
  type Conversation,
  type ConversationAddress,
  generateConversationId,
} from '../domain/conversations/conversation.ts';
import { type Db, lockRow } from './database.ts';
import type { Tables } from './schema/index.ts';

const ARCHIVED_ADDRESS_PREFIX = 'retired:';

function toConversation({ offer, ...row }: Selectable<Tables['conversations']>): Conversation {
  return {
    ...row,
    activeTools: JSON.parse(offer),
    isArchived: row.address.startsWith(ARCHIVED_ADDRESS_PREFIX),
  };
}

export async function findConversationByAddress(
  db: Db,
  channel: string,
  address: string,
): Promise<Conversation | undefined> {
  const row = await db
    .selectFrom('conversations')
    .selectAll()
    .where('channel', '=', channel)
    .where('address', '=', address)
    .executeTakeFirst();
  return row && toConversation(row);
}

/** Returns the conversation at `target`. One that belongs to another person is archived and replaced. */
export async function findOrCreateConversation(db: Db, target: ConversationAddress): Promise<Conversation> {
  const { channel, address, audience, personId } = target;
  const existing = await findConversationByAddress(db, channel, address);
  if (existing?.personId === personId) return existing;
  if (existing) {
    // The new owner of the account must not inherit its transcript or reminders.
    await db
      .updateTable('conversations')
      .set({ address: `${ARCHIVED_ADDRESS_PREFIX}${existing.id}` })
      .where('id', '=', existing.id)
      .execute();
  }
  await db
    .insertInto('conversations')
    .values({ id: generateConversationId(channel), channel, address, audience, personId })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  const created = await findConversationByAddress(db, channel, address);
  if (!created) throw new Error(`The new conversation on channel ${channel} was archived concurrently.`);
  return created;
}

export async function findConversation(db: Db, id: string): Promise<Conversation | undefined> {
  const row = await db.selectFrom('conversations').selectAll().where('id', '=', id).executeTakeFirst();
  return row && toConversation(row);
}

export async function getConversation(db: Db, id: string): Promise<Conversation> {
  const conversation = await findConversation(db, id);
  if (!conversation) throw new Error(`Conversation ${id} does not exist.`);
  return conversation;
}

/** Serializes changes to the transcript and turns of conversation `id` until `tx` ends. */
export function lockConversation(tx: Db, id: string): Promise<void> {
  return lockRow(tx, 'conversations', id);
}

/** Increments `lastSeq` by `count` and returns the first allocated `seq`. Holds the row lock until `tx` ends. */
export async function allocateSequenceNumbers(tx: Db, id: string, count: number): Promise<number> {
  const { lastSeq } = await tx
    .updateTable('conversations')
    .set((row) => ({ lastSeq: row('lastSeq', '+', count) }))
    .where('id', '=', id)
    .returning('lastSeq')
    .executeTakeFirstOrThrow();
  return lastSeq - count + 1;
}

/** Clears summaries and invalidates any in progress. The messages they covered are not summarized again. */
export async function clearSummaries(tx: Db, column: 'id' | 'personId', value: string): Promise<void> {
  await tx
    .updateTable('conversations')
    .set((row) => ({
      summary: '',
      summaryEnd: row.ref('windowStart'),
      summaryVersion: row('summaryVersion', '+', 1),
    }))
    .where(column, '=', value)
    .execute();
}

/** Stores `summary` and advances the window to `end`, unless `summaryVersion` changed since `snapshot`. */
export async function saveSummary(
  db: Db,
  snapshot: Conversation,
  end: number,
  summary: string,
): Promise<void> {
  await db
    .updateTable('conversations')
    .set((row) => ({
      summary,
      summaryEnd: end,
      summaryVersion: snapshot.summaryVersion + 1,
      windowStart: row.case().when('windowStart', '<', end).then(end).else(row.ref('windowStart')).end(),
    }))
    .where('id', '=', snapshot.id)
    .where('summaryVersion', '=', snapshot.summaryVersion)
    .execute();
}

export async function setActiveTools(db: Db, id: string, toolNames: readonly string[]): Promise<void> {
  await db
    .updateTable('conversations')
    .set({ offer: JSON.stringify(toolNames) })
    .where('id', '=', id)
    .execute();
}

/** Moves the start of the context window forward to `startSeq`, never backward. */
export async function advanceWindowStart(db: Db, id: string, startSeq: number): Promise<void> {
  await db
    .updateTable('conversations')
    .set({ windowStart: startSeq })
    .where('id', '=', id)
    .where('windowStart', '<', startSeq)
    .execute();
}

/** Whether the conversation has a stored message, or an outbox message whose key lacks `ignoredKeyPrefix`. */
export async function hasConversationActivity(
  db: Db,
  id: string,
  ignoredKeyPrefix: string,
): Promise<boolean> {
  const inbound = db.selectFrom('messages').select('id').where('conversationId', '=', id);
  const outbound = db
    .selectFrom('outbox')
    .select('id')
    // Lists every status, because `status` is the leading column of the outbox index.
    .where('status', 'in', ['draft', 'pending', 'sent', 'failed'])
    .where('conversationId', '=', id)
    .where('key', 'not like', `${ignoredKeyPrefix}%`);
  return (
    ((await inbound.limit(1).executeTakeFirst()) ?? (await outbound.limit(1).executeTakeFirst())) !==
    undefined
  );
}
