import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findFreeIntervals } from '../../../plugins/google/gcal/free-time.ts';
import { shiftRecurrence, truncateRecurrence } from '../../../plugins/google/gcal/recurrence.ts';
import { ACCOUNT_EMAIL } from '../../fakes/google/errors.ts';
import { startFakeGoogle } from '../../fakes/google/index.ts';
import { createAccountHarness, getApprovalSummary } from '../../support/account-harness.ts';

const timeZone = 'America/Denver';
const toEventTime = (dateTime: string) => ({ dateTime, timeZone });
const toEventRange = (start: string, end: string) => ({ start: toEventTime(start), end: toEventTime(end) });

async function createFixture() {
  const fixture = await createAccountHarness('gcal', startFakeGoogle(timeZone));
  return { ...fixture, calendar: fixture.fake.calendar };
}

describe('single events', () => {
  test('all-day events use dates, with an inclusive end date', async () => {
    const { harness, calendar } = await createFixture();
    calendar.addEvent({ summary: 'Fair', start: { date: '2027-06-10' }, end: { date: '2027-06-11' } });
    const listed = await harness.callForJson('gcal_list_events', {
      timeMin: '2027-06-10',
      timeMax: '2027-06-10',
    });
    expect(listed.items).toMatchObject([{ start: '2027-06-10', end: '2027-06-10', allDay: true }]);
    const created = await harness.callForJson('gcal_create_event', {
      summary: 'Trip',
      start: '2027-06-10',
      end: '2027-06-12',
    });
    expect(calendar.getEvent(created.id)).toMatchObject({
      start: { date: '2027-06-10' },
      end: { date: '2027-06-13' },
    });
    expect(created.when).toBe('Thu 10 Jun 2027 to Sat 12 Jun 2027, all day');
    await harness.callForText('gcal_update_event', { eventId: created.id, start: '2027-06-20' });
    expect(calendar.getEvent(created.id).end).toEqual({ date: '2027-06-23' });
    await harness.callForText('gcal_update_event', {
      eventId: created.id,
      start: '2027-06-20 09:00',
      end: '2027-06-20 10:00',
    });
    expect(calendar.getEvent(created.id).start).toEqual(toEventTime('2027-06-20T09:00:00-06:00'));
  });

  test("an event keeps its time zone, and is displayed in the caller's", async () => {
    const { harness, calendar } = await createFixture();
    const input = {
      summary: 'Call',
      start: '2027-03-15T09:00',
      end: '2027-03-15T09:30',
      timeZone: 'Asia/Kolkata',
    };
    const { id, when } = await harness.callForJson('gcal_create_event', input);
    expect(calendar.getEvent(id).start).toEqual({
      dateTime: '2027-03-15T09:00:00+05:30',
      timeZone: 'Asia/Kolkata',
    });
    expect(when).toBe('Sun 14 Mar 2027 21:30 to 22:00 (America/Denver)');
    await harness.callForText('gcal_update_event', { eventId: id, start: '2027-03-15T08:00' });
    expect(await harness.callForJson('gcal_get_event', { eventId: id })).toMatchObject({
      end: '2027-03-15T08:30-06:00',
      timeZone: 'Asia/Kolkata',
    });
  });

  test.each([
    [{ start: 'tomorrow' }, /not a date or time/],
    [{ start: '2027-03-14T02:30' }, /clocks go forward/],
    [{ end: '2027-03-14T00:30' }, /end before it starts/],
    [{ end: '2027-03-15' }, /end needs a time/],
    [{ timeZone: 'Mars' }, /not a time zone/],
    [{ attendees: ['Alex'] }, /not one email address/],
    [{ recurrence: 'every week' }, /RRULE/],
    [{ calendarId: '..' }, /No calendar/],
  ])('rejects %j', async (overrides, expectedError) => {
    const { harness } = await createFixture();
    const input = { summary: 'x', start: '2027-03-14T01:00', end: '2027-03-14T05:00', ...overrides };
    expect((await harness.proposeCall('gcal_create_event', input)).result).toMatch(expectedError);
  });

  test('requires approval only if the event may be visible to others', async () => {
    const { harness, calendar } = await createFixture();
    const input = { summary: 'Review', start: '2027-02-01T10:00', end: '2027-02-01T11:00' };
    const proposeEvent = (overrides: object, hasUntrustedInput: boolean) =>
      harness.proposeCall('gcal_create_event', { ...input, ...overrides }, { hasUntrustedInput });
    expect((await proposeEvent({}, true)).status).toBe('done');
    expect((await proposeEvent({ calendarId: 'family' }, false)).status).toBe('done');
    expect((await proposeEvent({ calendarId: 'family' }, true)).status).toBe('waiting');
    expect((await proposeEvent({ calendarId: 'Team' }, false)).status).toBe('waiting');
    const invitation = await proposeEvent({ attendees: ['Ann <ann@example.com>'] }, false);
    expect(getApprovalSummary(invitation)).toBe(
      'Add "Review" on Mon 1 Feb 2027 10:00 to 11:00 (America/Denver), and invite ann@example.com',
    );
    const { id } = JSON.parse((await harness.approveCall(invitation.id)).result!);
    expect(calendar.writes.at(-1)!.notifiedEmails).toEqual(['ann@example.com']);

    const updateCall = await harness.proposeCall('gcal_update_event', {
      eventId: id,
      invite: ['bob@example.com'],
    });
    calendar.getEvent(id).attendees[0].responseStatus = 'accepted';
    await harness.approveCall(updateCall.id);
    expect(calendar.getEvent(id).attendees).toEqual([
      { email: 'ann@example.com', responseStatus: 'accepted' },
      { email: 'bob@example.com' },
    ]);
  });

  test('an approved update is not sent to guests that its card did not list', async () => {
    const { harness, calendar } = await createFixture();
    const event = calendar.addEvent({
      summary: 'Focus',
      ...toEventRange('2027-02-01T10:00:00-07:00', '2027-02-01T11:00:00-07:00'),
    });
    const call = await harness.proposeCall(
      'gcal_update_event',
      { eventId: event.id, description: 'Private' },
      { hasUntrustedInput: true },
    );
    event.attendees = [{ email: 'ann@example.com' }];
    expect(await harness.approveCall(call.id)).toMatchObject({
      status: 'failed',
      result: expect.stringContaining('new guests'),
    });
    expect(calendar.writes).toEqual([]);
  });
});

