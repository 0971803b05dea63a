import type { calendar_v3 } from 'googleapis/build/src/apis/calendar/index.js';
import { z } from 'zod';
import { ConductorError } from '../../../domain/errors.ts';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import type { PluginContext, ToolEffect } from '../../../domain/tools/tool.ts';
import { createClientOptions, fetchPages, parseGoogleResponse } from '../api.ts';

export type CalendarApi = calendar_v3.Calendar;

export async function createCalendarClient(
  tokenProvider: OAuthTokenProvider,
  context: PluginContext,
): Promise<CalendarApi> {
  const { calendar } = await import('googleapis/build/src/apis/calendar/index.js');
  return calendar({ version: 'v3', ...(await createClientOptions(tokenProvider, context)) });
}

/** Imported lazily, since Luxon is slow to load. */
export const importEventTimes = (): Promise<typeof import('./event-times.ts')> => import('./event-times.ts');

export function createPageSchema<T>(
  itemSchema: z.ZodType<T>,
): z.ZodType<{ items: T[]; nextPageToken?: string }> {
  return z.object({ items: z.array(itemSchema).default([]), nextPageToken: z.string().optional() });
}

const calendarSchema = z.object({
  id: z.string(),
  summary: z.string().default(''),
  primary: z.boolean().optional(),
  accessRole: z.string(),
  timeZone: z.string().optional(),
});

export type Calendar = z.infer<typeof calendarSchema>;

export const calendarIdField = z.string().trim().optional();

const PRIMARY_CALENDAR: Calendar = { id: 'primary', summary: 'primary', primary: true, accessRole: 'owner' };

export async function listCalendars(api: CalendarApi): Promise<Calendar[]> {
  const pageSchema = createPageSchema(calendarSchema);
  const result = await fetchPages(Infinity, undefined, (pageToken) =>
    parseGoogleResponse(pageSchema, api.calendarList.list({ maxResults: 250, pageToken })),
  );
  return result.items;
}

/** `identifier` is an id, a name, or the email address of a calendar that is not in the user's list. */
export async function findCalendar(api: CalendarApi, identifier: string | undefined): Promise<Calendar> {
  if (!identifier || identifier === 'primary') return PRIMARY_CALENDAR;
  const matches = (await listCalendars(api)).filter(
    ({ id, summary }) => id === identifier || summary.toLowerCase() === identifier.toLowerCase(),
  );
  const [match, secondMatch] = matches;
  if (match && !secondMatch) return match;
  if (!match && identifier.includes('@'))
    return { id: identifier, summary: identifier, accessRole: 'reader' };
  throw new ConductorError(
    'not-found',
    `${secondMatch ? 'More than one' : 'No'} calendar is called "${identifier}".`,
    {
      hint: 'Use an id from gcal_list_calendars.',
    },
  );
}

/** Who can see a write. An owned secondary calendar may be shared, which the OAuth scopes do not reveal. */
export type Audience = 'self' | 'maybe-shared' | 'others';

export function getAudience(calendar: Calendar, guests: readonly string[]): Audience {
  if (guests.length > 0 || calendar.accessRole !== 'owner') return 'others';
  return calendar.primary ? 'self' : 'maybe-shared';
}

export function getEffectForAudience(audience: Audience, privateEffect: ToolEffect): ToolEffect {
  if (audience === 'others') return 'reach';
  return audience === 'maybe-shared' && privateEffect === 'add' ? 'change' : privateEffect;
}
