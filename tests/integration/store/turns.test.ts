import { describe, expect, test } from 'vitest';
import { findFreePort } from '../../../infrastructure/processes/free-port.ts';
import { appendPendingMessages, claimNextTurn } from '../../../services/conversations/claim-turn.ts';
import { finishTurn, pauseTurn } from '../../../services/conversations/end-turn.ts';
import { findStepCalls, insertStep } from '../../../services/conversations/model-steps.ts';
import { stopConversation } from '../../../services/conversations/stop-conversation.ts';
import { findOrCreateConversation, getConversation } from '../../../store/conversations.ts';
import { openDatabase, withTransaction } from '../../../store/database.ts';
import { insertMessage } from '../../../store/messages.ts';
import { listOutboxMessages, saveDraft } from '../../../store/outbox.ts';
import { loadWindow } from '../../../store/transcripts.ts';
import { getTurn } from '../../../store/turns.ts';
import { createTempContext, createTempDirectory, STORE_KINDS } from '../../support/temp-context.ts';

describe.each(STORE_KINDS)('turns on %s', (store) => {
  async function createGroupFixture() {
    const { db, config } = await createTempContext({ store });
    const { id: conversationId } = await findOrCreateConversation(db, {
      channel: 'telegram',
      address: '-1',
      audience: 'group',
      personId: null,
    });
    const response = {
      text: '',
      calls: [
        { name: 'a', input: {} },
        { name: 'not valid!', input: '{' },
      ],
    };
    return {
      db,
      config,
      conversationId,
      storeMessage: (personId: string, text: string) =>
        insertMessage(db, { key: text, conversationId, role: 'user', personId, text }),
      claimTurn: async () => (await claimNextTurn(db, conversationId)).turn!,
      async storeStep(turn: { turnId: string; round: number }) {
        const { lastSeq: lastReadSeq } = await getConversation(db, conversationId);
        return withTransaction(db, (tx) =>
          insertStep(tx, { ...turn, conversationId, lastReadSeq, response, hasUntrustedInput: false }),
        );
      },
      listWindowTexts: async () =>
        (await loadWindow(db, conversationId)).map(({ role, text }) => text || role),
    };
  }

  test('a turn claims its caller’s messages, once each; other people wait for their own', async () => {
    const { db, conversationId, storeMessage, claimTurn, listWindowTexts } = await createGroupFixture();
    for (const [person, text] of [
      ['ann', 'a1'],
      ['bob', 'b1'],
      ['ann', 'a2'],
      ['ann', 'a1'],
    ] as const)
      await storeMessage(person, text);
    const [first, second] = await Promise.all([claimTurn(), claimTurn()]);
    expect(second).toEqual(first);
    await storeMessage('ann', 'a3');
    await appendPendingMessages(db, conversationId, await getTurn(db, first.turnId));
    expect(await listWindowTexts()).toEqual(['a1', 'a2', 'a3']);

    await finishTurn(db, first.turnId, { status: 'done', text: 'ok' });
    expect((await claimTurn()).turnId).not.toBe(first.turnId);
    expect(await listWindowTexts()).toEqual(['a1', 'a2', 'a3', 'b1']);
  });

  test('of two attempts at one model step, one is stored', async () => {
    const { db, storeMessage, claimTurn, storeStep } = await createGroupFixture();
    await storeMessage('ann', 'go');
    const turn = await claimTurn();
    const stored = (await Promise.all([storeStep(turn), storeStep(turn)])).filter(Boolean);
    expect(stored).toHaveLength(1);
    expect(await findStepCalls(db, turn)).toEqual(stored[0]!.map(({ id, tool }) => ({ id, tool })));
    expect(stored[0]![1]!.tool).toBe('_not_valid_');
  });

  test('a paused turn resumes at its next round', async () => {
    const { db, conversationId, storeMessage, claimTurn, storeStep } = await createGroupFixture();
    await storeMessage('ann', 'go');
    const turn = await claimTurn();
    const [call] = (await storeStep(turn))!;
    await pauseTurn(db, turn);
    expect(await claimTurn()).toBeUndefined();
    await insertMessage(db, {
      key: 'o',
      conversationId,
      role: 'outcome',
      text: '',
      turnId: turn.turnId,
      callId: call!.id,
    });
    expect(await claimTurn()).toEqual({ turnId: turn.turnId, round: 2 });
  });

  test('after a stop, none of that person’s work continues, and other people are unaffected', async () => {
    const { db, conversationId, storeMessage, claimTurn, storeStep, listWindowTexts } =
      await createGroupFixture();
    await storeMessage('ann', 'go');
    const turn = await claimTurn();
    await storeMessage('ann', 'more');
    await storeMessage('bob', 'mine');
    expect(await stopConversation(db, undefined, conversationId, 'ann')).toMatchObject({
      turnIds: [turn.turnId],
      discardedMessageCount: 1,
    });
    expect(await storeStep(turn)).toBeUndefined();
    expect(await saveDraft(db, turn.turnId, conversationId, 'late')).toBeUndefined();
    await claimTurn();
    expect(await listWindowTexts()).toEqual(['go', 'more', 'mine', expect.stringContaining('stopped')]);
  });

  test('a reply replaces its draft, and is stored once', async () => {
    const { db, conversationId, storeMessage, claimTurn } = await createGroupFixture();
    await storeMessage('ann', 'go');
    const { turnId } = await claimTurn();
    const draft = await saveDraft(db, turnId, conversationId, 'Hel');
    for (const text of ['Hello', 'Hello again']) await finishTurn(db, turnId, { status: 'done', text });
    expect(await listOutboxMessages(db, conversationId, ['draft', 'pending'])).toMatchObject([
      { id: draft!.id, text: 'Hello', status: 'pending' },
    ]);
  });

  test('a store from a newer version is refused', async () => {
    const { db, config } = await createGroupFixture();
    await db.insertInto('versions').values({ version: 99 }).execute();
    await expect(openDatabase(config)).rejects.toThrow('newer Conductor');
  });
});

test('the error for an unreachable PostgreSQL omits the password', async () => {
  const env = { CONDUCTOR_DATABASE_URL: `postgres://ann:hunter2@127.0.0.1:${await findFreePort()}/db` };
  await expect(openDatabase({ homeDirectory: createTempDirectory(), env })).rejects.toThrow(
    /^PostgreSQL cannot be used. Could not connect \(ECONNREFUSED\).$/,
  );
});
