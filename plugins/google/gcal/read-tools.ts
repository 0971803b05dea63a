import { z } from 'zod';
import { ConductorError } from '../../../domain/errors.ts';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import type { Observation } from '../../../domain/tools/plugin.ts';
import { defineTool, type PluginContext, type Tool } from '../../../domain/tools/tool.ts';
import { googleIdField } from '../api.ts';
import {
  calendarIdField,
  createCalendarClient,
  findCalendar,
  importEventTimes,
  listCalendars,
} from './calendars.ts';
import {
  type CalendarEvent,
  type CalendarRef,
  getEvent,
  isDeclined,
  listEvents,
  listGuestEmails,
} from './events.ts';

const HOUR_MS = 3_600_000;
const MAX_SEARCH_DAYS = 93;
const MAX_LISTED_GUESTS = 8;

const timeField = z.string().trim();

async function summarizeEvent(event: CalendarEvent, zone: string): Promise<object> {
  const guests = listGuestEmails(event);
  const omittedCount = guests.length - MAX_LISTED_GUESTS;
  return {
    id: event.id,
    summary: event.summary,
    ...(await importEventTimes()).toDisplayTimes(event, zone),
    location: event.location,
    guests:
      guests.length > 0
        ? [...guests.slice(0, MAX_LISTED_GUESTS), ...(omittedCount > 0 ? [`${omittedCount} more`] : [])]
        : undefined,
    repeats: event.recurringEventId || event.recurrence ? true : undefined,
    declined: isDeclined(event) || undefined,
  };
}

/** Observes the next 24 hours. `key` changes when an event is rescheduled, and one hour before it starts. */
export async function observeEvents(
  tokenProvider: OAuthTokenProvider,
  context: PluginContext,
): Promise<Observation[]> {
  const { toDateTime, formatEventSpan } = await importEventTimes();
  const zone = context.caller.timezone;
  const now = Date.now();
  const period = {
    timeMin: new Date(now).toISOString(),
    timeMax: new Date(now + 24 * HOUR_MS).toISOString(),
  };
  const target = { api: await createCalendarClient(tokenProvider, context), calendarId: 'primary' };
  const { items } = await listEvents(target, 50, { ...period, maxResults: 50 });
  return items
    .filter((event) => !isDeclined(event) && event.eventType !== 'workingLocation')
    .map((event) => {
      const start = toDateTime(event.start, zone).toMillis();
      const isImminent = !event.start.date && start - now <= HOUR_MS;
      const locationSuffix = event.location ? ` at ${event.location}` : '';
      return {
        key: `${event.id} ${start}${isImminent ? ' near' : ''}`,
        text: `${isImminent ? 'Starting within the hour, or under way' : 'Coming up'}: "${event.summary ?? 'Untitled'}"${locationSuffix}, ${formatEventSpan(event, zone)}, id ${event.id}`,
        untrusted: true,
      };
    });
}

export function createCalendarReadTools(tokenProvider: OAuthTokenProvider): Tool[] {
  async function resolveCalendarRef(
    context: PluginContext,
    identifier: string | undefined,
  ): Promise<CalendarRef> {
    const api = await createCalendarClient(tokenProvider, context);
    return { api, calendarId: (await findCalendar(api, identifier)).id };
  }

  return [
    defineTool({
      name: 'gcal_list_calendars',
      description: "List the user's calendars.",
      input: z.object({}),
      effect: 'read',
      outside: true,
      run: async (_, context) => listCalendars(await createCalendarClient(tokenProvider, context)),
    }),
    defineTool({
      name: 'gcal_list_events',
      description:
        'List events from timeMin (default now) to timeMax, as ISO times or dates. q searches text and guests.',
      input: z.object({
        timeMin: timeField.optional(),
        timeMax: timeField.optional(),
        q: z.string().optional(),
        calendarId: calendarIdField,
        maxResults: z.int().min(1).max(250).default(25),
        pageToken: z.string().optional(),
      }),
      effect: 'read',
      outside: true,
      async run({ calendarId, timeMin, timeMax, ...query }, context) {
        const zone = context.caller.timezone;
        const period = (await importEventTimes()).resolveTimeRange(timeMin, timeMax, zone);
        const { items, nextPageToken } = await listEvents(await resolveCalendarRef(context, calendarId), 1, {
          ...query,
          ...period,
        });
        return {
          ...period,
          items: await Promise.all(items.map((event) => summarizeEvent(event, zone))),
          nextPageToken,
        };
      },
    }),
    defineTool({
      name: 'gcal_get_event',
      description: "One event in full, with its guests' answers.",
      input: z.object({ eventId: googleIdField, calendarId: calendarIdField }),
      effect: 'read',
      outside: true,
      async run({ eventId, calendarId }, context) {
        const event = await getEvent(await resolveCalendarRef(context, calendarId), eventId);
        if (event.status === 'cancelled')
          throw new ConductorError('not-found', 'That event has been deleted.');
        return {
          ...(await summarizeEvent(event, context.caller.timezone)),
          description: event.description,
          organizer: event.organizer?.email,
          guests: event.attendees.map(({ email, responseStatus }) => ({ email, answer: responseStatus })),
          recurrence: event.recurrence,
          timeZone: event.start.timeZone,
          videoCall: event.hangoutLink,
          link: event.htmlLink,
        };
      },
    }),
    defineTool({
      name: 'gcal_free_time',
      description: "Find gaps of at least `minutes` across the user's own calendars.",
      input: z.object({
        timeMin: timeField.min(1),
        timeMax: timeField.min(1),
        minutes: z.int().min(1).default(30),
        hours: z
          .string()
          .refine(
            (text) => /^\s*[012]?\d(:[0-5]\d)?\s*-\s*[012]?\d(:[0-5]\d)?\s*$/.test(text),
            'expected 09:00-17:00',
          )
          .optional()
          .describe('Of each day, such as 09:00-17:00'),
      }),
      effect: 'read',
      async run(search, context) {
        const zone = context.caller.timezone;
        const { timeMin, timeMax = timeMin } = (await importEventTimes()).resolveTimeRange(
          search.timeMin,
          search.timeMax,
          zone,
        );
        if (Date.parse(timeMax) - Date.parse(timeMin) > MAX_SEARCH_DAYS * 24 * HOUR_MS) {
          throw new ConductorError('invalid', `Search at most ${MAX_SEARCH_DAYS} days at a time.`);
        }
        const api = await createCalendarClient(tokenProvider, context);
        const ownedCalendars = (await listCalendars(api)).filter(({ accessRole }) => accessRole === 'owner');
        const pages = await Promise.all(
          ownedCalendars.map(({ id }) =>
            listEvents({ api, calendarId: id }, Infinity, { timeMin, timeMax, maxResults: 2500 }),
          ),
        );
        const busy = pages
          .flatMap((page) => page.items)
          .filter((event) => event.transparency !== 'transparent' && !isDeclined(event));
        const { findFreeIntervals } = await import('./free-time.ts');
        return { free: findFreeIntervals({ ...search, timeMin, timeMax }, busy, zone) };
      },
    }),
  ];
}
