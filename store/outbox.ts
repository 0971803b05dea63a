import type { Insertable, Selectable } from 'kysely';
import type { MessageButton } from '../domain/channels/channel.ts';
import type {
  DeliveryProgress,
  OutboxMessage,
  OutboxStatus,
} from '../domain/conversations/outbox-message.ts';
import type { ApprovalCard } from '../domain/tool-calls/approval-card.ts';
import { type Db, withTransaction } from './database.ts';
import type { Tables } from './schema/index.ts';
import { findTurn, lockTurn } from './turns.ts';

export interface NewOutboxMessage extends Pick<OutboxMessage, 'key' | 'conversationId' | 'kind' | 'text'> {
  readonly buttons?: readonly MessageButton[];
  readonly turnId?: string;
  readonly callId?: string;
}

type OutboxRow = Selectable<Tables['outbox']>;

interface StoredPart {
  readonly ref: string;
  readonly digest: string;
}

function toOutboxMessage({ buttons, refs, begun, ...row }: OutboxRow): OutboxMessage {
  const storedParts: StoredPart[] = JSON.parse(refs);
  return {
    ...row,
    buttons: JSON.parse(buttons),
    sentParts: storedParts.map(({ ref, digest }) => ({ platformMessageId: ref, digest })),
    startedPartCount: begun,
  };
}

function toProgressColumns({
  sentParts,
  startedPartCount,
}: DeliveryProgress): Pick<OutboxRow, 'refs' | 'begun'> {
  const storedParts = sentParts.map(
    ({ platformMessageId, digest }): StoredPart => ({ ref: platformMessageId, digest }),
  );
  return { refs: JSON.stringify(storedParts), begun: startedPartCount };
}

function toNewRow(
  { buttons = [], ...message }: NewOutboxMessage,
  status: OutboxStatus,
): Insertable<Tables['outbox']> {
  return { ...message, buttons: JSON.stringify(buttons), status, createdAt: Date.now() };
}

async function insertUnlessKeyExists(db: Db, message: NewOutboxMessage, status: OutboxStatus): Promise<void> {
  await db
    .insertInto('outbox')
    .values(toNewRow(message, status))
    .onConflict((conflict) => conflict.column('key').doNothing())
    .execute();
}

/** Stores a message for delivery. The caller must signal the conversation after the transaction commits. */
export function enqueueOutboxMessage(db: Db, message: NewOutboxMessage): Promise<void> {
  return insertUnlessKeyExists(db, message, 'pending');
}

/** Records `key` as used without sending a message. */
export function recordIdempotencyKey(db: Db, key: string, conversationId: string): Promise<void> {
  return insertUnlessKeyExists(db, { key, conversationId, kind: 'notice', text: '' }, 'sent');
}

export async function hasOutboxKey(db: Db, key: string): Promise<boolean> {
  return (await db.selectFrom('outbox').select('id').where('key', '=', key).executeTakeFirst()) !== undefined;
}

function getDraftKey(turnId: string): string {
  return `draft:${turnId}`;
}

/** Saves the `text` that a turn has streamed so far. Returns `undefined` if the turn is no longer running. */
export function saveDraft(
  db: Db,
  turnId: string,
  conversationId: string,
  text: string,
): Promise<OutboxMessage | undefined> {
  return withTransaction(db, async (tx) => {
    await lockTurn(tx, turnId);
    if ((await findTurn(tx, turnId))?.status !== 'running') return undefined;
    const row = await tx
      .insertInto('outbox')
      .values(toNewRow({ key: getDraftKey(turnId), conversationId, turnId, text, kind: 'reply' }, 'draft'))
      .onConflict((conflict) => conflict.column('key').doUpdateSet({ text }))
      .returningAll()
      .executeTakeFirstOrThrow();
    return toOutboxMessage(row);
  });
}

/** Converts a turn's draft to a pending message, which edits the sent parts. Returns whether a draft existed. */
export async function finalizeDraft(
  db: Db,
  turnId: string,
  final: { key: string; text?: string },
): Promise<boolean> {
  const update = db
    .updateTable('outbox')
    .set({ ...final, status: 'pending' })
    .where('key', '=', getDraftKey(turnId));
  return (await update.executeTakeFirst()).numUpdatedRows > 0;
}

/** Lists a conversation's messages with one of `statuses`, oldest first. */
export async function listOutboxMessages(
  db: Db,
  conversationId: string,
  statuses: readonly OutboxStatus[],
): Promise<OutboxMessage[]> {
  const rows = await db
    .selectFrom('outbox')
    .selectAll()
    .where('status', 'in', statuses)
    .where('conversationId', '=', conversationId)
    .orderBy('id')
    .execute();
  return rows.map(toOutboxMessage);
}

/** Lists a turn's messages to every conversation, oldest first. */
export async function listTurnOutboxMessages(db: Db, turnId: string): Promise<OutboxMessage[]> {
  const rows = await db.selectFrom('outbox').selectAll().where('turnId', '=', turnId).orderBy('id').execute();
  return rows.map(toOutboxMessage);
}

/** Sets the final `status` of `message`, unless it was revised during delivery. */
export async function markDelivered(
  db: Db,
  message: OutboxMessage,
  status: 'sent' | 'failed',
): Promise<void> {
  await db
    .updateTable('outbox')
    .set({ status })
    .where('id', '=', message.id)
    .where('revision', '=', message.revision)
    .execute();
}

export async function saveDeliveryProgress(db: Db, id: number, progress: DeliveryProgress): Promise<void> {
  await db.updateTable('outbox').set(toProgressColumns(progress)).where('id', '=', id).execute();
}

/** Compare-and-set: marks part `index` as started only if the stored progress is still `expected`. */
export async function tryClaimPart(
  db: Db,
  id: number,
  index: number,
  expected: DeliveryProgress,
): Promise<boolean> {
  const { refs, begun } = toProgressColumns(expected);
  const update = db
    .updateTable('outbox')
    .set({ begun: index + 1 })
    .where('id', '=', id)
    .where('refs', '=', refs)
    .where('begun', '=', begun);
  return (await update.executeTakeFirst()).numUpdatedRows > 0;
}

/** Replaces the content of a call's cards and queues them again. Returns the conversations with a pending card. */
export async function reviseCards(
  db: Db,
  callId: string,
  { text, buttons }: ApprovalCard,
): Promise<string[]> {
  await db
    .updateTable('outbox')
    .set((card) => ({
      text,
      buttons: JSON.stringify(buttons),
      status: 'pending',
      revision: card('revision', '+', 1),
    }))
    .where('callId', '=', callId)
    .where('kind', '=', 'card')
    .where('text', '!=', text)
    .execute();
  // Includes cards revised earlier, because a previous attempt may have crashed before it signaled.
  const cards = await db
    .selectFrom('outbox')
    .select('conversationId')
    .distinct()
    .where('callId', '=', callId)
    .where('kind', '=', 'card')
    .where('status', '=', 'pending')
    .execute();
  return cards.map((card) => card.conversationId);
}

/** Overwrites the stored text of a call's cards, without sending them again. */
export async function redactCards(db: Db, callId: string, text: string): Promise<void> {
  await db.updateTable('outbox').set({ text }).where('callId', '=', callId).execute();
}
