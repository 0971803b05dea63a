import { Duration, IANAZone } from 'luxon';
import { createClarificationError } from './clock-time.ts';

const SMALL_NUMBER_WORDS =
  'one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'.split(
    ' ',
  );
const TENS_WORDS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const NUMBER_WORD_PATTERN = new RegExp(
  String.raw`\b(?:(${TENS_WORDS.join('|')})(?:[ -](${SMALL_NUMBER_WORDS.slice(0, 9).join('|')}))?|(${SMALL_NUMBER_WORDS.join('|')}))\b`,
  'g',
);

/** Rewrites alternative phrasings to the forms that the parsers accept. Applied in order. */
const REWRITE_RULES: readonly (readonly [RegExp, string])[] = [
  [
    /^cron:? |^once,? (?!an? |per |every )|^@(?=every )| ?o['’]clock|(?<=(hour|min|minute|day|week)s?)['’]?s? time$/g,
    '',
  ],
  [/([ap])\.m\b\.?/g, '$1m'],
  [/ @ ?/g, ' at '],
  [/\b12(?::00)? (noon|midnight)\b/g, '$1'],
  [/\b(?:an|1) hour and a half\b/, '90 minutes'],
  [/\b(\d+) and a half\b/, '$1.5'],
  [/\b(?:a )?quarter(?: of an)?[ -]hour\b/, '15 minutes'],
  [/^((?:in|every) \d+h\d\d)$/, '$1m'],
  [/\bat (\d{1,2})h\b/, 'at $1h00'],
  [/\b(\d{1,2})h(\d\d)\b/g, '$1:$2'],
  [/\bat ([01]\d|2[0-3]|\d(?= )) ?([0-5]\d)(?= ?[ap]m|$| (?:on|every|tomorrow)\b)/, 'at $1:$2'],
  [/\bhalf past (\d{1,2})/, '$1:30'],
  [/\b(?:a )?quarter past (\d{1,2})/, '$1:15'],
  [/(?<=^| )((?:\d|1[01])(?::\d\d)?) in the morning\b/g, '$1am'],
  [/(?<=^| )((?:\d|1[01])(?::\d\d)?) in the (?:afternoon|evening)\b/g, '$1pm'],
  [/^next week,? (?:on )?(\w+day)\b/, '$1 next week'],
  [/^day after\b/, 'the day after'],
];

/** Converts a schedule's text to a canonical form. */
export function normalizeScheduleText(originalText: string): string {
  const text = originalText
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/^[ "'`]+|[ "'`.!]+$/g, '')
    .replace(NUMBER_WORD_PATTERN, (_, tens: string | undefined, unit = '', smallNumber = '') =>
      String(
        tens
          ? 10 * (TENS_WORDS.indexOf(tens) + 2) + SMALL_NUMBER_WORDS.indexOf(unit) + 1
          : SMALL_NUMBER_WORDS.indexOf(smallNumber) + 1,
      ),
    );
  const duration = Duration.fromISO(text.toUpperCase());
  if (text.startsWith('pt') && duration.isValid) return `in ${Math.round(duration.as('seconds'))} seconds`;
  return REWRITE_RULES.reduce((result, [pattern, replacement]) => result.replace(pattern, replacement), text);
}

/** Users write EST or PST all year to mean that region's local time, including DST. */
const TIME_ZONE_ABBREVIATIONS: readonly (readonly [RegExp, string])[] = [
  [/^(utc|gmt)$/i, 'UTC'],
  [/^e[sd]?t$/i, 'America/New_York'],
  [/^cd?t$/i, 'America/Chicago'],
  [/^p[sd]?t$/i, 'America/Los_Angeles'],
  [/^ces?t$/i, 'Europe/Paris'],
];

/** Splits a trailing time zone, if there is one, from `originalText`. */
export function splitTimeZoneSuffix(originalText: string): { readonly rest: string; readonly zone?: string } {
  const [suffix = '', name = ''] =
    /(?:,? \(?|\[)([a-z]+(?:\/[\w+-]+)*)[)\]]?[.\s]*$/i.exec(originalText) ?? [];
  if (/^[abcim]st$/i.test(name))
    throw createClarificationError(`${name} stands for several time zones. Which place is meant?`);
  const zone =
    name.includes('/') && IANAZone.isValidZone(name)
      ? name
      : TIME_ZONE_ABBREVIATIONS.find(([pattern]) => pattern.test(name))?.[1];
  return zone ? { rest: originalText.slice(0, -suffix.length), zone } : { rest: originalText };
}
