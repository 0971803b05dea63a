import type { Selectable } from 'kysely';
import type { Message } from '../domain/conversations/conversation.ts';
import type { MessageMetadata, MessagePatch, MessageRole } from '../domain/conversations/transcript.ts';
import type { ProviderData } from '../domain/models/model.ts';
import { allocateSequenceNumbers } from './conversations.ts';
import type { Db } from './database.ts';
import { toSqlBoolean } from './schema/columns.ts';
import type { Tables } from './schema/index.ts';

export interface NewMessage {
  readonly key: string;
  readonly conversationId: string;
  readonly role: MessageRole;
  readonly text: string;
  /** If omitted, the message stays unread until a turn appends it to the transcript. */
  readonly seq?: number;
  readonly turnId?: string;
  readonly personId?: string;
  readonly callId?: string;
  readonly metadata?: MessageMetadata;
  readonly untrusted?: boolean;
}

/** The keys of `MessageMetadata` as they are stored in the `extras` column. */
interface StoredMetadata extends Omit<MessageMetadata, 'providerData' | 'hasUntrustedInput'> {
  readonly native?: ProviderData;
  readonly tainted?: boolean;
}

function encodeMetadata({ providerData, hasUntrustedInput, ...rest }: MessageMetadata = {}): string | null {
  const stored: StoredMetadata = { ...rest, native: providerData, tainted: hasUntrustedInput || undefined };
  const json = JSON.stringify(stored);
  return json === '{}' ? null : json;
}

export function decodeMetadata(extras: string | null): MessageMetadata {
  if (extras === null) return {};
  const { native, tainted, ...rest }: StoredMetadata = JSON.parse(extras);
  return Object.assign(rest, { providerData: native, hasUntrustedInput: tainted });
}

const MESSAGE_COLUMNS = ['id', 'key', 'role', 'text', 'extras', 'createdAt'] as const;

function toMessage({
  extras,
  ...row
}: Pick<Selectable<Tables['messages']>, (typeof MESSAGE_COLUMNS)[number]>): Message {
  return { ...row, metadata: decodeMetadata(extras) };
}

/** Returns the new message's ID, or `undefined` if `key` already exists. */
export async function insertMessage(
  db: Db,
  { metadata, untrusted, ...message }: NewMessage,
): Promise<number | undefined> {
  const row = await db
    .insertInto('messages')
    .values({
      ...message,
      extras: encodeMetadata(metadata),
      outside: toSqlBoolean(untrusted),
      createdAt: Date.now(),
    })
    .onConflict((conflict) => conflict.column('key').doNothing())
    .returning('id')
    .executeTakeFirst();
  return row?.id;
}

export async function updateMessage(
  db: Db,
  id: number,
  { text, metadata }: Pick<Message, 'metadata'> & Partial<Pick<Message, 'text'>>,
): Promise<void> {
  await db
    .updateTable('messages')
    .set({ text, extras: encodeMetadata(metadata) })
    .where('id', '=', id)
    .execute();
}

/** Merges `metadata` into that of the message at `seq`. */
export async function patchMessageMetadata(
  tx: Db,
  conversationId: string,
  { seq, metadata }: MessagePatch,
): Promise<void> {
  const { id, extras } = await tx
    .selectFrom('messages')
    .select(['id', 'extras'])
    .where('conversationId', '=', conversationId)
    .where('seq', '=', seq)
    .executeTakeFirstOrThrow();
  await tx
    .updateTable('messages')
    .set({ extras: encodeMetadata({ ...decodeMetadata(extras), ...metadata }) })
    .where('id', '=', id)
    .execute();
}

export async function findMessage(db: Db, id: number): Promise<Message | undefined> {
  const row = await db.selectFrom('messages').select(MESSAGE_COLUMNS).where('id', '=', id).executeTakeFirst();
  return row && toMessage(row);
}

export async function findMessageId(db: Db, key: string): Promise<number | undefined> {
  return (await db.selectFrom('messages').select('id').where('key', '=', key).executeTakeFirst())?.id;
}

/** Lists the messages of a turn in transcript order. */
export async function listTurnMessages(db: Db, turnId: string): Promise<Message[]> {
  const rows = await db
    .selectFrom('messages')
    .select(MESSAGE_COLUMNS)
    .where('turnId', '=', turnId)
    .orderBy('seq')
    .execute();
  return rows.map(toMessage);
}

/** Whether a message other than a model step was appended to the turn after `seq`. */
export async function hasTurnInputAfter(
  db: Db,
  conversationId: string,
  turnId: string,
  seq: number,
): Promise<boolean> {
  const row = await db
    .selectFrom('messages')
    .select('id')
    .where('conversationId', '=', conversationId)
    .where('seq', '>', seq)
    .where('turnId', '=', turnId)
    .where('role', '!=', 'assistant')
    .executeTakeFirst();
  return row !== undefined;
}

export interface UnreadMessage {
  readonly id: number;
  readonly role: MessageRole;
  readonly turnId: string | null;
  readonly personId: string | null;
}

/** Lists the messages that no turn has consumed, in insertion order. */
export function listUnreadMessages(db: Db, conversationId: string): Promise<UnreadMessage[]> {
  return db
    .selectFrom('messages')
    .select(['id', 'role', 'turnId', 'personId'])
    .where('conversationId', '=', conversationId)
    .where('seq', 'is', null)
    .orderBy('id')
    .execute();
}

/** Assigns a `seq` to each of `messages`. Rows are marked individually, because a cursor could skip one. */
export async function appendToTranscript(
  tx: Db,
  conversationId: string,
  messages: readonly UnreadMessage[],
  turnId: string | null,
): Promise<void> {
  if (messages.length === 0) return;
  const firstSeq = await allocateSequenceNumbers(tx, conversationId, messages.length);
  for (const [index, { id }] of messages.entries()) {
    await tx
      .updateTable('messages')
      .set({ seq: firstSeq + index, turnId })
      .where('id', '=', id)
      .where('seq', 'is', null)
      .execute();
  }
}
