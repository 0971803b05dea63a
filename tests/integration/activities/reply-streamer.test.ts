import { expect, onTestFinished, test } from 'vitest';
import { ReplyStreamer } from '../../../activities/delivery/reply-streamer.ts';
import { createChatPlatform } from '../../../interfaces/telegram/index.ts';
import { claimNextTurn } from '../../../services/conversations/claim-turn.ts';
import { getTurn } from '../../../store/turns.ts';
import { startFakeTelegram } from '../../fakes/telegram.ts';
import { createChatHarness } from '../../support/chat-harness.ts';
import { closeAfterTest } from '../../support/test-server.ts';

test('a reply streams to a linked account, and not to one that was unlinked', async () => {
  const telegram = await closeAfterTest(startFakeTelegram());
  const { db, activityContext, startConversation } = await createChatHarness({
    env: telegram.env,
    plugins: [],
  });
  const streamerContext = { ...activityContext, getChannel: () => createChatPlatform(activityContext) };
  const streamers: ReplyStreamer[] = [];
  for (const address of ['2002', String(telegram.owner)]) {
    const chat = await startConversation(address, 'owner', 'telegram');
    await chat.storeMessage('Hello');
    const turn = await getTurn(db, (await claimNextTurn(db, chat.id)).turn!.turnId);
    const streamer = new ReplyStreamer(streamerContext, turn, new AbortController().signal);
    onTestFinished(() => streamer.close());
    streamer.append('Private');
    streamers.push(streamer);
  }
  // The interval between drafts far exceeds the delay between the two streamers, so both have had time to
  // send.
  await expect.poll(() => telegram.getMessages(telegram.owner), { timeout: 10_000 }).toHaveLength(1);
  for (const streamer of streamers) streamer.append(' words');
  await expect
    .poll(() => telegram.getMessages(telegram.owner)[0]?.text, { timeout: 10_000 })
    .toBe('Private words');
  expect(telegram.getMessages(2002)).toEqual([]);
});
