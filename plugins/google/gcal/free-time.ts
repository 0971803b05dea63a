import { Interval } from 'luxon';
import { ConductorError } from '../../../domain/errors.ts';
import { formatIsoMinute } from '../iso-time.ts';
import { type EventSpan, parseTime, toDateTime } from './event-times.ts';

export interface FreeTimeQuery {
  readonly timeMin: string;
  readonly timeMax: string;
  readonly minutes: number;
  /** The daily time range to search, such as `09:00-17:00`. */
  readonly hours?: string;
}

function splitByDailyHours(period: Interval<true>, hours: string): Interval[] {
  const [startTime, endTime] = hours.split('-').map((timeOfDay) => {
    const [hour, minute = 0] = timeOfDay.split(':').map(Number);
    return { hour, minute };
  });
  const intervals: Interval[] = [];
  for (let day = period.start.startOf('day'); day < period.end; day = day.plus({ days: 1 })) {
    const interval = Interval.fromDateTimes(day.set({ ...startTime }), day.set({ ...endTime }));
    if (!interval.isValid) throw new ConductorError('invalid', `The hours ${hours} end before they start.`);
    intervals.push(...[interval.intersection(period) ?? []].flat());
  }
  return intervals;
}

/** Returns the intervals of at least `query.minutes` that overlap no `busy` span. */
export function findFreeIntervals(
  query: FreeTimeQuery,
  busy: readonly EventSpan[],
  zone: string,
): { start: string; end: string; minutes: number }[] {
  const period = parseTime(query.timeMin, zone).until(parseTime(query.timeMax, zone)) as Interval<true>;
  const busyIntervals = Interval.merge(
    busy
      .map(({ start, end }) => Interval.fromDateTimes(toDateTime(start, zone), toDateTime(end, zone)))
      .filter((span) => span.length() > 0),
  );
  return (query.hours ? splitByDailyHours(period, query.hours) : [period])
    .flatMap((interval) => interval.difference(...busyIntervals.filter((span) => span.overlaps(interval))))
    .flatMap(({ start, end }) =>
      start && end
        ? {
            start: formatIsoMinute(start),
            end: formatIsoMinute(end),
            minutes: Math.floor(end.diff(start).as('minutes')),
          }
        : [],
    )
    .filter(({ minutes }) => minutes >= query.minutes);
}
