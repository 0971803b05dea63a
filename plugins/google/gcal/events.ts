import { createHash } from 'node:crypto';
import type { calendar_v3 } from 'googleapis/build/src/apis/calendar/index.js';
import { z } from 'zod';
import { ConductorError, ignoreNotFound, toConductorError } from '../../../domain/errors.ts';
import { fetchPages, type GooglePage, parseGoogleResponse } from '../api.ts';
import { type CalendarApi, createPageSchema } from './calendars.ts';

const optionalString = z.string().optional();
const optionalBoolean = z.boolean().optional();
export const eventTimeSchema = z.object({
  date: optionalString,
  dateTime: optionalString,
  timeZone: optionalString,
});

/** Keeps unknown keys, since splitting a series copies fields that are not declared here. */
const eventSchema = z.looseObject({
  id: z.string(),
  status: optionalString,
  summary: optionalString,
  description: optionalString,
  location: optionalString,
  htmlLink: optionalString,
  hangoutLink: optionalString,
  transparency: optionalString,
  // A cancelled occurrence may lack `start` and `end`.
  start: eventTimeSchema.default({}),
  end: eventTimeSchema.default({}),
  recurrence: z.array(z.string()).optional(),
  recurringEventId: optionalString,
  originalStartTime: eventTimeSchema.optional(),
  organizer: z.object({ email: optionalString, self: optionalBoolean }).optional(),
  attendees: z
    .array(
      z.looseObject({ email: z.string().default(''), self: optionalBoolean, responseStatus: optionalString }),
    )
    .default([]),
  extendedProperties: z.object({ private: z.record(z.string(), z.string()).optional() }).optional(),
});

export type CalendarEvent = z.infer<typeof eventSchema>;
export type EventFields = calendar_v3.Schema$Event;

export interface CalendarRef {
  readonly api: CalendarApi;
  readonly calendarId: string;
}

export function getEvent({ api, calendarId }: CalendarRef, eventId: string): Promise<CalendarEvent> {
  return parseGoogleResponse(eventSchema, api.events.get({ calendarId, eventId }));
}

/** Lists events ordered by start time, with recurring events expanded into occurrences. */
export function listEvents(
  { api, calendarId }: CalendarRef,
  minItemCount: number,
  query: Pick<
    calendar_v3.Params$Resource$Events$List,
    'timeMin' | 'timeMax' | 'q' | 'maxResults' | 'pageToken'
  >,
): Promise<GooglePage<CalendarEvent>> {
  const pageSchema = createPageSchema(eventSchema);
  return fetchPages(minItemCount, query.pageToken, (pageToken) =>
    parseGoogleResponse(
      pageSchema,
      api.events.list({ ...query, calendarId, pageToken, singleEvents: true, orderBy: 'startTime' }),
    ),
  );
}

/** Lists the participants who are notified of a change, excluding the user. */
export function listGuestEmails({ attendees, organizer }: CalendarEvent): string[] {
  const participants = attendees.length > 0 && organizer ? [...attendees, organizer] : attendees;
  return [...new Set(participants.flatMap(({ email, self }) => (email && !self ? email : [])))];
}

/** Throws if the event has a guest not in `approvedGuests`, which can happen while approval is pending. */
export async function getEventWithApprovedGuests(
  target: CalendarRef,
  eventId: string,
  approvedGuests: readonly string[],
): Promise<CalendarEvent> {
  const event = await getEvent(target, eventId);
  if (
    listGuestEmails(event).every((guest) =>
      approvedGuests.some((approved) => approved.toLowerCase() === guest.toLowerCase()),
    )
  )
    return event;
  throw new ConductorError('invalid', 'The event has new guests since this was proposed.', {
    hint: 'Propose it again.',
  });
}

export function isDeclined(event: CalendarEvent): boolean {
  return event.attendees.some(({ self, responseStatus }) => self && responseStatus === 'declined');
}

/** Derives the event id from `idempotencyKey`, so that a retry cannot create a duplicate. */
export async function insertEventOnce(
  target: CalendarRef,
  idempotencyKey: string,
  fields: EventFields,
): Promise<CalendarEvent> {
  const { api, calendarId } = target;
  const id = createHash('sha256').update(idempotencyKey).digest('hex').slice(0, 32);
  const insertEvent = (): Promise<CalendarEvent> =>
    parseGoogleResponse(
      eventSchema,
      api.events.insert({
        calendarId,
        sendUpdates: 'all',
        conferenceDataVersion: 1,
        requestBody: { ...fields, id },
      }),
    );
  try {
    // Google does not guarantee to detect an id collision, so check for the event first.
    return (await getEvent(target, id).catch(ignoreNotFound)) ?? (await insertEvent());
  } catch (error) {
    if (toConductorError(error).message.startsWith('Google answered 409')) return getEvent(target, id);
    throw error;
  }
}

/** Stores `idempotencyKey` on the patched event, so that a retry does not notify the guests again. */
export async function patchEventOnce(
  target: CalendarRef,
  idempotencyKey: string,
  current: CalendarEvent,
  change: EventFields,
): Promise<CalendarEvent> {
  const eventId = current.id;
  const privateProperties = current.extendedProperties?.private;
  if (privateProperties?.conductorCall === idempotencyKey) return current;
  const requestBody = {
    ...change,
    extendedProperties: { private: { ...privateProperties, conductorCall: idempotencyKey } },
  };
  return parseGoogleResponse(
    eventSchema,
    target.api.events.patch({ calendarId: target.calendarId, eventId, sendUpdates: 'all', requestBody }),
  );
}

/** Succeeds if the event is already deleted. */
export async function deleteEvent({ api, calendarId }: CalendarRef, eventId: string): Promise<void> {
  await parseGoogleResponse(
    z.unknown(),
    api.events.delete({ calendarId, eventId, sendUpdates: 'all' }),
  ).catch(ignoreNotFound);
}
