import cronstrue from 'cronstrue';
import { IANAZone } from 'luxon';
import { ConductorError, toConductorError } from '../errors.ts';
import { formatLocalTime } from '../text/format.ts';
import { createClarificationError } from './clock-time.ts';
import { type JobTiming, MIN_JOB_INTERVAL_MS, type Schedule } from './jobs.ts';
import { normalizeScheduleText, splitTimeZoneSuffix } from './normalize-schedule-text.ts';
import { getNextOccurrence } from './occurrences.ts';
import { parseInstant } from './parse-instant.ts';
import { type ParsedRecurrence, parseRecurrence } from './parse-recurrence.ts';

const CRON_PATTERN =
  /^(@(hourly|daily|weekly|monthly|yearly|annually)|[\d*][\d*,/-]* [\d*][\d*,/-]* [\d*?l][\w*,/-]*( [\w*?,/#-]+){2,3})$/;
const MAX_LEAD_TIME_MS = 50 * 365 * 24 * 60 * 60_000;

/** Parses a natural-language or cron schedule, interpreted in `timezone` unless the text names a zone. */
export function parseSchedule(originalText: string, timezone: string, now: number): JobTiming {
  if (!IANAZone.isValidZone(timezone)) {
    throw new ConductorError('invalid', `"${timezone}" is not a time zone.`, {
      hint: 'Use a name such as Europe/Paris.',
    });
  }
  const { rest: remainingText, zone = timezone } = splitTimeZoneSuffix(originalText);
  const text = normalizeScheduleText(remainingText);
  const recurrence: ParsedRecurrence | undefined = CRON_PATTERN.test(text)
    ? { schedule: { kind: 'cron', expressions: [text.startsWith('@') ? text : text.toUpperCase()] } }
    : parseRecurrence(text, zone, now);
  if (recurrence)
    return {
      schedule: validateSchedule(recurrence.schedule, zone, now),
      timezone: zone,
      words: recurrence.description ?? describeCronSchedule(recurrence.schedule),
    };

  // "Tomorrow" is relative to the user's `timezone`, even if the time of day is in another zone.
  const instant = parseInstant(
    text,
    { day: /\bto(day|morrow|night)\b/.test(text) ? timezone : zone, hour: zone },
    now,
  );
  if (instant <= now)
    throw createClarificationError(
      `${formatLocalTime(instant, timezone)} (${timezone}) has passed. When should it be?`,
    );
  return {
    schedule: validateSchedule({ kind: 'once', at: instant }, timezone, now),
    timezone,
    words: 'once',
  };
}

function validateSchedule(schedule: Schedule, timezone: string, now: number): Schedule {
  const expressions = schedule.kind === 'cron' ? schedule.expressions : [];
  // AWS cron ends with a year field, whereas the parser expects seconds first: "0 9 * * ? *" would run
  // hourly.
  if (expressions.some((cron) => /^(\S+ ){2}\?( \S+){3}$|^(\S+ ){4}\? \S+$/.test(cron))) {
    throw new ConductorError('invalid', 'That is not standard cron.', {
      hint: 'Give five fields: minute, hour, day, month and weekday, with Sunday as 0.',
    });
  }
  const isSubMinuteCron = expressions.some((cron) => /^\S*[*,/-]\S*( \S+){5}$/.test(cron));
  if (isSubMinuteCron || (schedule.kind === 'interval' && schedule.everyMs < MIN_JOB_INTERVAL_MS)) {
    throw new ConductorError('invalid', 'A job can run at most once a minute.');
  }
  let firstOccurrence: number | undefined;
  try {
    firstOccurrence = getNextOccurrence({ schedule, timezone }, now);
  } catch (error) {
    throw new ConductorError('invalid', `That schedule never comes due: ${toConductorError(error).message}.`);
  }
  if (firstOccurrence && firstOccurrence - now < MAX_LEAD_TIME_MS) return schedule;
  throw new ConductorError('invalid', 'A job can be at most 50 years away.');
}

function describeCronSchedule(schedule: Schedule): string {
  const expressions = schedule.kind === 'cron' ? schedule.expressions : [];
  return expressions
    .map((cron) =>
      cronstrue.toString(cron.replace(' 1,2,3,4,5', ' 1-5').toUpperCase().replace(/^@.*/, cron), {
        use24HourTimeFormat: true,
        verbose: true,
      }),
    )
    .join('; ');
}
