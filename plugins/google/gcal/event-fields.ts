import { z } from 'zod';
import type { ToolContext } from '../../../domain/tools/tool.ts';
import { singleLineField } from '../email-addresses.ts';
import { calendarIdField, importEventTimes } from './calendars.ts';
import type { CalendarEvent } from './events.ts';

export const timeField = z.string().trim().min(1);
export const attendeesField = z.array(singleLineField).max(200).optional();
const recurrenceField = z
  .string()
  .trim()
  .toUpperCase()
  .refine(
    (text) => /^(RRULE:)?\w+=[\w,+-]+(;\w+=[\w,+-]+)*;?$/.test(text) && text.includes('FREQ='),
    'expected an RRULE',
  )
  .transform((text) => [`RRULE:${text.replace(/^RRULE:|;$/g, '')}`]);

/** Parameters shared by gcal_create_event and gcal_update_event. */
export const eventDetailFields = {
  description: z.string().optional(),
  location: z.string().optional(),
  recurrence: recurrenceField.optional().describe('RRULE'),
  allDay: z.boolean().optional(),
  timeZone: z.string().trim().optional(),
  calendarId: calendarIdField,
};

/** The result contains no untrusted content. */
export async function formatEventResult(event: CalendarEvent, { caller }: ToolContext): Promise<object> {
  const when =
    event.status === 'cancelled'
      ? 'It has since been deleted.'
      : (await importEventTimes()).formatEventSpan(event, caller.timezone);
  return { id: event.id, when, recurrence: event.recurrence, link: event.htmlLink };
}
