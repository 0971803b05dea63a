import { createEmulator } from 'emulate';
import { expect, onTestFinished, test } from 'vitest';
import { findFreePort } from '../../../infrastructure/processes/free-port.ts';
import { beginSignIn } from '../../../services/oauth/begin-sign-in.ts';
import { createGoogleApiEnv } from '../../fakes/google/index.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

const userEmail = 'me@example.com';

test('sign-in, mail, events and files work against a third-party Google emulator', async () => {
  const messages = [
    {
      id: 'm1',
      user_email: userEmail,
      from: 'ann@example.com',
      to: userEmail,
      subject: 'Plans',
      body_text: 'Grüße',
      label_ids: ['INBOX', 'UNREAD'],
    },
  ];
  const seed = { google: { users: [{ email: userEmail }], messages } };
  const google = await createEmulator({ service: 'google', port: await findFreePort(), seed });
  onTestFinished(() => google.close());
  const harness = await createToolHarness({
    env: {
      ...createGoogleApiEnv(google.url),
      CONDUCTOR_GOOGLE_AUTHORIZE_URL: `${google.url}/o/oauth2/v2/auth`,
      CONDUCTOR_GOOGLE_TOKEN_URL: `${google.url}/oauth2/token`,
      CONDUCTOR_TIMEZONE: 'Europe/Paris',
    },
  });
  const pendingSignIn = await beginSignIn(harness, 'google', { id: 'client', secret: 'secret' });
  onTestFinished(() => pendingSignIn.close());
  // The form that the emulator's account picker would submit.
  const accountSelection = new URLSearchParams({
    ...Object.fromEntries(new URL(pendingSignIn.url).searchParams),
    email: userEmail,
  });
  await fetch(`${google.url}/o/oauth2/v2/auth/callback`, { method: 'POST', body: accountSelection });
  expect((await pendingSignIn.finish(await pendingSignIn.callbackParams)).enabledPlugins).toEqual([
    'gmail',
    'gcal',
    'gdrive',
  ]);

  const searchSubjects = async (query: string) =>
    (await harness.callForJson('gmail_search', { query })).items.map((mail: any) => mail.subject);
  const messageId = 'm1';
  expect(await harness.callForJson('gmail_read', { messageId })).toMatchObject({
    subject: 'Plans',
    text: 'Grüße',
    unread: true,
  });
  await harness.callForText('gmail_reply', { messageId, body: 'Ja' });
  const { sent } = await harness.callForJson('gmail_send', {
    to: 'bob@example.com',
    subject: '会議',
    body: 'Ça va?',
  });
  expect(await harness.callForJson('gmail_read', { messageId: sent })).toMatchObject({
    to: 'bob@example.com',
    subject: '会議',
    text: 'Ça va?',
  });
  expect((await searchSubjects('in:sent')).sort()).toEqual(['Re: Plans', '会議']);
  await harness.callForText('gmail_label', { messageId, add: ['Trips'] });
  await harness.callForText('gmail_mark_read', { messageId, read: true });
  expect((await harness.callForJson('gmail_list', { labelIds: ['Trips'] })).items).toMatchObject([
    { id: messageId, unread: false },
  ]);
  await harness.callForText('gmail_trash', { messageId });
  expect((await harness.callForJson('gmail_list')).items).toEqual([]);

  await harness.callForText('gcal_create_event', {
    summary: 'Lunch',
    start: '2027-02-01T12:00',
    end: '2027-02-01T13:00',
  });
  const day = { timeMin: '2027-02-01', timeMax: '2027-02-01' };
  expect((await harness.callForJson('gcal_list_events', day)).items).toMatchObject([
    { summary: 'Lunch', start: '2027-02-01T12:00+01:00' },
  ]);
  expect((await harness.callForJson('gcal_free_time', { ...day, hours: '11-15' })).free).toMatchObject([
    { minutes: 60 },
    { minutes: 120 },
  ]);

  // The emulator does not generate file ids in advance, so only a converted upload works.
  const { id } = await harness.callForJson('gdrive_upload_text', {
    name: 'Plan',
    content: '# Plan',
    mimeType: 'document',
  });
  expect((await harness.callForJson('gdrive_list', { folderId: 'root' })).items).toMatchObject([
    { id, name: 'Plan' },
  ]);
  expect(await harness.callForJson('gdrive_get', { fileId: id })).toMatchObject({ name: 'Plan', bytes: 6 });
});
