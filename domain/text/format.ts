/** Truncates `text` to `maxLength` characters and appends a note with the original length. */
export function truncateText(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return `${text.slice(0, maxLength).toWellFormed()}… [cut from ${text.length} characters]`;
}

/** Escapes Markdown syntax and collapses whitespace, so that `text` renders literally on one line. */
export function escapeMarkdown(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>~|&#]/g, '\\$&');
}

/** Wraps `text` in a fence longer than any backtick sequence that it contains. */
export function formatCodeBlock(text: string): string {
  const maxBacktickCount = (text.match(/`+/g) ?? []).reduce(
    (max, backticks) => Math.max(max, backticks.length),
    2,
  );
  const fence = '`'.repeat(maxBacktickCount + 1);
  return `${fence}\n${text}\n${fence}`;
}

const formatterCache = new Map<string, Intl.DateTimeFormat>();

/** Formats `timestamp` in `timeZone`, as in "Sat, 2 Jan 2027, 14:30". */
export function formatLocalTime(timestamp: number, timeZone: string): string {
  const dateOptions = { weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' } as const;
  const formatter =
    formatterCache.get(timeZone) ??
    new Intl.DateTimeFormat('en-GB', { ...dateOptions, hour: '2-digit', minute: '2-digit', timeZone });
  formatterCache.set(timeZone, formatter);
  return formatter.format(timestamp);
}
