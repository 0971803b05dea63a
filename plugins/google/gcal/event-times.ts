import { DateTime, IANAZone } from 'luxon';
import { ConductorError } from '../../../domain/errors.ts';
import { formatIsoMinute } from '../iso-time.ts';

/** An event's start or end in the API's format: either `date`, or `dateTime` and `timeZone`. */
export interface EventTime {
  readonly date?: string;
  readonly dateTime?: string;
  readonly timeZone?: string;
}

/** `end` is exclusive. */
export interface EventSpan {
  readonly start: EventTime;
  readonly end: EventTime;
}

/** Times from the tool input. For an all-day event, `end` is inclusive. */
export interface RequestedTimes {
  readonly start?: string;
  readonly end?: string;
  readonly allDay?: boolean;
  readonly timeZone?: string;
}

const isDate = (text: string): boolean => /^\d{4}-\d\d-\d\d$/.test(text);

/** Parses ISO 8601. A time without an offset is interpreted in `zone`. */
export function parseTime(text: string, zone: string): DateTime<true> {
  if (!IANAZone.isValidZone(zone)) {
    throw new ConductorError('invalid', `"${zone}" is not a time zone.`, {
      hint: 'Use a name such as Europe/Paris.',
    });
  }
  const iso = text.replace(/^(\S{10}) /, '$1T');
  const time = DateTime.fromISO(iso, { zone });
  if (!time.isValid || !/^\d{4}-\d\d-\d\d/.test(iso)) {
    throw new ConductorError('invalid', `"${text}" is not a date or time.`, {
      hint: 'Write 2027-03-14 or 2027-03-14T15:30.',
    });
  }
  if (
    /T\d\d:\d\d[\d:.]*$/.test(iso) &&
    !formatIsoMinute(time).startsWith(iso.slice(0, 16)) &&
    !iso.includes('T24')
  ) {
    throw new ConductorError('invalid', `${text} does not exist in ${zone}: the clocks go forward then.`);
  }
  return time;
}

export function toDateTime({ date, dateTime }: EventTime, zone: string): DateTime {
  return DateTime.fromISO(dateTime ?? date ?? '', { zone });
}

export function addDays(date: string, days: number): string {
  return parseTime(date, 'UTC').plus({ days }).toISODate();
}

export function toEventTime(time: DateTime, timeZone: string): EventTime {
  return { dateTime: time.setZone(timeZone).toISO({ suppressMilliseconds: true }) ?? '', timeZone };
}

/** Builds the span to send. Omitted values come from `currentSpan`, preserving its duration and zone. */
export function resolveEventSpan(
  requested: RequestedTimes,
  callerZone: string,
  currentSpan?: EventSpan,
): EventSpan {
  const zone = requested.timeZone ?? callerZone;
  const currentTimes = currentSpan && toDisplayTimes(currentSpan, zone);
  const start = requested.start ?? currentTimes?.start ?? '';
  const allDay = requested.allDay ?? isDate(start);
  if (allDay !== isDate(start) && !allDay) throw new ConductorError('invalid', 'start needs a time of day.');
  const from = parseTime(allDay ? start.slice(0, 10) : start, allDay ? 'UTC' : zone);
  const isSameTimeType = currentSpan && Boolean(currentSpan.start.date) === allDay;
  const duration = isSameTimeType
    ? toDateTime(currentSpan.end, 'UTC').diff(toDateTime(currentSpan.start, 'UTC'))
    : undefined;

  let to: DateTime;
  if (!requested.end && !duration)
    throw new ConductorError('invalid', 'To change between all-day and timed, give start and end.');
  else if (!requested.end) to = from.plus(duration ?? 0);
  else if (allDay) to = parseTime(requested.end.slice(0, 10), 'UTC').plus({ days: 1 });
  else if (isDate(requested.end))
    throw new ConductorError('invalid', 'end needs a time of day, as start has.');
  else to = parseTime(requested.end, zone);
  if (to < from || (allDay && to.equals(from)))
    throw new ConductorError('invalid', 'The event would end before it starts.');

  if (allDay) return { start: { date: from.toISODate() }, end: { date: to.toISODate() ?? '' } };
  const timeZone = requested.timeZone ?? currentSpan?.start.timeZone ?? callerZone;
  return { start: toEventTime(from, timeZone), end: toEventTime(to, timeZone) };
}

/** Converts a span to `zone` for display. All-day dates are not converted, and their `end` is inclusive. */
export function toDisplayTimes(
  { start, end }: EventSpan,
  zone: string,
): { start: string; end: string; allDay?: true } {
  if (start.date && end.date) return { start: start.date, end: addDays(end.date, -1), allDay: true };
  return { start: formatIsoMinute(toDateTime(start, zone)), end: formatIsoMinute(toDateTime(end, zone)) };
}

export function formatEventSpan(span: EventSpan, zone: string): string {
  const { start, end } = toDisplayTimes(span, zone);
  const formatDay = (iso: string): string =>
    parseTime(iso.slice(0, 10), 'UTC').toFormat('ccc d LLL yyyy', { locale: 'en' });
  const lastDay = formatDay(start) === formatDay(end) ? '' : formatDay(end);
  if (span.start.date) return `${[formatDay(start), lastDay].filter(Boolean).join(' to ')}, all day`;
  return `${formatDay(start)} ${start.slice(11, 16)} to ${`${lastDay} ${end.slice(11, 16)}`.trim()} (${zone})`;
}

/** Resolves the range to search. A date-only `max` includes that whole day. */
export function resolveTimeRange(
  min: string | undefined,
  max: string | undefined,
  zone: string,
): { timeMin: string; timeMax?: string } {
  const from = min ? parseTime(min, zone) : DateTime.now().setZone(zone).startOf('minute');
  const to = max ? parseTime(isDate(max) ? addDays(max, 1) : max, zone) : undefined;
  if (to && to <= from)
    throw new ConductorError('invalid', `timeMax must be after timeMin (${formatIsoMinute(from)}).`);
  return { timeMin: toEventTime(from, zone).dateTime ?? '', timeMax: to && toEventTime(to, zone).dateTime };
}
