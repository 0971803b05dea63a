import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTelegramError } from '../fakes/telegram.ts';
import { isProcessAlive } from '../support/processes.ts';
import { createTelegramFixture } from '../support/telegram-fixture.ts';
import { STORE_KINDS } from '../support/temp-context.ts';

const UNKNOWN_SENDER_ID = 666;

test.each(STORE_KINDS)(
  'on %s, an approval survives kill -9, only the owner can grant it, and the call runs once',
  async (store) => {
    const { sendMessage, waitForMessage, telegram, parcelService, conductor, model } =
      await createTelegramFixture({ store });
    sendMessage('do parcel_send {"to":"Lisbon"}');
    const card = await waitForMessage('Approval needed');
    expect(card.text).toContain('to: Lisbon');
    sendMessage('meanwhile');
    await waitForMessage('Heard: meanwhile');

    const temporalPid = (await conductor.getHubStatus()).engine.pid!;
    await conductor.killHub();
    await expect.poll(() => isProcessAlive(temporalPid)).toBe(false);
    await conductor.startHub();

    telegram.pressButton(UNKNOWN_SENDER_ID, card, 'Approve');
    await waitForMessage('you are not admitted', UNKNOWN_SENDER_ID);
    expect(await conductor.runJsonCommand('approvals')).toHaveLength(1);
    expect(parcelService.accepted).toEqual([]);

    telegram.pressButton(telegram.owner, card, 'Approve');
    telegram.pressButton(telegram.owner, card, 'Approve');
    await waitForMessage('Heard: Accepted for Lisbon');
    await waitForMessage('already decided');
    expect((await waitForMessage('Approved by Owner, done')).buttons).toEqual([]);
    expect(parcelService.accepted).toEqual([{ tool: 'parcel_send', to: 'Lisbon' }]);
    expect(model.requests).toHaveLength(3);
    expect(model.violations).toEqual([]);
  },
);

test('a write that kill -9 interrupts has an unknown outcome, and repeating it requires approval', async () => {
  const { sendMessage, waitForMessage, parcelService, conductor, model } = await createTelegramFixture();
  parcelService.isResponding = false;
  sendMessage('do parcel_log {"to":"Oslo"}; parcel_log {"to":"Oslo"}');
  await expect.poll(() => parcelService.accepted).toHaveLength(1);
  await conductor.killHub();
  parcelService.isResponding = true;
  await conductor.startHub();

  await waitForMessage('An earlier attempt may have gone through');
  expect(model.requests).toHaveLength(2);
  expect(model.requests[1]!.messages.at(-1)!.text).toContain('Outcome unknown');
  expect(parcelService.accepted).toHaveLength(1);
});

test('approvals and replies are recovered from the store after workflows or the Temporal database are lost', async () => {
  const { sendMessage, waitForMessage, telegram, parcelService, conductor, model } =
    await createTelegramFixture();
  sendMessage('do parcel_send {"to":"Quito"}');
  await waitForMessage('to: Quito');
  sendMessage('do parcel_send {"to":"Accra"}');
  await waitForMessage('to: Accra');
  const [quito, accra] = await conductor.runJsonCommand('approvals');

  const { client } = await conductor.connectTemporal();
  const workflow = client.workflow.getHandle(`call-${quito.id}`);
  const countMarkers = async () =>
    (await workflow.fetchHistory()).events!.filter((event) => event.markerRecordedEventAttributes).length;
  await expect.poll(countMarkers).toBe(2);
  await workflow.signal('decided', { approved: true, decidedBy: 'owner' });
  await expect.poll(countMarkers).toBe(3);
  expect(parcelService.accepted).toEqual([]);

  await workflow.terminate();
  sendMessage(`/approve ${quito.id}`);
  await waitForMessage('Heard: Accepted for Quito');
  await waitForMessage('Approved by Owner, done');

  const initialRequestCount = model.requests.length;
  const initialSendCount = telegram.getRequestBodies('sendMessage').length;
  telegram.failNext('sendMessage', createTelegramError(429, 'Too Many Requests', { retry_after: 600 }));
  sendMessage('keep this reply');
  await expect.poll(() => telegram.getRequestBodies('sendMessage')).toHaveLength(initialSendCount + 1);
  await conductor.killHub();
  rmSync(join(conductor.homeDirectory, 'engine'), { recursive: true });
  await conductor.startHub();
  await waitForMessage('Heard: keep this reply');
  expect(model.requests).toHaveLength(initialRequestCount + 1);

  process.kill((await conductor.getHubStatus()).engine.pid!, 'SIGKILL');
  sendMessage(`/approve ${accra.id}`);
  await waitForMessage('Heard: Accepted for Accra');
  expect(parcelService.accepted.map(({ to }) => to)).toEqual(['Quito', 'Accra']);
});
