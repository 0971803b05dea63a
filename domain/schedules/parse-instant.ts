import { casual, type ParsingComponents } from 'chrono-node/en';
import { DateTime } from 'luxon';
import { ConductorError } from '../errors.ts';
import {
  createAmbiguousDayError,
  createAmbiguousMeridiemError,
  createClarificationError,
  needsMeridiem,
} from './clock-time.ts';
import { toInstant, toWallClockTime } from './occurrences.ts';

/** The time zones in which the date and the time of day are interpreted. */
interface TimeZones {
  readonly day: string;
  readonly hour: string;
}

const EARLY_HOURS_PATTERN =
  /\bmidnight\b|(?<![\d:.])((?:12|0?[0-5])(?:[:.]\d\d)?)(?: ?am)?(?= ?(?:$|to|at night))/;
/** An offset in whole days, which keeps the current time of day. */
const RELATIVE_DAYS_PATTERN = /^(in )?(\d+ ?|an? )(d|w|day|week|month|year)s?( from now)?$/;

/** Parses a one-off time ("in 20 minutes", "tomorrow at 2pm" or ISO 8601) to epoch ms. */
export function parseInstant(originalText: string, zones: TimeZones, now: number): number {
  const text = insertImpliedMonth(normalizeNightTime(originalText), toWallClockTime(now, zones.day));
  const isoMatch = /^\d{4}-\d\d-\d\d[t ]\d\d[\d:.]*(z|[+-][\d:]+)?$/.exec(text);
  if (isoMatch) {
    const dateTime = DateTime.fromISO(text.toUpperCase().replace(' ', 'T'), { zone: 'utc' });
    if (!dateTime.isValid)
      throw createClarificationError(`"${text}" is not a real date and time. When should it be?`);
    return isoMatch[1] ? dateTime.toMillis() : toInstant(dateTime, zones.hour);
  }
  const [, first = 0, second = 0] =
    /(?<![\d/-])(\d{1,2})\/(\d{1,2})\b/.exec(text)?.map(Number) ??
    /\b(\d{1,2})[.-](\d{1,2})[.-]\d{4}/.exec(text)?.map(Number) ??
    [];
  if (first !== second && first <= 12 && second <= 12)
    throw createClarificationError(`In "${text}", is the month ${first} or ${second}?`);

  const reference = {
    instant: new Date(now),
    timezone: DateTime.fromMillis(now, { zone: zones.day }).offset,
  };
  const [result] = casual.parse(text, reference, { forwardDate: true });
  const unparsedText = text.replace(result?.text ?? '', '').replace(/\b(on|at|by|the)\b|[ ,]/g, '');
  if (!result || result.end || unparsedText) {
    throw new ConductorError('invalid', `"${text}" is not a time that I can read for certain.`, {
      hint: 'Write it in English, like "tomorrow at 2pm", or as an ISO time.',
    });
  }
  return resolveInstant(result.start as ParsingComponents, text, zones, now);
}

/** Rewrites "tonight at 1" to "1am", the next 01:00, which may fall on the following date. */
function normalizeNightTime(text: string): string {
  const [earlyHourText, time] = EARLY_HOURS_PATTERN.exec(text) ?? [];
  if (!earlyHourText || !/night/.test(text)) return text;
  const remainingText = text.replace(earlyHourText, '').replace(/\b(at|today|tonight|night)\b|[ ,]/g, '');
  if (remainingText) throw createAmbiguousDayError(text);
  return `${time?.replace(/^00?\b/, '12') ?? '12'}am`;
}

/** "On the 15th" means the current month, or the next month if that day has passed. */
function insertImpliedMonth(text: string, today: DateTime): string {
  return text.replace(/\bthe (\d{1,2})(?:st|nd|rd|th)(?= at |$)/, (match, day: string, offset: number) => {
    if (!/^(on )?$|(\d|[ap]m|noon) on $/.test(text.slice(0, offset))) return match;
    const month = today.plus({ months: Number(day) < today.day ? 1 : 0 });
    return `${month.toFormat('LLLL', { locale: 'en' })} ${day}, ${month.year}`;
  });
}

function resolveInstant(components: ParsingComponents, text: string, zones: TimeZones, now: number): number {
  if (components.tags().has('result/relativeDateAndTime')) return components.date().getTime();
  if (!components.isCertain('hour') && !RELATIVE_DAYS_PATTERN.test(text) && !/\b(noon|midday)\b/.test(text)) {
    throw createClarificationError(`At what time of day should "${text}" be?`);
  }
  const [year, month, day, hour, minute, second] = (
    ['year', 'month', 'day', 'hour', 'minute', 'second'] as const
  ).map((part) => components.get(part) ?? 0);
  const wallClockTime = DateTime.fromObject({ year, month, day, hour, minute, second }, { zone: 'utc' });
  if (!wallClockTime.isValid)
    throw createClarificationError(`"${text}" is not a real date and time. When should it be?`);
  const today = toWallClockTime(now, zones.day);
  const clarification = getDayClarification(components, text, wallClockTime, today);
  if (clarification) throw createClarificationError(clarification);

  const isMeridiemResolved =
    components.isCertain('meridiem') ||
    /\b0\d[:.]|morning|night|noon|evening/.test(text) ||
    !components.isCertain('hour');
  // In the afternoon, "at 9" could mean this evening or tomorrow morning.
  const couldMeanThisEvening =
    !components.isCertain('day') &&
    !components.isCertain('weekday') &&
    wallClockTime.hour < 12 &&
    wallClockTime.day !== today.day &&
    today.hour < wallClockTime.hour + 12;
  const couldMeanMidnight =
    !components.isCertain('day') &&
    !components.isCertain('weekday') &&
    wallClockTime.hour === 12 &&
    wallClockTime.day !== today.day;
  if (!isMeridiemResolved && (needsMeridiem(wallClockTime.hour) || couldMeanThisEvening || couldMeanMidnight))
    throw createAmbiguousMeridiemError({ hour: wallClockTime.hour % 12, minute: wallClockTime.minute });
  const hasExplicitOffset =
    components.isCertain('timezoneOffset') && !components.tags().has('result/relativeDate');
  return hasExplicitOffset ? components.date().getTime() : toInstant(wallClockTime, zones.hour);
}

/** Returns a clarifying question if the parser chose a date that `text` leaves ambiguous. */
function getDayClarification(
  components: ParsingComponents,
  text: string,
  wallClockTime: DateTime,
  today: DateTime,
): string | undefined {
  const formatDate = (date: DateTime): string => date.toFormat('cccc d LLLL yyyy', { locale: 'en' });
  const daysAhead = wallClockTime.startOf('day').diff(today.startOf('day'), 'days').days;
  const hasWeekday = components.isCertain('weekday');
  const spansDays = /\b(next|this) (week|weekend|month|year)\b/.test(text) && !hasWeekday;
  if (
    spansDays ||
    (components.isCertain('month') &&
      !components.isCertain('day') &&
      !text.startsWith('in ') &&
      !RELATIVE_DAYS_PATTERN.test(text))
  )
    return `On which day should "${text}" be?`;
  if (hasWeekday && components.get('weekday') !== wallClockTime.weekday % 7)
    return `That date is ${formatDate(wallClockTime)}. Which day is meant?`;
  if (hasWeekday && /\bnext (?!week)/.test(text) && daysAhead > 7)
    return `Is that ${formatDate(wallClockTime.minus({ weeks: 1 }))} or ${formatDate(wallClockTime)}?`;
  if (!components.isCertain('year') && daysAhead > 335)
    return `That has just passed this year. Is ${formatDate(wallClockTime)} meant?`;
  return undefined;
}
