import { CronExpressionParser } from 'cron-parser';
import { DateTime } from 'luxon';
import type { JobTiming } from './jobs.ts';

type ZonedSchedule = Pick<JobTiming, 'schedule' | 'timezone'>;

/** An upper bound on any change of UTC offset. */
const MAX_DST_SHIFT = { hours: 3 };

/**
 * Converts a wall-clock time to epoch ms. A time in a DST gap moves forward; a repeated time takes its first
 * instant.
 */
export function toInstant(wallClockTime: DateTime, timezone: string): number {
  const candidates = wallClockTime.setZone(timezone, { keepLocalTime: true }).getPossibleOffsets();
  return Math.min(...candidates.map((candidate) => candidate.toMillis()));
}

/** Returns the local time at `instant` as a UTC `DateTime`, so that arithmetic on it ignores DST. */
export function toWallClockTime(instant: number, timezone: string): DateTime {
  return DateTime.fromMillis(instant, { zone: timezone }).setZone('utc', { keepLocalTime: true });
}

/** Returns the first occurrence strictly after `after`. */
export function getNextOccurrence({ schedule, timezone }: ZonedSchedule, after: number): number | undefined {
  switch (schedule.kind) {
    case 'once':
      return schedule.at > after ? schedule.at : undefined;
    case 'interval':
      return (
        schedule.from +
        Math.max(0, Math.floor((after - schedule.from) / schedule.everyMs) + 1) * schedule.everyMs
      );
    case 'days': {
      const firstOccurrence = toWallClockTime(schedule.from, timezone);
      const elapsedIntervals = Math.floor(
        toWallClockTime(after, timezone).diff(firstOccurrence, 'days').days / schedule.everyDays,
      );
      for (let intervalCount = Math.max(0, elapsedIntervals); ; intervalCount++) {
        const instant = toInstant(
          firstOccurrence.plus({ days: intervalCount * schedule.everyDays }),
          timezone,
        );
        if (instant > after) return instant;
      }
    }
    case 'cron':
      return Math.min(
        ...schedule.expressions.map((expression) => getNextCronOccurrence(expression, timezone, after)),
      );
  }
}

function getNextCronOccurrence(expression: string, timezone: string, after: number): number {
  const zonedCron = CronExpressionParser.parse(expression, { tz: timezone, currentDate: after });
  // An hourly job follows elapsed time, so it runs in both instances of an hour that DST repeats.
  if (zonedCron.fields.hour.values.length === 24) return zonedCron.next().getTime();
  const currentDate = toWallClockTime(after, timezone).minus(MAX_DST_SHIFT).toMillis();
  const wallClockCron = CronExpressionParser.parse(expression, { tz: 'UTC', currentDate });
  for (;;) {
    const instant = toInstant(DateTime.fromMillis(wallClockCron.next().getTime(), { zone: 'utc' }), timezone);
    if (instant > after) return instant;
  }
}

/** Lists up to `maxCount` occurrences after `after` and no later than `until`. */
export function listOccurrences(
  zonedSchedule: ZonedSchedule,
  after: number,
  maxCount: number,
  until = Number.POSITIVE_INFINITY,
): number[] {
  const times: number[] = [];
  for (
    let instant = getNextOccurrence(zonedSchedule, after);
    instant !== undefined && instant <= until;
    instant = getNextOccurrence(zonedSchedule, instant)
  ) {
    if (times.push(instant) === maxCount) break;
  }
  return times;
}
