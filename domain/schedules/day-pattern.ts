import { ConductorError } from '../errors.ts';
import { createClarificationError } from './clock-time.ts';

export interface DayPattern {
  /** The day-of-month, month and day-of-week fields of each cron expression. */
  readonly cronFields: readonly string[];
  /** Set if the interval cannot be expressed in cron. */
  readonly intervalDays?: number;
}

const WEEKDAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const WEEKDAY_SOURCE = String.raw`\b(${WEEKDAYS.join('|')})(?:s|r|rs|nes|ur)?(?:days?)?\b`;
const WEEKDAY_RANGE_PATTERN = new RegExp(
  `${WEEKDAY_SOURCE}(?: ?(?:[-–]|to|through|thru) ?${WEEKDAY_SOURCE})?`,
  'g',
);
const WORKDAYS_PATTERN = /\b(week ?|work(ing)? ?|business )days?\b/;
const FILLER_PATTERN = /\b(weekends?|every|on|the|of|in|at|and|(morning|afternoon|evening|night)s?)\b|[,&/]/g;
const MONTH_PATTERN =
  /\b(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\b/;
const ORDINALS: ReadonlyMap<string, string> = new Map(
  Object.entries({ first: '1', second: '2', third: '3', fourth: '4', last: 'L' }),
);
const MAX_INTERVAL_DAYS = 3660;

/**
 * Parses the days of a recurring schedule. `text` has the time of day removed; errors quote `originalText`.
 */
export function parseDayPattern(text: string, originalText: string): DayPattern {
  const weekdays = parseWeekdays(text);
  const remainingText = text
    .replace(WEEKDAY_RANGE_PATTERN, ' ')
    .replace(WORKDAYS_PATTERN, ' ')
    .replace(FILLER_PATTERN, ' ')
    .replace(/\s+/g, ' ')
    .trim();
  // The 2 in "every 2 months" is not a day of the month.
  const dayPattern = /\bevery \d+ (month|year)/.test(text)
    ? undefined
    : (parseWeeklyPattern(remainingText, weekdays, originalText) ??
      parseYearlyPattern(remainingText, weekdays) ??
      parseMonthlyPattern(remainingText, weekdays, originalText));
  if (dayPattern) return dayPattern;
  throw new ConductorError('invalid', `"${originalText}" is not a schedule that I can read for certain.`, {
    hint: 'Write it like "every weekday at 9am", or as a cron expression.',
  });
}

function parseWeekdays(text: string): number[] {
  const namedWeekdays = [...text.matchAll(WEEKDAY_RANGE_PATTERN)].flatMap(([, from = '', to = from]) => {
    const first = WEEKDAYS.indexOf(from);
    const length = ((WEEKDAYS.indexOf(to) - first + 7) % 7) + 1;
    return Array.from({ length }, (_, offset) => (first + offset) % 7);
  });
  const workdays = WORKDAYS_PATTERN.test(text) ? [1, 2, 3, 4, 5] : [];
  return [...new Set([...namedWeekdays, ...workdays, ...(/\bweekends?\b/.test(text) ? [6, 0] : [])])];
}

function parseWeeklyPattern(
  remainingText: string,
  weekdays: readonly number[],
  originalText: string,
): DayPattern | undefined {
  const [matched, count = '1', unit] = /^(?:(\d+)(?: |$))?(day|week)?s?$/.exec(remainingText) ?? [];
  if (matched === undefined) return undefined;
  if (unit === 'week' && weekdays.length === 0)
    throw createClarificationError(`On which day of the week should "${originalText}" be?`);
  const cronFields = [`* * ${weekdays.join(',') || '*'}`];
  if (Number(count) === 1) return { cronFields };
  const intervalDays = Number(count) * (unit === 'day' ? 1 : 7);
  const isSimpleInterval = weekdays.length === (unit === 'day' ? 0 : 1);
  return isSimpleInterval && intervalDays > 1 && intervalDays <= MAX_INTERVAL_DAYS
    ? { cronFields, intervalDays }
    : undefined;
}

function parseYearlyPattern(remainingText: string, weekdays: readonly number[]): DayPattern | undefined {
  const [month] = MONTH_PATTERN.exec(remainingText) ?? [];
  const day = parseOrdinal(
    remainingText
      .replace(MONTH_PATTERN, '')
      .replace(/\byear\b/, '')
      .trim(),
  );
  return month && day && weekdays.length === 0
    ? { cronFields: [`${day} ${month.slice(0, 3)} *`] }
    : undefined;
}

function parseMonthlyPattern(
  remainingText: string,
  weekdays: readonly number[],
  originalText: string,
): DayPattern | undefined {
  if (!/\bmonth\b/.test(remainingText) || weekdays.length > 1) return undefined;
  const words = remainingText.split(' ').filter((word) => word !== 'month' && word !== 'day');
  if (words.length === 0)
    throw createClarificationError(`On which day of the month should "${originalText}" be?`);
  const ordinals = words.flatMap((word) => parseOrdinal(word) ?? []);
  // "The second last day" is not two days.
  if (ordinals.length < words.length || (words.length > 1 && !/,|&|\band\b/.test(originalText)))
    return undefined;
  const [weekday] = weekdays;
  if (weekday !== undefined)
    return {
      cronFields: ordinals.map((ordinal) => `* * ${weekday}${ordinal === 'L' ? 'L' : `#${ordinal}`}`),
    };
  // In a month that is too short for the day, the job runs on the last day instead of being skipped.
  const cronFields = ordinals.flatMap((ordinal) =>
    ordinal === '31'
      ? 'L * *'
      : [`${ordinal} * *`, ...(ordinal === '29' || ordinal === '30' ? ['L 2 *'] : [])],
  );
  return { cronFields };
}

function parseOrdinal(word: string): string | undefined {
  return ORDINALS.get(word) ?? /^(\d{1,2})(?:st|nd|rd|th)?$/.exec(word)?.[1];
}
