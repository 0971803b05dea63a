import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { OWNER_ID } from '../../../domain/person.ts';
import { createDirectCall } from '../../../services/tool-calls/direct-calls.ts';
import { findOrCreateConversation, lockConversation } from '../../../store/conversations.ts';
import { withTransaction } from '../../../store/database.ts';
import { findMessage, insertMessage } from '../../../store/messages.ts';
import { readState, writeState } from '../../../store/state.ts';
import { getToolCall, transitionToolCall, updateToolCall } from '../../../store/tool-calls.ts';
import { getTurn, transitionTurn } from '../../../store/turns.ts';
import { createTempContext, STORE_KINDS } from '../../support/temp-context.ts';

describe.each(STORE_KINDS)('status transitions on %s', (store) => {
  async function createProposedCall() {
    const { db } = await createTempContext({ store });
    const id = await createDirectCall(db, {
      kind: 'call',
      channel: 'terminal',
      personId: OWNER_ID,
      tool: 'send',
      input: { to: 'Oslo' },
    });
    return { db, id };
  }

  test('a transition that its table lacks throws and changes nothing', async () => {
    const { db, id } = await createProposedCall();
    await transitionToolCall(db, id, ['proposed'], { status: 'waiting' });
    await expect(transitionToolCall(db, id, ['waiting'], { status: 'running' })).rejects.toThrow(
      'Invalid status transition from waiting to running.',
    );
    expect((await getToolCall(db, id)).status).toBe('waiting');

    await transitionTurn(db, id, ['running'], { status: 'paused' });
    await expect(transitionTurn(db, id, ['paused'], { status: 'done' })).rejects.toThrow(
      'Invalid status transition from paused to done.',
    );
    expect((await getTurn(db, id)).status).toBe('paused');
  });

  test('of concurrent claims on a call, one succeeds', async () => {
    const { db, id } = await createProposedCall();
    const claims = await Promise.all(
      Array.from({ length: 8 }, () =>
        transitionToolCall(db, id, ['proposed'], { status: 'running', attempts: 1 }, 0),
      ),
    );
    expect(claims.filter(Boolean)).toHaveLength(1);
    expect(await transitionToolCall(db, id, ['running'], { status: 'failed' }, 0)).toBeUndefined();
  });

  test('an update changes only the fields that it names, and stores them in the released columns', async () => {
    const { db, id } = await createProposedCall();
    const approval = {
      summary: 'Send',
      fields: { to: 'Oslo' },
      reason: 'It reaches people.',
      offerAlways: true,
    };
    await updateToolCall(db, id, {
      resolvedArgs: { to: 'Oslo' },
      approval,
      untrusted: true,
      steps: { draft: 7 },
    });
    await updateToolCall(db, id, { remindAt: 5 });

    expect(await getToolCall(db, id)).toMatchObject({
      input: { to: 'Oslo' },
      resolvedArgs: { to: 'Oslo' },
      approval,
      untrusted: true,
      hasOwnWorkflow: true,
      steps: { draft: 7 },
      remindAt: 5,
    });
    expect(await db.selectFrom('calls').selectAll().executeTakeFirst()).toMatchObject({
      args: '{"to":"Oslo"}',
      proposal: JSON.stringify(approval),
      outside: 1,
      detached: 1,
      steps: '{"draft":7}',
    });
  });

  test('message metadata is stored under the released keys', async () => {
    const { db } = await createTempContext({ store });
    const metadata = { quote: 'Hi', providerData: { source: 'claude', data: [1] }, hasUntrustedInput: true };
    const id = await insertMessage(db, {
      key: 'step',
      conversationId: 'c',
      role: 'assistant',
      text: '',
      metadata,
    });

    const { extras } = await db.selectFrom('messages').select('extras').executeTakeFirstOrThrow();
    expect(JSON.parse(extras!)).toEqual({
      quote: 'Hi',
      native: { source: 'claude', data: [1] },
      tainted: true,
    });
    expect((await findMessage(db, id!))!.metadata).toEqual(metadata);
  });

  test('a second transaction waits for the lock on a conversation', async () => {
    const { db } = await createTempContext({ store });
    const { id } = await findOrCreateConversation(db, {
      channel: 'test',
      address: '1',
      audience: 'private',
      personId: OWNER_ID,
    });
    // Without the lock, both transactions read the same value, and one increment is lost.
    const incrementUnderLock = () =>
      withTransaction(db, async (tx) => {
        await lockConversation(tx, id);
        const count = (await readState(tx, 'count', z.int())) ?? 0;
        await sleep(100);
        await writeState(tx, 'count', count + 1);
      });
    await Promise.all([incrementUnderLock(), incrementUnderLock()]);
    expect(await readState(db, 'count', z.int())).toBe(2);
  });
});