describe('a weekly series across a daylight saving transition', () => {
  const SECOND_OCCURRENCE_ID = 'weekly_20270309T170000Z';
  const THIRD_OCCURRENCE_ID = 'weekly_20270316T160000Z';
  async function createSeriesFixture() {
    const fixture = await createFixture();
    const times = toEventRange('2027-03-02T10:00:00-07:00', '2027-03-02T10:30:00-07:00');
    fixture.calendar.addEvent({
      id: 'weekly',
      summary: 'Sync',
      location: 'Room 1',
      recurrence: ['RRULE:FREQ=WEEKLY;BYDAY=TU;COUNT=4'],
      ...times,
    });
    const listStartTimes = () =>
      fixture.calendar.listEvents().map((event) => event.start.dateTime.slice(5, 16));
    return { ...fixture, listStartTimes };
  }

  test('needs a scope, and keeps its rule when renamed', async () => {
    const { harness, calendar } = await createSeriesFixture();
    expect(
      (await harness.callTool('gcal_update_event', { eventId: SECOND_OCCURRENCE_ID, summary: 'Chat' }))
        .result,
    ).toContain('this, following or all');
    await harness.callForText('gcal_update_event', {
      eventId: SECOND_OCCURRENCE_ID,
      summary: 'Chat',
      scope: 'all',
    });
    expect(calendar.listEvents().map((event) => event.summary)).toEqual(['Chat', 'Chat', 'Chat', 'Chat']);
  });

  test.each([
    ['this', ['03-02T10:00', '03-09T10:00', '03-18T14:00', '03-23T10:00']],
    ['following', ['03-02T10:00', '03-09T10:00', '03-18T14:00', '03-25T14:00']],
    ['all', ['03-04T14:00', '03-11T14:00', '03-18T14:00', '03-25T14:00']],
  ])('moves to Thursday with the scope %s', async (scope, expected) => {
    const { harness, listStartTimes, calendar } = await createSeriesFixture();
    const moved = await harness.callForJson('gcal_update_event', {
      eventId: THIRD_OCCURRENCE_ID,
      start: '2027-03-18T14:00',
      scope,
    });
    expect(listStartTimes()).toEqual(expected);
    expect(calendar.listEvents()[2]).toMatchObject({
      summary: 'Sync',
      location: 'Room 1',
      end: toEventTime('2027-03-18T14:30:00-06:00'),
    });
    if (scope !== 'this') expect(moved.recurrence[0]).toContain('BYDAY=TH');
  });

  test('a cancelled occurrence still counts when the series is split', async () => {
    const { harness, listStartTimes } = await createSeriesFixture();
    await harness.callForText('gcal_delete_event', { eventId: SECOND_OCCURRENCE_ID, scope: 'this' });
    await harness.callForText('gcal_update_event', {
      eventId: THIRD_OCCURRENCE_ID,
      summary: 'Chat',
      scope: 'following',
    });
    expect(listStartTimes()).toEqual(['03-02T10:00', '03-16T10:00', '03-23T10:00']);
  });

  test('keeps earlier occurrences when the following ones are deleted', async () => {
    const { harness, listStartTimes } = await createSeriesFixture();
    const call = await harness.proposeCall('gcal_delete_event', {
      eventId: THIRD_OCCURRENCE_ID,
      scope: 'following',
    });
    expect(getApprovalSummary(call)).toBe(
      'Delete the "Sync" of Tue 16 Mar 2027 10:00 to 10:30 (America/Denver) and all that follow',
    );
    await harness.approveCall(call.id);
    expect(listStartTimes()).toEqual(['03-02T10:00', '03-09T10:00']);
  });
});

