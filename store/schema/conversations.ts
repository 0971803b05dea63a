import { type Generated, sql } from 'kysely';
import type { MessageRole } from '../../domain/conversations/transcript.ts';
import type { Audience } from '../../domain/conversations/turn.ts';
import {
  createTableWithSerialId,
  defaultZero,
  type MigrationDb,
  notNull,
  primaryKey,
  type SqlBoolean,
  type SqlDialect,
} from './columns.ts';

export interface ConversationTables {
  conversations: {
    id: string;
    channel: string;
    address: string;
    audience: Audience;
    /** The person of a private conversation. Null for a group. */
    personId: string | null;
    lastSeq: Generated<number>;
    /** The first `seq` in the model's context window. */
    windowStart: Generated<number>;
    /** The names of the active tools, highest priority first. */
    offer: Generated<string>;
    /** Summarizes the messages before `summaryEnd`. */
    summary: Generated<string>;
    summaryEnd: Generated<number>;
    summaryVersion: Generated<number>;
  };
  messages: {
    id: Generated<number>;
    /** Idempotency key. The key of a model step consists of its turn ID and round. */
    key: string;
    conversationId: string;
    /** Position in the transcript. Null until a turn consumes the message. */
    seq: number | null;
    role: MessageRole;
    turnId: string | null;
    personId: string | null;
    /** For an `outcome` message, the call that it reports. */
    callId: string | null;
    text: string;
    extras: string | null;
    outside: SqlBoolean;
    createdAt: number;
  };
  outbox: {
    id: Generated<number>;
    key: string;
    conversationId: string;
    kind: 'reply' | 'notice' | 'card';
    turnId: string | null;
    callId: string | null;
    /** Markdown. */
    text: string;
    buttons: string;
    /** A `draft` is still streaming. Revising a sent row resets it to `pending`. */
    status: 'draft' | 'pending' | 'sent' | 'failed';
    revision: Generated<number>;
    /** The platform message IDs of the sent parts. */
    refs: Generated<string>;
    /** The number of parts whose send started. If it exceeds the length of `refs`, a send was interrupted. */
    begun: Generated<number>;
    createdAt: number;
  };
}

export async function createConversationTables(db: MigrationDb, dialect: SqlDialect): Promise<void> {
  await db.schema
    .createTable('conversations')
    .addColumn('id', 'text', primaryKey)
    .addColumn('channel', 'text', notNull)
    .addColumn('address', 'text', notNull)
    .addColumn('audience', 'text', notNull)
    .addColumn('personId', 'text')
    .addColumn('lastSeq', 'integer', defaultZero)
    .addColumn('windowStart', 'integer', defaultZero)
    .addColumn('offer', 'text', (column) => column.notNull().defaultTo('[]'))
    .addColumn('summary', 'text', (column) => column.notNull().defaultTo(''))
    .addColumn('summaryEnd', 'integer', defaultZero)
    .addColumn('summaryVersion', 'integer', defaultZero)
    .addUniqueConstraint('conversations_address', ['channel', 'address'])
    .execute();

  await createTableWithSerialId(db, 'messages', dialect)
    .addColumn('key', 'text', (column) => column.notNull().unique())
    .addColumn('conversationId', 'text', notNull)
    .addColumn('seq', 'integer')
    .addColumn('role', 'text', notNull)
    .addColumn('turnId', 'text')
    .addColumn('personId', 'text')
    .addColumn('callId', 'text')
    .addColumn('text', 'text', notNull)
    .addColumn('extras', 'text')
    .addColumn('outside', 'integer', notNull)
    .addColumn('createdAt', 'bigint', notNull)
    .execute();
  await db.schema.createIndex('messages_order').on('messages').columns(['conversationId', 'seq']).execute();
  await db.schema.createIndex('messages_turn').on('messages').column('turnId').execute();
  await db.schema
    .createIndex('messages_new')
    .on('messages')
    .column('conversationId')
    .where(sql.ref('seq'), 'is', null)
    .execute();

  await createTableWithSerialId(db, 'outbox', dialect)
    .addColumn('key', 'text', (column) => column.notNull().unique())
    .addColumn('conversationId', 'text', notNull)
    .addColumn('kind', 'text', notNull)
    .addColumn('turnId', 'text')
    .addColumn('callId', 'text')
    .addColumn('text', 'text', notNull)
    .addColumn('buttons', 'text', notNull)
    .addColumn('status', 'text', notNull)
    .addColumn('revision', 'integer', defaultZero)
    .addColumn('refs', 'text', (column) => column.notNull().defaultTo('[]'))
    .addColumn('begun', 'integer', defaultZero)
    .addColumn('createdAt', 'bigint', notNull)
    .execute();
  await db.schema.createIndex('outbox_status').on('outbox').columns(['status', 'conversationId']).execute();
  await db.schema.createIndex('outbox_turn').on('outbox').column('turnId').execute();
  await db.schema.createIndex('outbox_call').on('outbox').column('callId').execute();
}
