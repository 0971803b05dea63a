import { ConductorError } from '../errors.ts';

export interface ClockTime {
  readonly hour: number;
  readonly minute: number;
}

/** An ambiguous time is never guessed: the error asks the user to clarify it. */
export function createClarificationError(text: string): ConductorError {
  return new ConductorError('invalid', text, { hint: 'Ask the person; nothing was scheduled.' });
}

/** Hours 1 to 6 usually mean PM, but not always. */
export function needsMeridiem(hour: number): boolean {
  return hour >= 1 && hour <= 6;
}

export function createAmbiguousMeridiemError({ hour, minute }: ClockTime): ConductorError {
  return createClarificationError(
    `Is that ${formatClockTime({ hour, minute })} or ${formatClockTime({ hour: hour + 12, minute })}?`,
  );
}

/** Midnight or an early hour on a named day could mean that date or the following one. */
export function createAmbiguousDayError(text: string): ConductorError {
  return createClarificationError(
    `Is "${text}" at the start of that day, or after its end? Give the day and a 24-hour time.`,
  );
}

export function formatClockTime({ hour, minute }: ClockTime): string {
  return [hour, minute].map((part) => String(part).padStart(2, '0')).join(':');
}

/** Parses "9", "9:30pm", "09.30" or "noon". `defaultMeridiem` comes from words such as "evening". */
export function parseClockTime(text: string, defaultMeridiem?: 'am' | 'pm'): ClockTime {
  if (text === 'noon' || text === 'midday') return { hour: 12, minute: 0 };
  if (text === 'midnight') return { hour: 0, minute: 0 };
  const [, hours = '', minutes = '0', meridiem = defaultMeridiem] =
    /^(\d{1,2})(?:[:.](\d{2})(?::00)?)? ?(am|pm)?$/.exec(text) ?? [];
  const time = { hour: Number(hours), minute: Number(minutes) };
  if (!hours || time.hour > 23 || time.minute > 59)
    throw createClarificationError(`"${text}" is not a time of day. When should it be?`);
  if (meridiem && time.hour <= 12) return { ...time, hour: (time.hour % 12) + (meridiem === 'pm' ? 12 : 0) };
  if (needsMeridiem(time.hour) && !hours.startsWith('0')) throw createAmbiguousMeridiemError(time);
  return time;
}
