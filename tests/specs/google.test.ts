import { expect, test } from 'vitest';
import { OAUTH_PROVIDERS } from '../../services/oauth/providers.ts';
import { GOOGLE_APPS_MIME_PREFIX } from '../fakes/google/drive.ts';
import { startFakeGoogle } from '../fakes/google/index.ts';
import { createAccountHarness } from '../support/account-harness.ts';
import { callEveryTool } from '../support/tool-harness.ts';
import { findDiscoveryViolations } from './discovery-violations.ts';
import type { Exchange } from './spec-violations.ts';

const SPECS = {
  gmail: 'google-gmail.v1.discovery.json',
  gcal: 'google-calendar.v3.discovery.json',
  gdrive: 'google-drive.v3.discovery.json',
};
const findViolations = (plugin: keyof typeof SPECS, exchanges: Exchange[]) =>
  findDiscoveryViolations(SPECS[plugin], exchanges, OAUTH_PROVIDERS.google.scopesByPlugin[plugin]!);

test('gmail', async () => {
  const { harness, fake, checkCredentials, observe } = await createAccountHarness('gmail', startFakeGoogle());
  const { id: messageId } = fake.gmail.receiveMessage({ Subject: 'Hi' });
  const email = { to: 'ann@example.com', subject: 'Hi', body: 'Hello' };
  await Promise.all([checkCredentials(), observe()]);
  // Drop two responses, so that the recovery lookups are validated too.
  fake.failNext(/drafts\/send/, 'drop');
  await harness.callTool('gmail_send', email);
  fake.failNext(/POST .*drafts$/, 'drop');
  await harness.callTool('gmail_draft', email);
  await callEveryTool(harness, 'gmail', {
    gmail_list: { labelIds: ['INBOX', 'UNREAD'], pageToken: '0' },
    gmail_search: { query: 'Hi' },
    gmail_read: { messageId },
    gmail_send: email,
    gmail_reply: { messageId, body: 'Yes', all: true },
    gmail_draft: email,
    gmail_labels: {},
    gmail_label: { messageId, add: ['Bills'] },
    gmail_mark_read: { messageId, read: true },
    gmail_archive: { messageId },
    gmail_trash: { messageId },
  });
  expect(findViolations('gmail', fake.requests)).toEqual([]);
});

test('gcal', async () => {
  const { harness, fake, observe } = await createAccountHarness('gcal', startFakeGoogle());
  const event = {
    summary: 'Sync',
    start: '2027-02-01T10:00',
    end: '2027-02-01T11:00',
    attendees: ['ann@example.com'],
  };
  const { id } = await harness.callForJson('gcal_create_event', {
    ...event,
    recurrence: 'FREQ=DAILY;COUNT=5',
  });
  await observe();
  await callEveryTool(harness, 'gcal', {
    gcal_list_calendars: {},
    gcal_create_event: { ...event, allDay: true, calendarId: 'Team' },
    gcal_list_events: { timeMin: '2027-02-01', timeMax: '2027-02-09', q: 'Sync' },
    gcal_free_time: { timeMin: '2027-02-01', timeMax: '2027-02-09' },
    gcal_get_event: { eventId: id },
    gcal_update_event: { eventId: `${id}_20270203T170000Z`, scope: 'following', start: '2027-02-03T12:00' },
    gcal_delete_event: { eventId: id, scope: 'all' },
  });
  expect(findViolations('gcal', fake.requests)).toEqual([]);
});

test('gdrive', async () => {
  const { harness, fake, checkCredentials } = await createAccountHarness('gdrive', startFakeGoogle());
  const { id: fileId } = fake.drive.addFile(
    { name: 'Plan', mimeType: `${GOOGLE_APPS_MIME_PREFIX}document` },
    'Text',
  );
  await checkCredentials();
  await harness.callForText('gdrive_read', { fileId: fake.drive.addFile({ name: 'Note' }, 'Text').id });
  await callEveryTool(harness, 'gdrive', {
    gdrive_list: { folderId: 'root' },
    gdrive_search: { query: 'Plan' },
    gdrive_get: { fileId },
    gdrive_read: { fileId },
    gdrive_create_folder: { name: 'Taxes' },
    gdrive_upload_text: { name: 'Note', content: 'Text' },
    gdrive_delete: { fileId },
  });
  expect(findViolations('gdrive', fake.requests)).toEqual([]);
});

test.each<[Partial<Exchange>, RegExp]>([
  [{ url: '/calendar/v3/nothing' }, /no such method/],
  [{ url: '/calendar/v3/freeBusy' }, /scopes/],
  [{ url: '/calendar/v3/calendars/a/events?colour=red' }, /colour is unknown/],
  [{ url: '/calendar/v3/calendars/a/events?sendUpdates=yes' }, /allowed value/],
  [{ url: '/calendar/v3/calendars/a/events?conferenceDataVersion=2' }, /out of range/],
  [{ url: '/calendar/v3/calendars/a/events/quickAdd' }, /text is missing/],
  [{ body: { title: 'x' } }, /request.title is unknown/],
  [{ body: { start: { dateTime: '2027-02-01T10:00' } } }, /not a date-time/],
  [{ reply: { json: { attendees: ['ann'] } } }, /reply.attendees\[\] is not of type object/],
])('the validator reports %j', (overrides, expectedViolation) => {
  const validExchange = { method: 'POST', url: '/calendar/v3/calendars/a/events', headers: {}, body: {} };
  expect(findViolations('gcal', [validExchange])).toEqual([]);
  expect(findViolations('gcal', [{ ...validExchange, ...overrides }]).join()).toMatch(expectedViolation);
});
