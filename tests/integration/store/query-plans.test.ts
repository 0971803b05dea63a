import { CompiledQuery, type KyselyPlugin } from 'kysely';
import { expect, test } from 'vitest';
import { UNKNOWN_SENDER_KEY_PREFIX } from '../../../domain/conversations/outbox-message.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import { searchMessages } from '../../../services/memory/message-search.ts';
import { findMissionInsights } from '../../../services/missions/insights.ts';
import { countPendingApprovals, listPendingApprovals } from '../../../store/approvals.ts';
import {
  allocateSequenceNumbers,
  findOrCreateConversation,
  hasConversationActivity,
} from '../../../store/conversations.ts';
import type { Db } from '../../../store/database.ts';
import { insertMessage } from '../../../store/messages.ts';
import { hasPendingApproval, isConversationBusy, listBusyConversationIds } from '../../../store/open-work.ts';
import { loadSessionTranscript } from '../../../store/transcripts.ts';
import { createTempContext } from '../../support/temp-context.ts';

/**
 * Returns SQLite's plan steps for the queries of `runQueries`. Without statistics, plans do not depend on
 * table size.
 */
async function listPlanSteps(db: Db, runQueries: (db: Db) => Promise<unknown>) {
  const queries = new Map<object, CompiledQuery>();
  const executedQueries: CompiledQuery[] = [];
  const recorder: KyselyPlugin = {
    transformQuery({ node, queryId }) {
      queries.set(queryId, db.getExecutor().compileQuery(node, queryId));
      return node;
    },
    async transformResult({ result, queryId }) {
      executedQueries.push(queries.get(queryId)!);
      return result;
    },
  };
  await runQueries(db.withPlugin(recorder));
  const plans = executedQueries.map(({ sql, parameters }) =>
    db.executeQuery<{ detail: string }>(CompiledQuery.raw(`explain query plan ${sql}`, [...parameters])),
  );
  return (await Promise.all(plans)).flatMap(({ rows }) => rows.map(({ detail }) => detail));
}

test('a search of past conversations fetches its matches without scanning the conversation', async () => {
  const { db } = await createTempContext();
  const address = { channel: 'terminal', address: 'chat', audience: 'private', personId: OWNER_ID } as const;
  const { id: conversationId } = await findOrCreateConversation(db, address);
  const firstSeq = await allocateSequenceNumbers(db, conversationId, 200);
  await db.transaction().execute(async (tx) => {
    for (let seq = firstSeq; seq < firstSeq + 200; seq++)
      await insertMessage(tx, { key: `${seq}`, conversationId, seq, role: 'user', text: 'Water the ferns' });
  });
  const caller = { ...address, conversationId, turnId: 'now', callId: '' };

  const steps = await listPlanSteps(db, async (recordedDb) =>
    expect((await searchMessages(recordedDb, caller, 'ferns', 5)).messages).toHaveLength(5),
  );
  expect(steps).toContain('SEARCH messages USING INTEGER PRIMARY KEY (rowid=?)');
  expect(steps).not.toContain('SEARCH messages USING INDEX messages_order (conversationId=?)');
});

test('waiting approvals are listed and counted from an index, with no sorting', async () => {
  const { db } = await createTempContext();
  expect(await listPlanSteps(db, (recordedDb) => listPendingApprovals(recordedDb, OWNER_ID, 10))).toEqual([
    'SEARCH calls USING INDEX calls_status (status=? AND approverId=?)',
  ]);
  expect(await listPlanSteps(db, (recordedDb) => countPendingApprovals(recordedDb, OWNER_ID))).toEqual([
    'SEARCH calls USING COVERING INDEX calls_status (status=? AND approverId=?)',
  ]);
});

test.each(
  Object.entries({
    isConversationBusy,
    hasPendingApproval,
    listBusyConversationIds,
  }),
)('%s scans no table, and does not read the row of every waiting call', async (_, runQuery) => {
  const { db } = await createTempContext();
  const steps = await listPlanSteps(db, (recordedDb) => runQuery(recordedDb, 'id'));
  expect(steps.filter((step) => /^SCAN (?!CONSTANT|messages USING INDEX messages_new)/.test(step))).toEqual(
    [],
  );
  expect(steps).not.toContain('SEARCH calls USING INDEX calls_detached (detached=?)');
  expect(steps.join()).toContain('SEARCH turns');
});

test("an MCP session's results are found from the session, not among all calls", async () => {
  const { db } = await createTempContext();
  const steps = (
    await listPlanSteps(db, (recordedDb) => loadSessionTranscript(recordedDb, 'session'))
  ).join();
  expect(steps).toContain('turns_session (session=?)');
  expect(steps).not.toMatch(/SCAN|calls_status/);
});

test('a conversation with only unknown senders is checked without scanning the outbox', async () => {
  const { db } = await createTempContext();
  const { id } = await findOrCreateConversation(db, {
    channel: 'slack',
    address: 'C1:1',
    audience: 'group',
    personId: null,
  });
  const steps = await listPlanSteps(db, (recordedDb) =>
    hasConversationActivity(recordedDb, id, UNKNOWN_SENDER_KEY_PREFIX),
  );
  expect(steps.at(-1)).toBe('SEARCH outbox USING INDEX outbox_status (status=? AND conversationId=?)');
});

test('insights are found among missions, not among all turns', async () => {
  const { db } = await createTempContext();
  const request: any = { personId: OWNER_ID, objective: 'Water the ferns', origin: { audience: 'private' } };
  expect(
    (await listPlanSteps(db, (recordedDb) => findMissionInsights(recordedDb, request))).join(),
  ).not.toContain('SCAN turns');
});
