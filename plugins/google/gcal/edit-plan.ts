import { z } from 'zod';
import { ConductorError } from '../../../domain/errors.ts';
import { fetchPages, parseGoogleResponse } from '../api.ts';
import { createPageSchema } from './calendars.ts';
import {
  type EventSpan,
  type EventTime,
  formatEventSpan,
  type RequestedTimes,
  resolveEventSpan,
  toDateTime,
} from './event-times.ts';
import {
  type CalendarEvent,
  type CalendarRef,
  type EventFields,
  eventTimeSchema,
  getEvent,
} from './events.ts';
import {
  hasOccurrenceCount,
  reduceOccurrenceCount,
  shiftFirstOccurrence,
  shiftRecurrence,
  truncateRecurrence,
} from './recurrence.ts';

export type EditScope = 'this' | 'following' | 'all';

/** Fields that the new series copies from the original when a series is split. */
const INHERITED_FIELDS = [
  'summary',
  'description',
  'location',
  'attendees',
  'reminders',
  'colorId',
  'transparency',
  'visibility',
  'conferenceData',
  'guestsCanModify',
  'guestsCanInviteOthers',
  'guestsCanSeeOtherGuests',
];

/** The events that an update or a deletion applies to. */
export interface EventSelection {
  /** The event identified by `eventId`. */
  readonly event: CalendarEvent;
  /** The event to modify: `event` itself or its series. */
  readonly targetEvent: CalendarEvent;
  /** Set if the series is split: the original start of the first affected occurrence. */
  readonly splitTime?: EventTime;
  readonly description: string;
}

export async function selectEvents(
  target: CalendarRef,
  eventId: string,
  scope: EditScope | undefined,
  zone: string,
): Promise<EventSelection> {
  const event = await getEvent(target, eventId);
  if (event.status === 'cancelled') throw new ConductorError('not-found', 'That event has been deleted.');
  const title = `"${event.summary ?? 'Untitled'}"`;
  const when = formatEventSpan(event, zone);
  if (!event.recurringEventId && !event.recurrence)
    return { event, targetEvent: event, description: `${title} on ${when}` };
  if (!scope) {
    throw new ConductorError('invalid', 'That event repeats.', {
      hint: 'Give a scope: this, following or all. Ask if unsure.',
    });
  }
  if (!event.recurringEventId && scope !== 'all') {
    throw new ConductorError('invalid', 'That id names the whole series.', {
      hint: 'Use the id of one occurrence, from gcal_list_events.',
    });
  }
  if (scope === 'this') return { event, targetEvent: event, description: `only the ${title} of ${when}` };
  const targetEvent = event.recurringEventId ? await getEvent(target, event.recurringEventId) : event;
  const splitTime = getOriginalStart(event, targetEvent);
  if (scope === 'all' || toDateTime(splitTime, 'UTC') <= toDateTime(targetEvent.start, 'UTC')) {
    return { event, targetEvent, description: `every ${title}, past and future` };
  }
  if (targetEvent.organizer && !targetEvent.organizer.self) {
    throw new ConductorError('denied', 'Only its organiser can split a series.', {
      hint: 'Use the scope this or all.',
    });
  }
  return {
    event,
    targetEvent,
    splitTime,
    description: `the ${title} of ${when} and all that follow`,
  };
}

/** Returns the start that the recurrence rule assigns to `occurrence`, even if it was rescheduled. */
function getOriginalStart(occurrence: CalendarEvent, series: CalendarEvent): EventTime {
  return { ...(occurrence.originalStartTime ?? occurrence.start), timeZone: series.start.timeZone };
}

/** Returns the recurrence lines that end the series before `splitTime`, or `undefined` without a split. */
export function getTruncatedRecurrence({ targetEvent, splitTime }: EventSelection): string[] | undefined {
  return splitTime && truncateRecurrence(targetEvent.recurrence ?? [], splitTime);
}

export interface EventTiming extends Partial<EventSpan> {
  readonly recurrence?: string[];
}

/** Computes the times and recurrence to write. With `splitTime`, they apply to the new series. */
export async function computeEventTiming(
  target: CalendarRef,
  selection: EventSelection,
  requested: RequestedTimes & Pick<EventTiming, 'recurrence'>,
  zone: string,
): Promise<EventTiming> {
  const { event, targetEvent, splitTime } = selection;
  const changesTime = Boolean(requested.start || requested.end);
  if (!targetEvent.recurrence) {
    if (requested.recurrence && event.recurringEventId)
      throw new ConductorError('invalid', 'A new rule needs the scope following or all.');
    return {
      ...((changesTime || requested.recurrence) && resolveEventSpan(requested, zone, event)),
      recurrence: requested.recurrence,
    };
  }
  if (!changesTime && !splitTime) return { recurrence: requested.recurrence };

  const originalStart = getOriginalStart(event, targetEvent);
  const span = resolveEventSpan(requested, zone, getOccurrenceSpan(targetEvent, originalStart));
  const priorCount =
    splitTime && hasOccurrenceCount(targetEvent.recurrence)
      ? await countOccurrencesBefore(target, targetEvent.id, splitTime)
      : 0;
  const recurrence =
    requested.recurrence ??
    shiftRecurrence(reduceOccurrenceCount(targetEvent.recurrence, priorCount), originalStart, span.start);
  return { ...(splitTime ? span : shiftFirstOccurrence(targetEvent.start, originalStart, span)), recurrence };
}

/** Returns the span of `series`, shifted to the day of `originalStart`. */
function getOccurrenceSpan(series: CalendarEvent, originalStart: EventTime): EventSpan {
  const end = { ...series.end, timeZone: series.start.timeZone };
  return shiftFirstOccurrence(originalStart, series.start, { start: series.start, end });
}

/** Includes cancelled occurrences, which also count toward the rule's COUNT. */
async function countOccurrencesBefore(
  { api, calendarId }: CalendarRef,
  eventId: string,
  splitTime: EventTime,
): Promise<number> {
  const pageSchema = createPageSchema(z.object({ originalStartTime: eventTimeSchema }));
  const { items } = await fetchPages(Infinity, undefined, (pageToken) =>
    parseGoogleResponse(
      pageSchema,
      api.events.instances({ calendarId, eventId, showDeleted: true, maxResults: 2500, pageToken }),
    ),
  );
  return items.filter((item) => toDateTime(item.originalStartTime, 'UTC') < toDateTime(splitTime, 'UTC'))
    .length;
}

export function pickInheritedFields(series: CalendarEvent): EventFields {
  return Object.fromEntries(INHERITED_FIELDS.map((name) => [name, series[name]]));
}
