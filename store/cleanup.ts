import { type SelectQueryBuilder, sql } from 'kysely';
import {
  BACKGROUND_CHANNEL,
  MAIN_TERMINAL_ADDRESS,
  PULL_CHANNEL_NAMES,
} from '../domain/channels/registry.ts';
import { type Db, withTransaction } from './database.ts';
import { isConversationBusy } from './open-work.ts';
import type { Tables } from './schema/index.ts';

const BATCH_SIZE = 200;

/**
 * Selects the conversations that serve one request and are never opened again: those of background turns, of
 * MCP requests and of `conductor ask`.
 */
function selectSingleUseConversations(db: Db): SelectQueryBuilder<Tables, 'conversations', { id: string }> {
  return db
    .selectFrom('conversations')
    .select('conversations.id')
    .where('conversations.channel', 'in', [BACKGROUND_CHANNEL, ...PULL_CHANNEL_NAMES])
    .where('address', '!=', MAIN_TERMINAL_ADDRESS);
}

/**
 * Selects top-level runs that finished before `cutoffTime` and have no active call, no unread message, and no
 * undelivered message that still has a reader.
 */
function selectFinishedRuns(db: Db, cutoffTime: number): SelectQueryBuilder<Tables, 'turns', { id: string }> {
  const activeTurnIds = db
    .selectFrom('calls')
    .select('turnId')
    .where((call) => call.or([call('detached', '=', 1), call('status', 'in', ['ready', 'running'])]))
    .union(
      db
        .selectFrom('messages')
        .select('turnId')
        .where('seq', 'is', null)
        .where('turnId', 'is not', null)
        .$castTo<{ turnId: string }>(),
    )
    .union(
      db
        .selectFrom('outbox')
        .select('turnId')
        .where('status', '=', 'pending')
        .where((message) =>
          message.not(
            message.exists(
              selectSingleUseConversations(db).where(
                'conversations.id',
                '=',
                sql.ref<string>('outbox.conversationId'),
              ),
            ),
          ),
        )
        .where('turnId', 'is not', null)
        .$castTo<{ turnId: string }>(),
    );
  const activeParentIds = db
    .selectFrom('turns')
    .select('parentId')
    .where('id', 'in', activeTurnIds)
    .where('parentId', 'is not', null);
  return db
    .selectFrom('turns')
    .select('id')
    .where('finishedAt', '<', cutoffTime)
    .where('parentId', 'is', null)
    .where('id', 'not in', activeTurnIds)
    .where('id', 'not in', activeParentIds);
}

export async function countFinishedRuns(db: Db, cutoffTime: number): Promise<number> {
  const countQuery = selectFinishedRuns(db, cutoffTime)
    .clearSelect()
    .select(({ fn }) => fn.countAll<number>().as('count'));
  return (await countQuery.executeTakeFirstOrThrow()).count;
}

/**
 * Deletes finished runs with their messages and calls. Works in batches to keep transactions from blocking
 * the hub.
 */
export async function deleteFinishedRuns(db: Db, cutoffTime: number): Promise<number> {
  for (let deletedCount = 0; ;) {
    const batchCount = await withTransaction(db, async (tx) => {
      const runIds = (await selectFinishedRuns(tx, cutoffTime).limit(BATCH_SIZE).execute()).map(
        (run) => run.id,
      );
      if (runIds.length > 0) await deleteRuns(tx, runIds);
      return runIds.length;
    });
    if (batchCount === 0) return deletedCount;
    deletedCount += batchCount;
  }
}

async function deleteRuns(tx: Db, runIds: readonly string[]): Promise<void> {
  const children = await tx.selectFrom('turns').select('id').where('parentId', 'in', runIds).execute();
  const turnIds = [...runIds, ...children.map((child) => child.id)];
  const conversations = await selectSingleUseConversations(tx)
    .where('id', 'in', tx.selectFrom('turns').select('conversationId').where('id', 'in', turnIds))
    .execute();
  for (const table of ['calls', 'messages', 'outbox', 'modelCalls'] as const)
    await tx.deleteFrom(table).where('turnId', 'in', turnIds).execute();
  for (const table of ['tasks', 'commits'] as const)
    await tx.deleteFrom(table).where('missionId', 'in', runIds).execute();
  for (const table of ['missions', 'jobRuns', 'cycles', 'turns'] as const)
    await tx.deleteFrom(table).where('id', 'in', turnIds).execute();
  await deleteUnreferencedConversations(
    tx,
    conversations.map(({ id }) => id),
  );
}

/** A job or mission reports through the conversation that created it, so that conversation is retained. */
async function deleteUnreferencedConversations(tx: Db, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  const references = await tx
    .selectFrom('jobs')
    .select('conversationId as id')
    .where('conversationId', 'in', ids)
    .union(tx.selectFrom('turns').select('conversationId as id').where('conversationId', 'in', ids))
    .union(tx.selectFrom('turns').select('replyTo as id').where('replyTo', 'in', ids))
    .execute();
  for (const id of new Set(ids).difference(new Set(references.map((reference) => reference.id)))) {
    if (await isConversationBusy(tx, id)) continue;
    for (const table of ['messages', 'outbox'] as const)
      await tx.deleteFrom(table).where('conversationId', '=', id).execute();
    await tx.deleteFrom('conversations').where('id', '=', id).execute();
  }
}
