import { startFakeHomebridge } from '../../../fakes/homebridge.ts';
import { createAccountHarness } from '../../../support/account-harness.ts';
import { defineWriteCases } from './write-cases.ts';

export default defineWriteCases({
  plugin: 'homekit',
  start: () => createAccountHarness('homekit', startFakeHomebridge()),
  cases: [
    {
      tool: 'homekit_toggle',
      input: { name: 'study lamp' },
      countWrites: ({ fake }) => fake.writes.length,
      expectedStatus: 'done',
    },
    {
      tool: 'homekit_toggle',
      variant: 'pulsing relay',
      input: { name: 'side gate' },
      countWrites: ({ fake }) => fake.writes.length,
      expectedStatus: 'unknown',
    },
    {
      tool: 'homekit_set',
      input: { uniqueId: 'lock', characteristicType: 'LockTargetState', value: 'locked' },
      countWrites: ({ fake }) => fake.writes.length,
      expectedStatus: 'done',
    },
  ],
});
