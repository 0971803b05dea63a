import { Duration } from 'luxon';
import {
  type ClockTime,
  createAmbiguousDayError,
  createClarificationError,
  formatClockTime,
  parseClockTime,
} from './clock-time.ts';
import { parseDayPattern } from './day-pattern.ts';
import type { Schedule } from './jobs.ts';
import { getNextOccurrence } from './occurrences.ts';

export interface ParsedRecurrence {
  readonly schedule: Schedule;
  /** Omitted for cron schedules, which `cronstrue` describes. */
  readonly description?: string;
}

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000 };
const DURATION_PATTERN =
  /(?:(\d+(?:\.\d+)?) ?|\b)(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?)(?![a-z])/g;
const TIME_SOURCE = String.raw`(?:\d{1,2}(?:[:.]\d{2}(?::00)?)?(?: ?[ap]m)?|noon|midday|midnight)`;
const TIME_LIST_PATTERN = new RegExp(
  String.raw`(?:\bat |\b(?=\d+(?:[:.]\d| ?[ap]m)|noon|midnight))(${TIME_SOURCE}(?:(?:,| and|, and) (?:at )?${TIME_SOURCE})*)\b`,
);

const SYNONYMS: readonly (readonly [RegExp, string])[] = [
  [/^twice (?:daily|a day)(?= at \S+(?: [ap]m)? and )/, 'daily'],
  [/\b(each|once an?|once per|once every)\b/, 'every'],
  [/\b(daily|everyday)\b/, 'every day'],
  [/\bnightly\b/, 'every night'],
  [/\bannually\b/, 'yearly'],
  [/\b(hour|week|month|year)ly\b/, 'every $1'],
  [/\b(every fortnight|fortnightly)\b/, 'every 2 weeks'],
  [/\bevery other\b/, 'every 2'],
  [/\bevery half(?: an)?[ -]hour\b/, 'every 30 minutes'],
  [/\bon the hour$/, 'at :00'],
];

const RECURRENCE_PATTERN =
  /\bevery\b|\b(week(day|end)|(sun|mon|tues|wednes|thurs|fri|satur)day|morning|evening)s\b|\b(mon|monday) ?(-|to|through) ?(fri|friday)\b/;

/** Parses a recurrence such as "every weekday at 9". Returns `undefined` if the text is not a recurrence. */
export function parseRecurrence(
  originalText: string,
  timezone: string,
  now: number,
): ParsedRecurrence | undefined {
  const text = SYNONYMS.reduce(
    (result, [pattern, replacement]) => result.replace(pattern, replacement),
    originalText,
  );
  if (!RECURRENCE_PATTERN.test(text) || /^in \d/.test(text)) return undefined;

  const everyMs = parseIntervalMs(text);
  if (everyMs !== undefined) {
    const description = `every ${Duration.fromMillis(everyMs, { locale: 'en' }).shiftTo('hours', 'minutes', 'seconds').toHuman({ showZeros: false })}`;
    return { schedule: { kind: 'interval', from: now + everyMs, everyMs }, description };
  }
  const [, minuteOfHour] = /^every hour at :([0-5]\d)$/.exec(text) ?? [];
  if (minuteOfHour) return { schedule: { kind: 'cron', expressions: [`${Number(minuteOfHour)} * * * *`] } };

  const [timeClause = '', timeList] = TIME_LIST_PATTERN.exec(text) ?? [];
  const dayPattern = parseDayPattern(text.replace(timeClause, ' '), originalText);
  if (!timeList) throw createClarificationError(`At what time of day should "${originalText}" be?`);
  const times = parseTimeList(timeList, text, originalText);
  if (/night/.test(text) && times.some(({ hour }) => hour < 6) && dayPattern.cronFields[0] !== '* * *')
    throw createAmbiguousDayError(originalText);
  const schedule: Schedule = {
    kind: 'cron',
    expressions: times.flatMap(({ hour, minute }) =>
      dayPattern.cronFields.map((fields) => `${minute} ${hour} ${fields}`),
    ),
  };
  return dayPattern.intervalDays
    ? createDayIntervalSchedule(schedule, dayPattern.intervalDays, times, timezone, now)
    : { schedule };
}

/** Parses an interval such as "every 2 hours and 30 minutes". */
function parseIntervalMs(text: string): number | undefined {
  const durations = [...text.matchAll(DURATION_PATTERN)];
  if (durations.length === 0 || !/^every( and|[ ,])*$/.test(text.replace(DURATION_PATTERN, '')))
    return undefined;
  return Math.round(
    durations.reduce(
      (sum, [, count = 1, unit = '']) => sum + Number(count) * (UNIT_MS[unit.charAt(0)] ?? 0),
      0,
    ),
  );
}

function parseTimeList(timeList: string, text: string, originalText: string): ClockTime[] {
  const mentionsMorning = /\bmornings?\b/.test(text);
  const mentionsAfternoonOrLater = /\b(afternoon|evening|night)s?\b/.test(text);
  const timeTexts = timeList.split(/(?:, and|,| and) (?:at )?/).map((time) => time.trim());
  const times = timeTexts.map((time) =>
    parseClockTime(time, mentionsMorning ? 'am' : mentionsAfternoonOrLater ? 'pm' : undefined),
  );
  const lastHour = times.at(-1)?.hour ?? 0;
  const isAmbiguous =
    (mentionsMorning &&
      mentionsAfternoonOrLater &&
      (timeTexts.length === 1 || !timeTexts.every((time) => time.endsWith('m')))) ||
    // "At 2 at night" means 02:00, not 14:00.
    (/\bnight/.test(text) && !timeList.includes('pm') && times.some(({ hour }) => hour >= 12 && hour < 18)) ||
    (/\b(morning|evening)/.test(text) && timeTexts.some((time) => /^12[\d:.]*$/.test(time))) ||
    // In "at 8 and 9pm", "pm" may apply to both times.
    (timeList.endsWith('pm') &&
      times.some(
        ({ hour }, index) => /^[1-9].*(?<!m)$/.test(timeTexts[index] ?? '') && hour + 12 < lastHour,
      ));
  if (isAmbiguous)
    throw createClarificationError(`Which time does "${originalText}" mean, on a 24-hour clock?`);
  return times;
}

function createDayIntervalSchedule(
  cronSchedule: Schedule,
  everyDays: number,
  times: readonly ClockTime[],
  timezone: string,
  now: number,
): ParsedRecurrence {
  const [time, extraTime] = times;
  if (!time || extraTime)
    throw createClarificationError('A job that skips days can have one time of day. Which should it be?');
  const from = getNextOccurrence({ schedule: cronSchedule, timezone }, now) ?? now;
  return {
    schedule: { kind: 'days', from, everyDays },
    description: `every ${everyDays} days at ${formatClockTime(time)}`,
  };
}
