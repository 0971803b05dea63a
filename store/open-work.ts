// Queries for unfinished work, across tables: the rows that a workflow must be working on.

import type { Expression, SelectQueryBuilder } from 'kysely';
import { BACKGROUND_CHANNEL, PULL_CHANNEL_NAMES } from '../domain/channels/registry.ts';
import type { Db } from './database.ts';
import type { Tables } from './schema/index.ts';

type ConversationIdQuery<Table extends keyof Tables> = SelectQueryBuilder<
  Tables,
  Table,
  { conversationId: string }
>;

/** Excludes notices, which do not start a turn. */
function selectUnreadConversations(db: Db): ConversationIdQuery<'messages'> {
  return db
    .selectFrom('messages')
    .select('conversationId')
    .where('seq', 'is', null)
    .where('role', '!=', 'notice');
}

function selectRunningConversations(db: Db): ConversationIdQuery<'turns'> {
  return db
    .selectFrom('turns')
    .select('conversationId')
    .where('status', '=', 'running')
    .where('conversationId', 'is not', null)
    .$narrowType<{ conversationId: string }>();
}

/** Selects the detached calls whose workflow must execute them, report them, or request their approval. */
function selectDueCalls(db: Db): SelectQueryBuilder<Tables, 'calls', object> {
  return db
    .selectFrom('calls')
    .where('detached', '=', 1)
    .where((call) => call.or([call('status', '!=', 'waiting'), call('remindAt', '<=', Date.now())]));
}

/** Uses one statement, so that work moving from one table to another cannot be missed between two reads. */
async function hasAnyRow(db: Db, queries: readonly Expression<object>[]): Promise<boolean> {
  const existsQuery = db.selectNoFrom((row) => row.or(queries.map((query) => row.exists(query))).as('found'));
  return Boolean((await existsQuery.executeTakeFirstOrThrow()).found);
}

/**
 * Whether a conversation has work that can proceed without a person: an unread message, a running turn, or a
 * call whose approval request or outcome has not been sent.
 */
export function isConversationBusy(db: Db, conversationId: string): Promise<boolean> {
  const running = selectRunningConversations(db).where('conversationId', '=', conversationId);
  const unread = selectUnreadConversations(db).where('conversationId', '=', conversationId);
  // A subquery, because with a join the query planner may scan every turn of the conversation.
  const calls = selectDueCalls(db)
    .select('turnId')
    .where(
      (call) => call.selectFrom('turns').select('conversationId').whereRef('turns.id', '=', 'turnId'),
      '=',
      conversationId,
    );
  return hasAnyRow(db, [running, unread, calls]);
}

/** Whether a call of the conversation requested approval and no turn has consumed its outcome yet. */
export function hasPendingApproval(db: Db, conversationId: string): Promise<boolean> {
  const withDetachedCall = db
    .selectFrom('turns')
    .select('conversationId')
    .where('conversationId', '=', conversationId)
    .where(
      (turn) =>
        turn
          .selectFrom('calls')
          .select(({ fn }) => fn.max('detached').as('any'))
          .whereRef('turnId', '=', 'turns.id'),
      '=',
      1,
    );
  const unread = selectUnreadConversations(db)
    .where('role', '=', 'outcome')
    .where('conversationId', '=', conversationId);
  return hasAnyRow(db, [withDetachedCall, unread]);
}

/** Lists the conversations where `personId` has a running turn, or an unread message that will start one. */
export async function listBusyConversationIds(db: Db, personId: string): Promise<string[]> {
  const unread = selectUnreadConversations(db)
    .where('role', '=', 'user')
    .where('personId', '=', personId)
    .where(
      (message) =>
        message
          .selectFrom('conversations')
          .select('channel')
          .whereRef('conversations.id', '=', 'conversationId'),
      '!=',
      BACKGROUND_CHANNEL,
    );
  const running = selectRunningConversations(db).where('kind', '=', 'chat').where('personId', '=', personId);
  return (await running.union(unread).execute()).map(({ conversationId }) => conversationId);
}

/** Lists the conversations with a running turn or an unread message. */
export async function listActiveConversationIds(db: Db): Promise<string[]> {
  const rows = await selectRunningConversations(db).union(selectUnreadConversations(db)).execute();
  return rows.map(({ conversationId }) => conversationId);
}

/** Lists the conversations with a pending outbox message that the hub must send, as opposed to a client read. */
export async function listConversationIdsAwaitingPush(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom('outbox')
    .innerJoin('conversations', 'conversations.id', 'outbox.conversationId')
    .select('conversationId')
    .distinct()
    .where('status', '=', 'pending')
    .where('channel', 'not in', PULL_CHANNEL_NAMES)
    .execute();
  return rows.map(({ conversationId }) => conversationId);
}

/** Lists the conversations in which `personId` has a running or paused turn. */
export async function listOpenConversationIds(db: Db, personId: string): Promise<string[]> {
  const rows = await db
    .selectFrom('turns')
    .select('conversationId')
    .distinct()
    .where('status', 'in', ['running', 'paused'])
    .where('personId', '=', personId)
    .execute();
  return rows.flatMap(({ conversationId }) => conversationId ?? []);
}

/** Finds a conversation whose address starts with `addressPrefix` and whose request is not answered yet. */
export async function findOpenConversationId(
  db: Db,
  channel: string,
  addressPrefix: string,
): Promise<string | undefined> {
  const withOpenTurn = db
    .selectFrom('turns')
    .select('conversationId')
    .where('status', 'in', ['running', 'paused']);
  const withUnreadRequest = selectUnreadConversations(db).where('role', '=', 'user');
  const row = await db
    .selectFrom('conversations')
    .select('id')
    .where((conversation) =>
      conversation.or([conversation('id', 'in', withOpenTurn), conversation('id', 'in', withUnreadRequest)]),
    )
    .where('channel', '=', channel)
    .where('address', 'like', `${addressPrefix}%`)
    .executeTakeFirst();
  return row?.id;
}

export async function listDueCallIds(db: Db): Promise<string[]> {
  return (await selectDueCalls(db).select('id').execute()).map(({ id }) => id);
}

export async function listCallIdsWithOwnWorkflow(db: Db): Promise<string[]> {
  return (await db.selectFrom('calls').select('id').where('detached', '=', 1).execute()).map(({ id }) => id);
}

/** Assigns a workflow of its own to each unfinished call that started before `cutoffTime` and outlived its turn. */
export async function detachAbandonedCalls(db: Db, cutoffTime: number): Promise<void> {
  await db
    .updateTable('calls')
    .set({ detached: 1 })
    .where('status', 'in', ['ready', 'running'])
    .where('startedAt', '<', cutoffTime)
    .where((call) =>
      call(
        call.selectFrom('turns').select('status').whereRef('turns.id', '=', 'calls.turnId'),
        '!=',
        'running',
      ),
    )
    .execute();
}
