import { expect, test } from 'vitest';
import { getRequestText, isSummaryRequest } from '../support/chat-harness.ts';
import { getLastUserText } from '../support/model-scripts.ts';
import { createTelegramFixture } from '../support/telegram-fixture.ts';

test('a pending summary blocks neither the reply nor the next turn, and /status counts its tokens', async () => {
  let releaseSummary = () => {};
  const summaryReleased = new Promise<void>((resolve) => (releaseSummary = resolve));
  const { sendMessage, waitForMessage, model, conductor } = await createTelegramFixture({
    async respond(request) {
      if (!isSummaryRequest(request)) return { text: `Heard ${getLastUserText(request).split(' ')[0]}` };
      await summaryReleased;
      return { text: 'We counted.' };
    },
  });
  const { config, db } = await conductor.openContext();
  config.set('ai.context_tokens', 8000);
  for (const word of ['one', 'two', 'three']) {
    sendMessage(`${word} ${'and so on '.repeat(220)}`);
    await waitForMessage(`Heard ${word}`);
  }
  await expect.poll(() => model.requests.some(isSummaryRequest)).toBe(true);
  sendMessage('four');
  await waitForMessage('Heard four');

  releaseSummary();
  await expect
    .poll(() => db.selectFrom('conversations').select('summary').execute())
    .toEqual([{ summary: 'We counted.' }]);
  sendMessage('five');
  await waitForMessage('Heard five');
  const lastRequestText = getRequestText(
    model.requests.find((request) => getLastUserText(request) === 'five')!,
  );
  expect(lastRequestText).toContain('We counted.');
  expect(lastRequestText).not.toContain('Heard one');
  sendMessage('/status');
  await waitForMessage('6 model calls');
});
