import type { DateTime } from 'luxon';
import { z } from 'zod';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool } from '../../domain/tools/tool.ts';
import { geocodingUrlSetting } from '../shared/geocoding.ts';
import type { ResolvedZone } from './resolve-zone.ts';

const locationSchema = z.string().trim().min(1).max(200);

function formatZonedTime(dateTime: DateTime, resolvedZone: ResolvedZone): object {
  const local = dateTime.setZone(resolvedZone.zone).setLocale('en');
  return { ...resolvedZone, time: local.toFormat('ccc yyyy-MM-dd HH:mm'), utcOffset: local.toFormat('ZZ') };
}

export const timezonePlugin: Plugin = {
  name: 'timezone',
  description: 'The time in other places',
  hints: [
    'what time is it',
    'time in',
    'time zone',
    'timezone',
    'local time',
    'time difference',
    'my time',
    'their time',
    'hours ahead',
    'utc',
    'gmt',
    'est',
    'pst',
    'cet',
    'daylight saving',
    'world clock',
    'qué hora es',
    'quelle heure',
    'fuseau horaire',
    'wie spät',
    'zeitzone',
    'que horas',
    'который час',
    'часовой пояс',
    '几点',
    '时区',
    '何時',
    '時差',
  ],
  access: 'public',
  enabledByDefault: true,
  settings: { geocodingUrl: geocodingUrlSetting },
  tools: [
    defineTool({
      name: 'time_now',
      description: 'The time now in cities or IANA zones. "here" is the asker\'s zone.',
      input: z.object({ cities: z.union([z.array(locationSchema).min(1).max(50), locationSchema]) }),
      effect: 'read',
      runsAsLocalActivity: true,
      async run({ cities }, context) {
        const [{ DateTime }, { resolveZone, splitLocations }] = await Promise.all([
          import('luxon'),
          import('./resolve-zone.ts'),
        ]);
        const locations = typeof cities === 'string' ? await splitLocations(cities, context) : cities;
        return Promise.all(
          locations.map(async (name) => ({
            place: name,
            ...formatZonedTime(DateTime.now(), await resolveZone(name, context)),
          })),
        );
      },
    }),
    defineTool({
      name: 'time_convert',
      description: 'Convert a time, today unless dated, between cities or IANA zones.',
      input: z.object({ time: z.string().max(100), from: locationSchema, to: locationSchema }),
      effect: 'read',
      runsAsLocalActivity: true,
      async run(args, context) {
        const [{ parseDateTime }, { resolveZone }] = await Promise.all([
          import('../shared/parse-date-time.ts'),
          import('./resolve-zone.ts'),
        ]);
        const from = await resolveZone(args.from, context);
        const dateTime = await parseDateTime(args.time, from.zone);
        const isAmbiguous = dateTime.getPossibleOffsets().length > 1;
        return {
          from: formatZonedTime(dateTime, from),
          to: formatZonedTime(dateTime, await resolveZone(args.to, context)),
          note: isAmbiguous
            ? 'That time occurs twice, as the clocks go back. Its offset shows which was taken.'
            : undefined,
        };
      },
    }),
  ],
};
