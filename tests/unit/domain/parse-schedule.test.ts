import * as fc from 'fast-check';
import { DateTime } from 'luxon';
import { expect, test } from 'vitest';
import { ConductorError } from '../../../domain/errors.ts';
import { listOccurrences } from '../../../domain/schedules/occurrences.ts';
import { parseSchedule } from '../../../domain/schedules/parse-schedule.ts';

const ZONE = 'America/New_York';
const toEpochMs = (localTime: string, zone = ZONE) => DateTime.fromISO(localTime, { zone }).toMillis();
// A Friday afternoon, two days before daylight saving time starts.
const NOW = toEpochMs('2027-03-12T15:00');

function formatOccurrences(scheduleText: string, count = 2, now = NOW, zone = ZONE) {
  return listOccurrences(parseSchedule(scheduleText, zone, now), now, count).map((time) =>
    DateTime.fromMillis(time, { zone }).toFormat('MM-dd HH:mm'),
  );
}

test.each([
  ['in 20 minutes', '03-12 15:20'],
  ['in 90 seconds', '03-12 15:01'],
  ['in an hour', '03-12 16:00'],
  ['in 1 hour and 30 minutes', '03-12 16:30'],
  ['in 48 hours', '03-14 16:00'],
  ['in 3 days', '03-15 15:00'],
  ['in 3 days at 9am', '03-15 09:00'],
  [' Tomorrow at 2 P.M.', '03-13 14:00'],
  ['tomorrow at 9', '03-13 09:00'],
  ['tomorrow at noon', '03-13 12:00'],
  ['tonight at 9', '03-12 21:00'],
  ['at 09:00', '03-13 09:00'],
  ['17:45', '03-12 17:45'],
  ['Monday at 9am', '03-15 09:00'],
  ['on 20 March at 8:15', '03-20 08:15'],
  ['25/03/2027 10:00', '03-25 10:00'],
  ['tomorrow at 3pm UTC', '03-13 10:00'],
  ['2027-03-20T08:00', '03-20 08:00'],
  ['2027-03-20 08:00', '03-20 08:00'],
  ['2027-03-20T08:00:00Z', '03-20 04:00'],
  ['2027-03-20T08:00:00+01:00', '03-20 03:00'],
  ['every 15 minutes', '03-12 15:15, 03-12 15:30'],
  ['every two hours', '03-12 17:00, 03-12 19:00'],
  ['hourly', '03-12 16:00, 03-12 17:00'],
  ['every weekday at 9', '03-15 09:00, 03-16 09:00'],
  ['Mon-Fri at 9.30', '03-15 09:30, 03-16 09:30'],
  ['daily at 8am and 6:30pm', '03-12 18:30, 03-13 08:00'],
  ['every evening at 6', '03-12 18:00, 03-13 18:00'],
  ['at 7 o’clock every morning', '03-13 07:00, 03-14 07:00'],
  ['Tuesdays and Thursdays 5pm', '03-16 17:00, 03-18 17:00'],
  ['every week on sat at noon', '03-13 12:00, 03-20 12:00'],
  ['every other Monday at 10', '03-15 10:00, 03-29 10:00'],
  ['every 3 days at 9', '03-13 09:00, 03-16 09:00'],
  ['monthly on the 1st at 9am', '04-01 09:00, 05-01 09:00'],
  ['on the last day of every month at 17:00', '03-31 17:00, 04-30 17:00'],
  ['first monday of every month at 9', '04-05 09:00, 05-03 09:00'],
  ['*/20 9-17 * * MON-FRI', '03-12 15:20, 03-12 15:40'],
  ['@daily', '03-13 00:00, 03-14 00:00'],
  ['in an hour and a half', '03-12 16:30'],
  ['in twenty-five minutes', '03-12 15:25'],
  ['in a quarter of an hour', '03-12 15:15'],
  ['in 2 hours’ time', '03-12 17:00'],
  ['in 1h30', '03-12 16:30'],
  ['PT20M', '03-12 15:20'],
  ['in 1 month', '04-12 15:00'],
  ['2 weeks from now', '03-26 15:00'],
  ['tonight at midnight', '03-13 00:00'],
  ['tonight at 1', '03-13 01:00'],
  ['tomorrow at 7 in the evening', '03-13 19:00'],
  ['tomorrow at nine thirty', '03-13 09:30'],
  ['tomorrow at 18h', '03-13 18:00'],
  ['tomorrow at 0600', '03-13 06:00'],
  ['next Monday at 9am', '03-15 09:00'],
  ['next week Wednesday at 9am', '03-17 09:00'],
  ['on the 15th at 9am', '03-15 09:00'],
  ['at 9am on the 3rd', '04-03 09:00'],
  ['2027/04/05 09:00', '04-05 09:00'],
  ['2027-04-05 9:00', '04-05 09:00'],
  ['2027-04-05T09:00:00+02:00[Europe/Paris]', '04-05 03:00'],
  ['tomorrow at 9am Europe/London', '03-13 04:00'],
  ['July 5 at 3pm EST', '07-05 15:00'],
  ['every fifteen minutes', '03-12 15:15, 03-12 15:30'],
  ['every 2 hours and 30 minutes', '03-12 17:30, 03-12 20:00'],
  ['every hour on the hour', '03-12 16:00, 03-12 17:00'],
  ['every day at 9 and 5pm', '03-12 17:00, 03-13 09:00'],
  ['every afternoon at 12:30', '03-13 12:30, 03-14 12:30'],
  ['every day at 9am UTC', '03-13 04:00, 03-14 05:00'],
  ['every Sun-Thu at 9am', '03-14 09:00, 03-15 09:00'],
  ['weekday mornings at 8', '03-15 08:00, 03-16 08:00'],
  ['every month on the 1st and 15th at 9am', '03-15 09:00, 04-01 09:00'],
  ['every month on the 31st at 9am', '03-31 09:00, 04-30 09:00'],
  ['second Tuesday of every month at 9am', '04-13 09:00, 05-11 09:00'],
  ['every year on May 3 at 9am', '05-03 09:00, 05-03 09:00'],
  ['0 9 L * *', '03-31 09:00, 04-30 09:00'],
  ['0 9 * * wed', '03-17 09:00, 03-24 09:00'],
])('"%s" is %s', (scheduleText, expected) => {
  expect(formatOccurrences(scheduleText).join(', ')).toBe(expected);
});

