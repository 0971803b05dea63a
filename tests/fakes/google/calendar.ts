import { DateTime } from 'luxon';
import type { FakeResponse, ReceivedRequest } from '../loopback.ts';
import { getPage, routeRequest } from '../routes.ts';
import { ACCOUNT_EMAIL, createGoogleError, NOT_FOUND } from './errors.ts';

const parseEventTime = (eventTime: any) =>
  DateTime.fromISO(eventTime.dateTime ?? eventTime.date, { zone: eventTime.timeZone ?? 'UTC' });
const hasOffset = (time?: string) => time === undefined || /(Z|[+-]\d\d:\d\d)$/.test(time);

/**
 * Applies PATCH semantics: objects merge recursively, `null` deletes the key, and other values replace it.
 */
function applyPatch(base: any, patch: any) {
  const merged = { ...base };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else
      merged[key] =
        typeof value === 'object' && !Array.isArray(value) ? applyPatch(merged[key], value) : value;
  }
  return merged;
}

function isValidEvent({ start, end, recurrence }: any) {
  const hasConsistentFormat = [start, end].every(
    (eventTime) => Boolean(eventTime.date) === Boolean(start.date) && !(eventTime.date && eventTime.dateTime),
  );
  return (
    hasConsistentFormat &&
    parseEventTime(end) >= parseEventTime(start) &&
    (!recurrence || start.date || start.timeZone)
  );
}

/** Expands a daily or weekly series into occurrences: `COUNT` of them, or at most 20. */
function expandSeries(series: any) {
  const { recurrence, ...fields } = series;
  const rule = Object.fromEntries(
    recurrence[0]
      .slice(6)
      .split(';')
      .map((part: string) => part.split('=')),
  );
  const until = DateTime.fromISO(rule.UNTIL ?? '2099', { zone: 'UTC' });
  return Array.from({ length: Number(rule.COUNT ?? 20) }, (_, index) => {
    const shiftEventTime = (eventTime: any) => {
      const time = parseEventTime(eventTime).plus({ days: index * (rule.FREQ === 'WEEKLY' ? 7 : 1) });
      return eventTime.date
        ? { date: time.toISODate() }
        : { ...eventTime, dateTime: time.toISO({ suppressMilliseconds: true }) };
    };
    const start = shiftEventTime(series.start);
    const id = `${series.id}_${parseEventTime(start)
      .toUTC()
      .toFormat(start.date ? 'yyyyMMdd' : "yyyyMMdd'T'HHmmss'Z'")}`;
    return {
      ...fields,
      id,
      start,
      end: shiftEventTime(series.end),
      recurringEventId: series.id,
      originalStartTime: start,
    };
  }).filter(({ start }) => parseEventTime(start) <= until);
}

export function createFakeCalendar() {
  const calendars: any[] = [
    { id: ACCOUNT_EMAIL, summary: ACCOUNT_EMAIL, primary: true, accessRole: 'owner' },
    { id: 'family@group.example.com', summary: 'Family', accessRole: 'owner' },
    { id: 'team#1@group.example.com', summary: 'Team', accessRole: 'writer' },
  ];
  const stores = new Map<string, Map<string, any>>(calendars.map(({ id }) => [id, new Map()]));
  /** Every applied write, with the addresses of the attendees that it notified. */
  const writes: { id: string; notifiedEmails: string[] }[] = [];
  const getEventStore = (calendar = 'primary') =>
    stores.get(calendar === 'primary' ? ACCOUNT_EMAIL : calendar)!;

  function addEvent(event: object, calendar?: string) {
    const id = `event${getEventStore(calendar).size}`;
    const stored: any = {
      id,
      status: 'confirmed',
      organizer: { email: ACCOUNT_EMAIL, self: true },
      ...event,
    };
    getEventStore(calendar).set(stored.id, stored);
    return stored;
  }

  function listOccurrences(calendar?: string) {
    const store = getEventStore(calendar);
    return [...store.values()]
      .filter((event) => !event.recurringEventId)
      .flatMap((event) => (event.recurrence ? expandSeries(event) : event))
      .map((event) => store.get(event.id) ?? event)
      .sort((a, b) => +parseEventTime(a.start) - +parseEventTime(b.start));
  }

  const findEvent = (calendar: string, id: string) =>
    getEventStore(calendar).get(id) ?? listOccurrences(calendar).find((event) => event.id === id);

  function writeEvent({ query }: ReceivedRequest, calendar: string, event: any): FakeResponse {
    if (!isValidEvent(event)) return createGoogleError(400, 'invalid', 'Invalid start time.');
    const notifiedGuests =
      query.sendUpdates === 'all' ? (event.attendees ?? []).filter((guest: any) => !guest.self) : [];
    writes.push({ id: event.id, notifiedEmails: notifiedGuests.map((guest: any) => guest.email) });
    return { json: addEvent(event, calendar) };
  }

  function handleListEvents({ query }: ReceivedRequest, calendar: string): FakeResponse {
    if (!hasOffset(query.timeMin) || !hasOffset(query.timeMax)) return createGoogleError(400, 'badRequest');
    const matchingEvents = listOccurrences(calendar)
      .filter((event) => event.status !== 'cancelled' && JSON.stringify(event).includes(query.q ?? ''))
      .filter(
        ({ start, end }) =>
          +parseEventTime(end) > Date.parse(query.timeMin ?? '1970') &&
          +parseEventTime(start) < Date.parse(query.timeMax ?? '2099'),
      );
    // The first page is always empty, which Google's API allows.
    if (!query.pageToken) return { json: { items: [], nextPageToken: '0' } };
    const { items, next } = getPage(matchingEvents, query.maxResults, query.pageToken);
    return { json: { items, nextPageToken: next ?? undefined } };
  }

  const routes: Parameters<typeof routeRequest>[0] = {
    'GET /users/me/calendarList': () => ({ json: { items: calendars } }),
    'GET /calendars/*/events': handleListEvents,
    'GET /calendars/*/events/*': (_, calendar, id) =>
      findEvent(calendar, id) ? { json: findEvent(calendar, id) } : NOT_FOUND,
    'GET /calendars/*/events/*/instances': ({ query }, calendar, id) => {
      const instances = listOccurrences(calendar).filter((event) => event.recurringEventId === id);
      return {
        json: {
          items: instances.filter((event) => query.showDeleted === 'true' || event.status !== 'cancelled'),
        },
      };
    },
    'POST /calendars/*/events': (request, calendar) => {
      if (!/^[a-v\d]{5,1024}$/.test(request.body.id))
        return createGoogleError(400, 'invalid', 'Invalid resource id value.');
      return findEvent(calendar, request.body.id)
        ? createGoogleError(409, 'duplicate')
        : writeEvent(request, calendar, request.body);
    },
    'PATCH /calendars/*/events/*': (request, calendar, id) =>
      writeEvent(request, calendar, applyPatch(findEvent(calendar, id), request.body)),
    'DELETE /calendars/*/events/*': (request, calendar, id) => {
      if (findEvent(calendar, id).status === 'cancelled') return createGoogleError(410, 'deleted');
      writeEvent(request, calendar, { ...findEvent(calendar, id), status: 'cancelled' });
      return { status: 204 };
    },
  };

  return {
    addEvent,
    writes,
    getEvent: (id: string) => findEvent('primary', id),
    listEvents: (calendar?: string) =>
      listOccurrences(calendar).filter((event) => event.status !== 'cancelled'),
    handleRequest: (request: ReceivedRequest) =>
      routeRequest(routes, { ...request, path: request.path.replace('/calendar/v3', '') }),
  };
}
