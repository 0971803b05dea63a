import { z } from 'zod';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import { defineTool, type Tool } from '../../../domain/tools/tool.ts';
import { parseRecipients } from '../email-addresses.ts';
import {
  createCalendarClient,
  findCalendar,
  getAudience,
  getEffectForAudience,
  importEventTimes,
} from './calendars.ts';
import { attendeesField, eventDetailFields, formatEventResult, timeField } from './event-fields.ts';
import { insertEventOnce } from './events.ts';

export function createEventCreationTool(tokenProvider: OAuthTokenProvider): Tool {
  return defineTool({
    name: 'gcal_create_event',
    description:
      "Create an event. Times are ISO, in the user's zone. For all day, give the first and last date.",
    input: z.object({
      summary: z.string().trim().min(1),
      start: timeField,
      end: timeField,
      attendees: attendeesField,
      ...eventDetailFields,
    }),
    effect: 'reach',
    repeatable: true,
    async prepare(input, context) {
      const { summary, description, location, recurrence } = input;
      const { formatEventSpan, resolveEventSpan } = await importEventTimes();
      const span = resolveEventSpan(input, context.caller.timezone);
      const guests = await parseRecipients(input.attendees?.join(','));
      const calendar = await findCalendar(
        await createCalendarClient(tokenProvider, context),
        input.calendarId,
      );
      return {
        calendarId: calendar.id,
        reach: getAudience(calendar, guests),
        when: formatEventSpan(span, context.caller.timezone),
        guests,
        event: { summary, description, location, recurrence, ...span },
      };
    },
    getEffect: ({ reach }) => getEffectForAudience(reach, 'add'),
    describe: ({ event, when, guests }) =>
      `Add "${event.summary}" on ${when}${event.recurrence ? ', repeating' : ''}${guests.length > 0 ? `, and invite ${guests.join(', ')}` : ''}`,
    async run(args, context) {
      const fields = { ...args.event, attendees: args.guests.map((email) => ({ email })) };
      return formatEventResult(
        await insertEventOnce(
          { api: await createCalendarClient(tokenProvider, context), calendarId: args.calendarId },
          context.idempotencyKey,
          fields,
        ),
        context,
      );
    },
  });
}
