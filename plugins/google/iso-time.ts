import type { DateTime } from 'luxon';

/** Formats `time` as ISO 8601 with minute precision and a UTC offset. */
export function formatIsoMinute(time: DateTime): string {
  return time.toFormat("yyyy-MM-dd'T'HH:mmZZ", { numberingSystem: 'latn', outputCalendar: 'gregory' });
}

export async function formatEpochAsIso(epochMs: number, zone: string): Promise<string> {
  const { DateTime } = await import('luxon');
  return formatIsoMinute(DateTime.fromMillis(epochMs, { zone }));
}
