import { z } from 'zod';
import { ConductorError, ignoreNotFound, toConductorError } from '../../../domain/errors.ts';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import { defineTool, type Tool } from '../../../domain/tools/tool.ts';
import { googleIdField } from '../api.ts';
import { parseRecipients } from '../email-addresses.ts';
import {
  calendarIdField,
  createCalendarClient,
  findCalendar,
  getAudience,
  getEffectForAudience,
  importEventTimes,
} from './calendars.ts';
import { attendeesField, eventDetailFields, formatEventResult, timeField } from './event-fields.ts';
import type { EventTime } from './event-times.ts';
import {
  type CalendarEvent,
  deleteEvent,
  type EventFields,
  getEventWithApprovedGuests,
  insertEventOnce,
  listGuestEmails,
  patchEventOnce,
} from './events.ts';

const importEditPlan = (): Promise<typeof import('./edit-plan.ts')> => import('./edit-plan.ts');

const eventRefFields = {
  eventId: googleIdField,
  scope: z.enum(['this', 'following', 'all']).optional().describe('If it repeats'),
};

const formatNotifiedGuests = (guests: readonly string[]): string =>
  guests.length > 0 ? `, and tell ${guests.join(', ')}` : '';

/** A patch is merged into the event, so the unused one of `date` and `dateTime` must be set to null. */
const toTimePatch = (eventTime?: EventTime): EventFields['start'] =>
  eventTime && { date: null, dateTime: null, ...eventTime };

function buildAttendeePatch(
  { attendees }: CalendarEvent,
  invite: readonly string[],
  uninvite: readonly string[],
): EventFields {
  if (invite.length + uninvite.length === 0) return {};
  const includesEmail = (emails: readonly string[], email: string): boolean =>
    emails.some((other) => other.toLowerCase() === email.toLowerCase());
  const retained = attendees.filter(({ email }) => !includesEmail(uninvite, email));
  const added = invite.filter(
    (email) =>
      !includesEmail(
        retained.map((guest) => guest.email),
        email,
      ),
  );
  return { attendees: [...retained, ...added.map((email) => ({ email }))] };
}

export function createCalendarEditTools(tokenProvider: OAuthTokenProvider): Tool[] {
  return [
    defineTool({
      name: 'gcal_update_event',
      description: 'Change the given fields of an event. A new start alone keeps its length.',
      input: z.object({
        ...eventRefFields,
        summary: z.string().trim().min(1).optional(),
        start: timeField.optional(),
        end: timeField.optional(),
        invite: attendeesField,
        uninvite: attendeesField,
        ...eventDetailFields,
      }),
      effect: 'reach',
      repeatable: true,
      async prepare(input, context) {
        const { summary, description, location } = input;
        const zone = context.caller.timezone;
        const { getTruncatedRecurrence, selectEvents, computeEventTiming } = await importEditPlan();
        const { formatEventSpan, resolveEventSpan } = await importEventTimes();
        const api = await createCalendarClient(tokenProvider, context);
        const calendar = await findCalendar(api, input.calendarId);
        const target = { api, calendarId: calendar.id };
        const invite = await parseRecipients(input.invite?.join(','));
        const uninvite = await parseRecipients(input.uninvite?.join(','));
        const changesTime = Boolean(input.start || input.end || input.allDay !== undefined);
        if (
          !changesTime &&
          [summary, description, location, input.recurrence, invite[0], uninvite[0]].every(
            (field) => field === undefined,
          )
        ) {
          throw new ConductorError('invalid', 'No change was given.');
        }
        const selection = await selectEvents(target, input.eventId, input.scope, zone);
        const guests = [
          ...new Set([
            ...listGuestEmails(selection.targetEvent),
            ...listGuestEmails(selection.event),
            ...invite,
          ]),
        ];
        return {
          calendarId: calendar.id,
          eventId: selection.targetEvent.id,
          reach: getAudience(calendar, guests),
          event: selection.description,
          movesTo: changesTime
            ? formatEventSpan(resolveEventSpan(input, zone, selection.event), zone)
            : undefined,
          change: {
            summary,
            description,
            location,
            ...(await computeEventTiming(target, selection, input, zone)),
          },
          firstHalf: getTruncatedRecurrence(selection),
          guests,
          invite,
          uninvite,
        };
      },
      getEffect: ({ reach }) => getEffectForAudience(reach, 'change'),
      describe: ({ event, movesTo, guests }) =>
        `${movesTo ? `Move ${event} to ${movesTo}` : `Change ${event}`}${formatNotifiedGuests(guests)}`,
      async run({ eventId, change, firstHalf, invite, uninvite, ...args }, context) {
        const target = {
          api: await createCalendarClient(tokenProvider, context),
          calendarId: args.calendarId,
        };
        const idempotencyKey = context.idempotencyKey;
        const current = await getEventWithApprovedGuests(target, eventId, args.guests);
        const fields = { ...change, ...buildAttendeePatch(current, invite, uninvite) };
        if (!firstHalf) {
          const times = { start: toTimePatch(change.start), end: toTimePatch(change.end) };
          return formatEventResult(
            await patchEventOnce(target, idempotencyKey, current, { ...fields, ...times }),
            context,
          );
        }
        // Inserts the new series before truncating the old one, so that a failure in between loses no
        // occurrence.
        const inherited = (await importEditPlan()).pickInheritedFields(current);
        const newSeries = await insertEventOnce(target, idempotencyKey, { ...inherited, ...fields });
        await patchEventOnce(target, idempotencyKey, current, { recurrence: firstHalf }).catch(
          (error: unknown) => {
            const { code, message, retryAfterMs } = toConductorError(error);
            throw new ConductorError(
              code,
              `The new series ${newSeries.id} exists, but the old one may still overlap it. ${message}`,
              { retryAfterMs },
            );
          },
        );
        return formatEventResult(newSeries, context);
      },
    }),
    defineTool({
      name: 'gcal_delete_event',
      description: 'Delete an event. Its guests are told.',
      input: z.object({ ...eventRefFields, calendarId: calendarIdField }),
      effect: 'destroy',
      repeatable: true,
      async prepare(input, context) {
        const { getTruncatedRecurrence, selectEvents } = await importEditPlan();
        const api = await createCalendarClient(tokenProvider, context);
        const calendar = await findCalendar(api, input.calendarId);
        const selection = await selectEvents(
          { api, calendarId: calendar.id },
          input.eventId,
          input.scope,
          context.caller.timezone,
        );
        const guests = listGuestEmails(selection.targetEvent);
        return {
          calendarId: calendar.id,
          eventId: selection.targetEvent.id,
          reach: getAudience(calendar, guests),
          event: selection.description,
          series: Boolean(selection.targetEvent.recurrence),
          firstHalf: getTruncatedRecurrence(selection),
          guests,
        };
      },
      // A single event can be restored from the calendar's trash.
      getEffect: ({ reach, series }) => getEffectForAudience(reach, series ? 'destroy' : 'change'),
      describe: ({ event, guests }) => `Delete ${event}${formatNotifiedGuests(guests)}`,
      async run({ eventId, firstHalf, ...args }, context) {
        const target = {
          api: await createCalendarClient(tokenProvider, context),
          calendarId: args.calendarId,
        };
        const current = await getEventWithApprovedGuests(target, eventId, args.guests).catch(ignoreNotFound);
        if (current && firstHalf)
          await patchEventOnce(target, context.idempotencyKey, current, { recurrence: firstHalf });
        else await deleteEvent(target, eventId);
        return 'Deleted.';
      },
    }),
  ];
}
