import { DateTime, FixedOffsetZone } from 'luxon';
import { ConductorError } from '../../domain/errors.ts';

const FILLER_PATTERN = /\b(on|at|the|of)\b|[\s,.]/gi;

/** Parses an ISO or natural-language date or time, in `zone` unless `input` specifies an offset. */
export async function parseDateTime(input: string, zone: string): Promise<DateTime> {
  const text = input
    .normalize('NFKC')
    .trim()
    .replace(/^(\d{4})年(\d+)月(\d+)日/, '$1/$2/$3');
  const now = DateTime.now().setZone(zone);
  if (/^(now|today)$/i.test(text)) return now;
  const parseError = new ConductorError('invalid', `"${input}" is not a date or time that exists.`, {
    hint: 'Write it like 2027-03-14 or 2027-03-14 15:30.',
  });
  if (/^(\d{4}-\d\d-\d\d(T\S+)?|\d{8})$/.test(text)) {
    const iso = DateTime.fromISO(text, { zone, setZone: true });
    if (iso.isValid) return iso;
    throw parseError;
  }
  const [, first, second] = /(?<![\d/.:-])(\d\d?)(?:\/|[.-](?=\d\d?[.-]\d))(\d\d?)(?!\d)/.exec(text) ?? [];
  if (Number(first) <= 12 && Number(second) <= 12 && Number(first) !== Number(second)) {
    throw new ConductorError('invalid', `"${input}" could have the day or the month first.`, {
      hint: 'Write it as YYYY-MM-DD, or name the month.',
    });
  }
  const chrono = await import('chrono-node/en');
  const [match] = chrono.parse(text, { instant: now.toJSDate(), timezone: now.offset });
  // Reject ranges and partial matches, which would ignore part of the input.
  if (!match || match.end || text.replace(match.text, '').replace(FILLER_PATTERN, '')) throw parseError;
  const { start } = match;
  if (start.tags().has('result/relativeDateAndTime')) return DateTime.fromJSDate(start.date(), { zone });
  const units = ['year', 'month', 'day', 'hour', 'minute', 'second'] as const;
  const components = Object.fromEntries(units.map((unit) => [unit, start.get(unit)]));
  const offset = start.isCertain('timezoneOffset') ? start.get('timezoneOffset') : null;
  const hasExplicitOffset = offset !== null && offset !== now.offset;
  const dateTime = DateTime.fromObject(components, {
    zone: hasExplicitOffset ? FixedOffsetZone.instance(offset) : zone,
  });
  if (!dateTime.isValid) throw parseError;
  if (dateTime.hour === components.hour || !start.isCertain('hour')) return dateTime;
  throw new ConductorError('invalid', `"${input}" does not occur in ${zone}: the clocks go forward over it.`);
}
