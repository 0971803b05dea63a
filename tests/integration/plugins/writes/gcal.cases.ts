import { startFakeGoogle } from '../../../fakes/google/index.ts';
import { createAccountHarness } from '../../../support/account-harness.ts';
import { defineWriteCases } from './write-cases.ts';

async function createFixture() {
  const fixture = await createAccountHarness('gcal', startFakeGoogle());
  fixture.fake.calendar.addEvent({
    id: 'daily',
    start: { date: '2027-02-01' },
    end: { date: '2027-02-02' },
    recurrence: ['RRULE:FREQ=DAILY;COUNT=5'],
    attendees: [{ email: 'ann@example.com' }],
  });
  return fixture;
}

/** Every write emails the guests, so each one is counted, even a patch that changes nothing. */
const createWriteCounter =
  (idPattern = /./) =>
  ({ fake }: Awaited<ReturnType<typeof createFixture>>) =>
    fake.calendar.writes.filter((write) => idPattern.test(write.id)).length;

const eventId = 'daily_20270203';
const splitInput = { eventId, scope: 'following', summary: 'New' };

export default defineWriteCases({
  plugin: 'gcal',
  start: createFixture,
  cases: [
    {
      tool: 'gcal_create_event',
      input: {
        summary: 'Lunch',
        start: '2027-02-01T12:00',
        end: '2027-02-01T13:00',
        attendees: ['ann@example.com'],
      },
      countWrites: createWriteCounter(),
      expectedStatus: 'done',
    },
    {
      tool: 'gcal_update_event',
      input: { eventId, scope: 'this', start: '2027-02-09' },
      countWrites: createWriteCounter(),
      expectedStatus: 'done',
    },
    {
      tool: 'gcal_update_event',
      variant: 'the new half of a split',
      input: splitInput,
      countWrites: createWriteCounter(/^(?!daily)/),
      expectedStatus: 'done',
    },
    {
      tool: 'gcal_update_event',
      variant: 'the old half of a split',
      input: splitInput,
      countWrites: createWriteCounter(/^daily/),
      expectedStatus: 'done',
    },
    {
      tool: 'gcal_delete_event',
      input: { eventId, scope: 'all' },
      countWrites: createWriteCounter(),
      expectedStatus: 'done',
    },
    {
      tool: 'gcal_delete_event',
      variant: 'following',
      input: { eventId, scope: 'following' },
      countWrites: createWriteCounter(),
      expectedStatus: 'done',
    },
  ],
});
