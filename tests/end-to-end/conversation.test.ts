import { historyToJSON } from '@temporalio/common/proto-utils';
import { expect, test } from 'vitest';
import { followCommands, getLastUserText } from '../support/model-scripts.ts';
import { createTelegramFixture } from '../support/telegram-fixture.ts';

test.each(['claude', 'compatible'] as const)(
  'with %s, a message causes several tool calls and one reply, and the workflow history contains only ids',
  async (provider) => {
    const { sendMessage, waitForMessage, telegram, model, conductor } = await createTelegramFixture({
      provider,
    });
    sendMessage(
      'do base64_encode {"text":"marmalade"}; notes_create {"title":"Quince"}; calc_math {"expression":"1234 * 1001"}',
    );
    await waitForMessage('Result: 1235234');
    expect(telegram.getMessages(telegram.owner)).toHaveLength(1);
    expect(model.requests).toHaveLength(4);
    expect(model.violations).toEqual([]);

    const { client } = await conductor.connectTemporal();
    const { db } = await conductor.openContext();
    const { id } = await db.selectFrom('conversations').select('id').executeTakeFirstOrThrow();
    const history = JSON.parse(
      historyToJSON(await client.workflow.getHandle(`conversation-${id}`).fetchHistory()),
    );
    const decodedHistory = JSON.stringify(history, (key, value) =>
      key === 'data' && typeof value === 'string' ? atob(value) : value,
    );
    for (const name of ['callModel', 'base64_encode', 'notes_create', 'calc_math', id])
      expect(decodedHistory).toContain(name);
    const localActivityMarkers = JSON.parse(decodedHistory).events.filter(
      (event: any) => event.markerRecordedEventAttributes,
    );
    expect(JSON.stringify(localActivityMarkers).match(/base64_encode|notes_create|calc_math/g)).toEqual([
      'base64_encode',
      'calc_math',
    ]);
    for (const text of ['marmalade', 'Quince', '1235234', model.key, telegram.env.TELEGRAM_BOT_TOKEN]) {
      expect(decodedHistory).not.toContain(text);
      expect(conductor.readLog()).not.toContain(text);
    }
  },
);

test('the conversation recovers from tool loops, invalid calls, rejections, stalls and outages of the model', async () => {
  let isProviderDown = false;
  const { sendMessage, waitForMessage, model, telegram } = await createTelegramFixture({
    respond(request) {
      if (isProviderDown) return { fail: 'outage' };
      if (getLastUserText(request) === 'hang') return { fail: 'stall', text: '' };
      if (getLastUserText(request) === 'be rejected') return { reject: 'no such thing' };
      if (getLastUserText(request) !== 'never stop') return followCommands(request);
      return { calls: [{ name: 'hash_text', input: { text: String(request.messages.length) } }] };
    },
  });

  sendMessage('never stop');
  expect((await waitForMessage('15 rounds')).text).toContain('hash_text: done (15 times)');
  expect(model.requests).toHaveLength(15);

  sendMessage('do hash_text {"txt":"a"}');
  expect((await waitForMessage('Invalid arguments')).text).toContain('text');
  sendMessage('do no_such_tool {}');
  await waitForMessage('There is no tool named no_such_tool');
  sendMessage('be rejected');
  await waitForMessage('no such thing');

  sendMessage('hang');
  await expect.poll(() => getLastUserText(model.requests.at(-1)!)).toBe('hang');
  sendMessage('/stop');
  await waitForMessage('Stopped.');

  isProviderDown = true;
  sendMessage('are you there');
  await waitForMessage('I will keep trying');
  isProviderDown = false;
  await waitForMessage('Heard: are you there');
  expect(
    telegram.getMessages(telegram.owner).filter(({ text }) => text.includes('keep trying')),
  ).toHaveLength(1);
  expect(model.violations).toEqual([]);
});
