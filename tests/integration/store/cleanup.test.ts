import { describe, expect, test } from 'vitest';
import { OWNER_ID } from '../../../domain/person.ts';
import { claimNextTurn } from '../../../services/conversations/claim-turn.ts';
import { resolveDeliveryTarget } from '../../../services/conversations/delivery-targets.ts';
import { finishTurn } from '../../../services/conversations/end-turn.ts';
import { acknowledgeTurnMessages } from '../../../services/conversations/outbox-reader.ts';
import { startMission } from '../../../services/missions/lifecycle.ts';
import { createJobService } from '../../../services/schedules/job-service.ts';
import { countFinishedRuns, deleteFinishedRuns } from '../../../store/cleanup.ts';
import { findConversation, findOrCreateConversation } from '../../../store/conversations.ts';
import { insertMessage } from '../../../store/messages.ts';
import { listOutboxMessages } from '../../../store/outbox.ts';
import { createTempContext, STORE_KINDS, type StoreKind } from '../../support/temp-context.ts';

/** Stores one finished turn whose reply is still pending. */
async function createAnsweredConversation(store: StoreKind, channel: string, address: string) {
  const context = await createTempContext({ store });
  const { db } = context;
  const { id } = await findOrCreateConversation(db, {
    channel,
    address,
    audience: 'private',
    personId: OWNER_ID,
  });
  await insertMessage(db, {
    key: 'request',
    conversationId: id,
    role: 'user',
    personId: OWNER_ID,
    text: 'Hello',
  });
  const { turnId } = (await claimNextTurn(db, id)).turn!;
  await finishTurn(db, turnId, { status: 'done', text: 'Hi' });
  return { context, db, id, turnId };
}

describe.each(STORE_KINDS)('cleanup on %s', (store) => {
  test.each([
    { channel: 'mcp', address: 'digest:1', isRemoved: true },
    { channel: 'terminal', address: 'ask:1', isRemoved: true },
    // The next `conductor chat` shows it.
    { channel: 'terminal', address: 'chat', isRemoved: false },
    // The hub keeps trying to send it.
    { channel: 'telegram', address: '1001', isRemoved: false },
  ])(
    'a run with an undelivered reply at $channel $address: removed is $isRemoved',
    async ({ channel, address, isRemoved }) => {
      const { db, id } = await createAnsweredConversation(store, channel, address);
      const cutoffTime = Date.now() + 1;

      expect(await countFinishedRuns(db, cutoffTime)).toBe(Number(isRemoved));
      expect(await deleteFinishedRuns(db, cutoffTime)).toBe(Number(isRemoved));
      expect(await listOutboxMessages(db, id, ['pending'])).toHaveLength(isRemoved ? 0 : 1);
      expect((await findConversation(db, id)) === undefined).toBe(isRemoved);
    },
  );

  test.each([
    ['mcp', 'digest:1'],
    ['terminal', 'ask:1'],
  ])(
    'a job and a mission that were created at %s %s can still report after its run is removed',
    async (channel, address) => {
      for (const kind of ['job', 'mission']) {
        const { context, db, id } = await createAnsweredConversation(store, channel, address);
        const origin = {
          kind: 'chat',
          turnId: '',
          conversationId: id,
          channel,
          audience: 'private',
        } as const;
        const owner = { id: kind, personId: OWNER_ID, origin, hasUntrustedInput: false };
        const schedule = { kind: 'once', at: Date.now() } as const;
        if (kind === 'mission')
          await startMission(db, undefined, { ...owner, objective: 'Count the spoons' });
        else
          await createJobService(context).add(
            {
              name: 'Tea',
              action: 'message',
              text: 'Tea',
              schedule,
              timezone: 'UTC',
              words: 'now',
              maxRuns: null,
              tags: [],
            },
            owner,
            Date.now(),
          );

        expect(await deleteFinishedRuns(db, Date.now() + 1)).toBe(1);
        expect(await resolveDeliveryTarget(db, context.config.getSettings(), OWNER_ID, id)).toMatchObject({
          channel: 'terminal',
          address: 'chat',
        });
      }
    },
  );

  test('a chat keeps its conversation after its last run is removed', async () => {
    const { db, id, turnId } = await createAnsweredConversation(store, 'terminal', 'chat');
    await acknowledgeTurnMessages(db, id, turnId);

    expect(await deleteFinishedRuns(db, Date.now() + 1)).toBe(1);
    expect(await findConversation(db, id)).toMatchObject({ id });
  });
});
