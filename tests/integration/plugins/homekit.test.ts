import { expect, test } from 'vitest';
import { startFakeHomebridge } from '../../fakes/homebridge.ts';
import { createAccountHarness, getApprovalSummary } from '../../support/account-harness.ts';

const createFixture = () => createAccountHarness('homekit', startFakeHomebridge());

test('a lamp needs no approval; a lock and a relay-operated gate do', async () => {
  const { harness } = await createFixture();
  expect(
    (await harness.proposeCall('homekit_toggle', { name: 'desk lamp' }, { hasUntrustedInput: true })).result,
  ).toBe('Desk Lamp: On is now on.');
  expect((await harness.proposeCall('homekit_toggle', { name: 'side gate' })).status).toBe('waiting');
  const unlockCall = await harness.proposeCall('homekit_set', {
    uniqueId: 'lock',
    characteristicType: 'LockTargetState',
    value: 0,
  });
  expect(getApprovalSummary(unlockCall)).toBe('Set Front (LockMechanism) to unlocked (LockTargetState)');
});

test.each([
  ['lamp', 'Brightness', 400],
  ['lock', 'LockTargetState', true],
])('%s rejects %s %s before sending', async (uniqueId, characteristicType, value) => {
  const { harness, fake } = await createFixture();
  expect((await harness.callTool('homekit_set', { uniqueId, characteristicType, value })).result).toContain(
    'It takes:',
  );
  expect(fake.writes).toEqual([]);
});
