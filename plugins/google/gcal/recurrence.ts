import { ConductorError } from '../../../domain/errors.ts';
import { addDays, type EventSpan, type EventTime, toDateTime, toEventTime } from './event-times.ts';

const WEEKDAYS = ['MO', 'TU', 'WE', 'TH', 'FR', 'SA', 'SU'];

type RecurrenceRule = Map<string, string>;

/** Applies `edit` to each RRULE line and leaves other lines unchanged. */
function editRules(lines: readonly string[], edit: (rule: RecurrenceRule) => void): string[] {
  return lines.map((line) => {
    if (!line.startsWith('RRULE:')) return line;
    const rule: RecurrenceRule = new Map(
      line
        .slice(6)
        .split(';')
        .map((part) => part.split('=') as [string, string]),
    );
    edit(rule);
    return `RRULE:${[...rule].map((part) => part.join('=')).join(';')}`;
  });
}

/** Returns `lines` with UNTIL set to just before `occurrence`. */
export function truncateRecurrence(lines: readonly string[], occurrence: EventTime): string[] {
  // UNTIL is inclusive, and must be a date for an all-day series and in UTC for any other.
  const until = occurrence.date
    ? addDays(occurrence.date, -1)
    : (toDateTime(occurrence, 'utc').minus({ seconds: 1 }).toISO({ suppressMilliseconds: true }) ?? '');
  if (lines.some((line) => line.startsWith('RDATE'))) {
    throw new ConductorError('invalid', 'This series has hand-picked dates, so it cannot be split.', {
      hint: 'Change one occurrence, or all of them.',
    });
  }
  return editRules(lines, (rule) => {
    rule.delete('COUNT');
    rule.set('UNTIL', until.replace(/[-:]/g, ''));
  });
}

export function hasOccurrenceCount(lines: readonly string[]): boolean {
  return lines.some((line) => /^RRULE:.*\bCOUNT=/.test(line));
}

/** Subtracts `priorCount` from the COUNT of each rule that has one. */
export function reduceOccurrenceCount(lines: readonly string[], priorCount: number): string[] {
  return editRules(lines, (rule) => {
    if (rule.has('COUNT')) rule.set('COUNT', String(Number(rule.get('COUNT')) - priorCount));
  });
}

/** The time zone in which the recurrence is expanded. */
const getTimeZone = (eventTime: EventTime): string => eventTime.timeZone ?? 'UTC';

function countDaysBetween(from: EventTime, to: EventTime): number {
  const toDateMs = (eventTime: EventTime): number =>
    Date.parse(toDateTime(eventTime, getTimeZone(eventTime)).toISODate() ?? '');
  return (toDateMs(to) - toDateMs(from)) / 86_400_000;
}

/** Shifts UNTIL, BYDAY and EXDATE values by the offset between `from` and `to`. */
export function shiftRecurrence(lines: readonly string[], from: EventTime, to: EventTime): string[] {
  const days = countDaysBetween(from, to);
  const isSameTimeType = Boolean(from.date) === Boolean(to.date);
  const [oldStart, newStart] = [toDateTime(from, getTimeZone(from)), toDateTime(to, getTimeZone(to))];
  const minutes = (newStart.hour - oldStart.hour) * 60 + newStart.minute - oldStart.minute;
  /** Shifts in wall-clock time, so that a DST transition does not skew the result. */
  const shiftTimestamp = (timestamp: string, zone: string): string => {
    if (timestamp.length === 8)
      return addDays(timestamp.replace(/(....)(..)/, '$1-$2-'), days).replaceAll('-', '');
    const wallClockTime = toDateTime({ dateTime: timestamp }, zone)
      .setZone(getTimeZone(from))
      .setZone('utc', { keepLocalTime: true });
    const shifted = wallClockTime.plus({ days, minutes }).setZone(getTimeZone(to), { keepLocalTime: true });
    const isUtc = timestamp.endsWith('Z');
    return (
      shifted
        .setZone(isUtc ? 'utc' : zone)
        .toISO({ format: 'basic', suppressMilliseconds: true, includeOffset: isUtc }) ?? ''
    );
  };
  const ambiguousRuleError = new ConductorError(
    'invalid',
    'It is not clear how the series should repeat after this move.',
    {
      hint: 'Give its new rule in `recurrence`.',
    },
  );

  return editRules(lines, (rule) => {
    const until = rule.get('UNTIL');
    if (until && !isSameTimeType) throw ambiguousRuleError;
    if (until) rule.set('UNTIL', shiftTimestamp(until, getTimeZone(from)));
    const byRuleParts = [...rule.keys()].filter((name) => name.startsWith('BY'));
    if (days === 0 || byRuleParts.length === 0) return;
    if (rule.get('FREQ') !== 'WEEKLY' || byRuleParts.length > 1 || rule.get('BYDAY')?.length !== 2)
      throw ambiguousRuleError;
    rule.set('BYDAY', WEEKDAYS[newStart.weekday - 1] ?? '');
  }).map((line) => {
    if (!line.startsWith('EXDATE')) return line;
    if (!isSameTimeType) throw ambiguousRuleError;
    const zone = /TZID=([^:;]+)/.exec(line)?.[1] ?? getTimeZone(from);
    return line.replace(/\d{8}(T\d{6}Z?)?/g, (timestamp) => shiftTimestamp(timestamp, zone));
  });
}

/** Returns the span of the `first` occurrence after the occurrence at `from` is moved to `to`. */
export function shiftFirstOccurrence(first: EventTime, from: EventTime, to: EventSpan): EventSpan {
  const days = countDaysBetween(from, first);
  const shiftEventTime = (eventTime: EventTime): EventTime =>
    eventTime.date
      ? { date: addDays(eventTime.date, days) }
      : toEventTime(toDateTime(eventTime, getTimeZone(eventTime)).plus({ days }), getTimeZone(eventTime));
  return { start: shiftEventTime(to.start), end: shiftEventTime(to.end) };
}