test('shifting a rule shifts its EXDATE and UNTIL values, and an ambiguous shift is rejected', () => {
  const [tuesday, thursday] = [
    toEventTime('2027-03-02T10:00:00-07:00'),
    toEventTime('2027-03-04T14:00:00-07:00'),
  ];
  const lines = [
    'RRULE:FREQ=WEEKLY;UNTIL=20270330T160000Z',
    'EXDATE;TZID=America/Denver:20270316T100000',
    'EXDATE:20270323T160000Z',
  ];
  expect(shiftRecurrence(lines, tuesday, thursday)).toEqual([
    'RRULE:FREQ=WEEKLY;UNTIL=20270401T200000Z',
    'EXDATE;TZID=America/Denver:20270318T140000',
    'EXDATE:20270325T200000Z',
  ]);
  expect(() => shiftRecurrence(['RRULE:FREQ=WEEKLY;BYDAY=TU,FR'], tuesday, thursday)).toThrow(/not clear/);
  expect(truncateRecurrence(['RRULE:FREQ=DAILY;COUNT=9'], { date: '2027-03-01' })).toEqual([
    'RRULE:FREQ=DAILY;UNTIL=20270228',
  ]);
});

test('free time considers every owned calendar, and ignores declined and transparent events', async () => {
  const { harness, calendar } = await createFixture();
  const toRangeOnDay = (from: string, to: string) =>
    toEventRange(`2027-02-01T${from}:00-07:00`, `2027-02-01T${to}:00-07:00`);
  calendar.addEvent(toRangeOnDay('09:15', '11:00'));
  calendar.addEvent(toRangeOnDay('15:00', '18:00'), 'family@group.example.com');
  calendar.addEvent(toRangeOnDay('12:00', '13:00'), 'team#1@group.example.com');
  calendar.addEvent({ ...toRangeOnDay('11:00', '12:00'), transparency: 'transparent' });
  calendar.addEvent({
    ...toRangeOnDay('13:00', '14:00'),
    attendees: [{ email: ACCOUNT_EMAIL, self: true, responseStatus: 'declined' }],
  });
  calendar.addEvent({ start: { date: '2027-02-02' }, end: { date: '2027-02-03' } });
  expect(
    await harness.callForJson('gcal_free_time', {
      timeMin: '2027-02-01',
      timeMax: '2027-02-02',
      hours: '9-17',
    }),
  ).toEqual({
    free: [{ start: '2027-02-01T11:00-07:00', end: '2027-02-01T15:00-07:00', minutes: 240 }],
  });
});

test('free time is exactly the hours that no event covers', async () => {
  const toTimeAtHour = (hour: number) => ({ dateTime: new Date(Date.UTC(2027, 1, 1, hour)).toISOString() });
  const meetings = fc.array(fc.tuple(fc.integer({ min: -2, max: 25 }), fc.integer({ min: 0, max: 5 })), {
    maxLength: 8,
  });
  const property = fc.property(meetings, (intervals) => {
    const busy = intervals.map(([from, length]) => ({
      start: toTimeAtHour(from),
      end: toTimeAtHour(from + length),
    }));
    const free = findFreeIntervals(
      { timeMin: toTimeAtHour(0).dateTime, timeMax: toTimeAtHour(24).dateTime, minutes: 1 },
      busy,
      'UTC',
    );
    const freeHours = [...Array(24).keys()].filter(
      (hour) => !intervals.some(([from, length]) => from <= hour && hour < from + length),
    );
    expect(free.reduce((sum, gap) => sum + gap.minutes, 0)).toBe(freeHours.length * 60);
  });
  await fc.assert(property, { seed: 7 });
});

test('an observation keeps its key until the event is moved or is about to start', async () => {
  const { calendar, observe } = await createFixture();
  const toTimeInMinutes = (minutes: number) =>
    toEventTime(new Date(Date.now() + minutes * 60_000).toISOString());
  calendar.addEvent({ summary: 'Soon', start: toTimeInMinutes(20), end: toTimeInMinutes(50) });
  calendar.addEvent({ summary: 'Later', start: toTimeInMinutes(300), end: toTimeInMinutes(330) });
  calendar.addEvent({ summary: 'Next week', start: toTimeInMinutes(9000), end: toTimeInMinutes(9030) });
  const observations = await observe();
  expect(observations.map(({ key }) => key.endsWith('near'))).toEqual([true, false]);
  expect(await observe()).toEqual(observations);
});

test('a rule that could cause catastrophic backtracking is rejected', async () => {
  const { harness } = await createFixture();
  const recurrence = `FREQ=${'WEEKLYWEEKLY='.repeat(40)}!`;
  const event = { summary: 'Gym', start: '2027-06-10', end: '2027-06-10', recurrence };
  expect((await harness.callTool('gcal_create_event', event)).result).toContain('expected an RRULE');
});
