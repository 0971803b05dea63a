import { DateTime } from 'luxon';
import { ConductorError } from '../../domain/errors.ts';
import { parseDateTime } from '../shared/parse-date-time.ts';

export interface DateQuery {
  readonly date: string;
  readonly add_days?: number;
  readonly add_months?: number;
  readonly end_date?: string;
}

/** Returns midnight UTC of the parsed date. UTC has no DST, so differences are whole days. */
async function parseUtcDate(text: string, zone: string): Promise<DateTime> {
  const { year, month, day } = await parseDateTime(text, zone);
  return DateTime.utc(year, month, day, { locale: 'en' });
}

function formatDate(day: DateTime): string {
  if (!day.isValid) throw new ConductorError('invalid', 'That date is out of range.');
  return `${day.toISODate()} (${day.weekdayLong})`;
}

/** Counts Mondays to Fridays in the `days` days that start at `first`. */
function countWeekdays(first: DateTime, days: number): number {
  const remainingDays = Array.from({ length: days % 7 }, (_, offset) => (first.weekday - 1 + offset) % 7);
  return Math.floor(days / 7) * 5 + remainingDays.filter((weekday) => weekday < 5).length;
}

export async function calculateDate(query: DateQuery, zone: string): Promise<object> {
  const start = await parseUtcDate(query.date, zone);
  const { add_days: days, add_months: months } = query;
  const shifted = (days ?? months) === undefined ? undefined : start.plus({ months, days });
  const result = {
    date: formatDate(start),
    isoWeek: start.weekNumber,
    result: shifted && formatDate(shifted),
  };
  if (!query.end_date) return result;
  const end = await parseUtcDate(query.end_date, zone);
  const dayCount = end.diff(start, 'days').days;
  const [first, last] = dayCount < 0 ? [end, start] : [start, end];
  return {
    ...result,
    endDate: formatDate(end),
    days: dayCount,
    weekdays: countWeekdays(first, Math.abs(dayCount)),
    span: last.diff(first, ['years', 'months', 'days']).toObject(),
  };
}