test.each([
  ['tomorrow', 'what time'],
  ['tomorrow morning', 'what time'],
  ['tomorrow at 5', '05:00 or 17:00'],
  ['at 9', '09:00 or 21:00'],
  ['04/05 at 9am', 'month 4 or 5'],
  ['yesterday at 2pm', 'has passed'],
  ['today at 2pm', 'has passed'],
  ['2027-02-30T09:00', 'not a real date'],
  ['soon', 'for certain'],
  ['tomorrow at 9am Tokyo time', 'for certain'],
  ['every day', 'what time'],
  ['every day at 5', '05:00 or 17:00'],
  ['every week at 9', 'which day'],
  ['every day at 9 except sunday', 'for certain'],
  ['every 15 minutes until 5pm', 'for certain'],
  ['every 10 seconds', 'once a minute'],
  ['* * * * * *', 'once a minute'],
  ['0 9 31 2 *', 'never comes due'],
  ['tomorrow night at 1', 'start of that day'],
  ['Monday at midnight', 'start of that day'],
  ['every Friday night at 1am', 'start of that day'],
  ['at 12:15', '00:15 or 12:15'],
  ['next Saturday at 9am', '13 March 2027 or Saturday 20 March'],
  ['Monday March 16 at 9am', 'is Tuesday'],
  ['March 12 at 9am', 'has just passed'],
  ['April at 9am', 'which day'],
  ['next week at 9am', 'which day'],
  ['tomorrow at 3pm IST', 'several time zones'],
  ['every morning and evening at 8', '24-hour clock'],
  ['every evening at 12', '24-hour clock'],
  ['every day at 8 and 9pm', '24-hour clock'],
  ['every other month at 9am', 'for certain'],
  ['second last day of every month at 9am', 'for certain'],
  ['0 9 * * ? *', 'not standard cron'],
  ['@secondly', 'for certain'],
  ['@weekdays', 'for certain'],
  ['every 99999999999999 hours', '50 years'],
])('"%s" is rejected', (scheduleText, message) => {
  expect(() => parseSchedule(scheduleText, ZONE, NOW)).toThrow(message);
});

test('the person’s zone is used, not the machine’s', () => {
  const now = toEpochMs('2027-06-01T08:00', 'Asia/Kolkata');
  expect(parseSchedule('at 09:00', 'Asia/Kolkata', now).schedule).toEqual({
    kind: 'once',
    at: now + 3_600_000,
  });
  expect(parseSchedule('every weekday at 9', ZONE, NOW).words).toBe('At 09:00, Monday through Friday');
});

test('a monthly job is not missed in a month that lacks its day', () => {
  expect(formatOccurrences('monthly on the 30th at 9am', 3, toEpochMs('2027-01-01T00:00'))).toEqual([
    '01-30 09:00',
    '02-28 09:00',
    '03-30 09:00',
  ]);
});

test('a daily job runs once on both daylight saving transition days', () => {
  expect(formatOccurrences('every day at 02:30', 3)).toEqual(['03-13 02:30', '03-14 03:30', '03-15 02:30']);
  expect(formatOccurrences('30 1 * * *', 3, toEpochMs('2027-11-05T12:00'))).toEqual([
    '11-06 01:30',
    '11-07 01:30',
    '11-08 01:30',
  ]);
});

test('in any zone, at any time of day, a daily job runs once each local day', async () => {
  const zones = fc.constantFrom(
    ZONE,
    'Europe/Berlin',
    'Australia/Lord_Howe',
    'Africa/Cairo',
    'Pacific/Chatham',
  );
  const starts = fc.constantFrom(
    '2027-03-12',
    '2027-03-26',
    '2027-04-02',
    '2027-04-28',
    '2027-09-24',
    '2027-10-01',
    '2027-10-29',
    '2027-11-05',
  );
  const property = fc.property(zones, starts, fc.nat(4), fc.nat(59), (zone, start, hour, minute) => {
    const days = formatOccurrences(`${minute} ${hour} * * *`, 5, toEpochMs(`${start}T12:00`, zone), zone).map(
      (time) => time.slice(0, 5),
    );
    expect(days).toEqual(
      [1, 2, 3, 4, 5].map((count) => DateTime.fromISO(start).plus({ days: count }).toFormat('MM-dd')),
    );
  });
  await fc.assert(property, { seed: 3, numRuns: 150 });
});

test('any word sequence yields a future time or an "invalid" error', async () => {
  const word = fc.constantFrom(
    ...'every at in on 0 5 12 31 99 9:30 pm day days week month minutes monday last other and noon * / - tomorrow night the 31st may year utc next'.split(
      ' ',
    ),
  );
  const property = fc.property(fc.array(word, { minLength: 1, maxLength: 6 }), (words) => {
    let first: number | undefined;
    try {
      [first] = listOccurrences(parseSchedule(words.join(' '), ZONE, NOW), NOW, 1);
    } catch (error) {
      return error instanceof ConductorError && error.code === 'invalid';
    }
    return first !== undefined && first > NOW;
  });
  await fc.assert(property, { seed: 5, numRuns: 1500 });
});
