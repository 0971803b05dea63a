import * as fc from 'fast-check';
import PostalMime from 'postal-mime';
import { describe, expect, test } from 'vitest';
import { parseRecipients } from '../../../plugins/google/email-addresses.ts';
import { encodeEmailDraft } from '../../../plugins/google/gmail/email-draft.ts';
import { ACCOUNT_EMAIL, createGoogleError } from '../../fakes/google/errors.ts';
import { createTextPart } from '../../fakes/google/gmail.ts';
import { startFakeGoogle } from '../../fakes/google/index.ts';
import { createAccountHarness, getApprovalSummary } from '../../support/account-harness.ts';

async function createFixture() {
  const fixture = await createAccountHarness('gmail', startFakeGoogle());
  return { ...fixture, gmail: fixture.fake.gmail };
}
const createMultipart = (subtype: string, ...parts: object[]) => ({
  mimeType: `multipart/${subtype}`,
  parts,
});
const email = { to: 'ann@example.com', subject: 'Hi', body: 'Hello' };

describe('reading', () => {
  test('lists with pagination, in local time, as untrusted content', async () => {
    const { harness, gmail, observe, checkCredentials } = await createFixture();
    expect(await harness.callForJson('gmail_list')).toEqual({ items: [] });
    gmail.receiveMessage({ Subject: 'Old' }, 'x', { labelIds: ['INBOX'] });
    const { id } = gmail.receiveMessage({ Subject: '=?UTF-8?B?R3LDvMOfZQ==?=' }, "It's late");
    const call = await harness.callTool('gmail_list', { maxResults: 1 });
    const page = JSON.parse(call.result!);
    expect(call.untrusted).toBe(true);
    expect(page.items).toEqual([
      {
        id,
        from: 'Ann <ann@example.com>',
        subject: 'Grüße',
        date: '2027-01-04T20:30-07:00',
        unread: true,
        snippet: "It's late",
      },
    ]);
    expect(await harness.callForJson('gmail_list', { pageToken: page.nextPageToken })).toEqual({
      items: [expect.objectContaining({ subject: 'Old' })],
    });
    expect((await harness.callForJson('gmail_list', { labelIds: ['unread'] })).items).toHaveLength(1);
    expect((await harness.callForJson('gmail_search', { query: 'is:unread from:ann' })).items).toHaveLength(
      1,
    );
    expect(await observe()).toEqual([{ key: id, text: expect.stringContaining('Grüße'), untrusted: true }]);
    expect(await checkCredentials()).toContain(ACCOUNT_EMAIL);
  });

  test('selects the longer alternative part, keeps links, and lists attachments', async () => {
    const { harness, gmail } = await createFixture();
    const html =
      '<style>p{}</style><table><tr><td>Gate</td><td>B12</td></tr></table><a href="https://example.com/pass">Pass</a>';
    gmail.attachments.set('big', Buffer.from(html).toString('base64url'));
    const relatedPart = createMultipart('related', {
      ...createTextPart('text/html', ''),
      body: { attachmentId: 'big' },
    });
    const ticket = { mimeType: 'text/plain', filename: 'ticket.txt', body: { attachmentId: 'a', size: 9 } };
    const { id } = gmail.receiveMessage(
      {},
      createMultipart(
        'mixed',
        createMultipart('alternative', createTextPart('text/plain', 'See HTML'), relatedPart),
        ticket,
      ),
    );
    expect(await harness.callForJson('gmail_read', { messageId: id })).toMatchObject({
      text: 'Gate\nB12\n\nPass [https://example.com/pass]',
      attachments: [{ name: 'ticket.txt', bytes: 9 }],
    });
  });

  test.each([
    ['windows-1252', '4772c3bcc39f65', 'Grüße'],
    ['iso-8859-1', '803520fc', '€5 ü'],
    ['Shift_JIS', '89ef8b63', '会議'],
    ['ISO-2022-JP', '1b2442327135441b2842', '会議'],
    ['koi8-r', 'cdc9d2', 'мир'],
    ['no-such-charset', '6361 66e9', 'café'],
  ])('reads a body labelled %s', async (charset, hex, text) => {
    const { harness, gmail } = await createFixture();
    const { id } = gmail.receiveMessage(
      {},
      createTextPart('text/plain', Buffer.from(hex.replace(' ', ''), 'hex'), charset),
    );
    expect((await harness.callForJson('gmail_read', { messageId: id })).text).toBe(text);
  });

  test('reports the offset at which a long body was truncated', async () => {
    const { harness, gmail } = await createFixture();
    const { id } = gmail.receiveMessage({}, `${'a'.repeat(12_000)}end`);
    expect((await harness.callForJson('gmail_read', { messageId: id })).more).toContain('offset 12000');
    expect((await harness.callForJson('gmail_read', { messageId: id, offset: 12_000 })).text).toBe('end');
  });

  test('treats a 403 rate limit as transient, refreshes a rejected token, and leaves retries to the executor', async () => {
    const { harness, fake } = await createFixture();
    const rateLimitResponse = createGoogleError(403, 'userRateLimitExceeded') as object;
    fake.failNext(/labels/, { ...rateLimitResponse, headers: { 'retry-after': '12' } });
    fake.failNext(/labels/, createGoogleError(503, 'backendError'));
    await harness.callForJson('gmail_labels');
    expect(harness.retriedErrors).toMatchObject([
      { code: 'rate-limited', retryAfterMs: 12_000 },
      { code: 'outcome-unknown' },
    ]);
    expect(fake.requests).toHaveLength(3);
    fake.oauth.state.accessTokens.clear();
    expect(await harness.callForJson('gmail_labels')).toContain('INBOX');
    fake.failNext(/labels/, createGoogleError(403, 'insufficientPermissions'));
    expect((await harness.callTool('gmail_labels')).result).toContain('conductor auth google');
  });
});

describe('sending', () => {
  test('shows every real recipient, and sends nothing until approved', async () => {
    const { harness, gmail, fake } = await createFixture();
    const subject = 'Grüße 会議 🎉'.repeat(5);
    const input = {
      to: '"Lee, Ann" <ann@example.com>; bob@example.com',
      bcc: 'eve@example.com',
      subject,
      body: 'Ça va?',
    };
    const call = await harness.proposeCall('gmail_send', input);
    expect(getApprovalSummary(call)).toBe(
      `Send "${subject}" to ann@example.com, bob@example.com; bcc eve@example.com`,
    );
    expect(fake.requests).toEqual([]);
    await harness.approveCall(call.id);
    const { source } = gmail.listSentMessages()[0]!;
    expect(source).toMatch(/^[\r\n -~]*$/);
    expect(await PostalMime.parse(source!)).toMatchObject({
      subject,
      text: 'Ça va?\n',
      bcc: [{ address: 'eve@example.com' }],
    });
  });

  test.each([
    [{ subject: 'Hi\r\nBcc: eve@example.com' }, /line break/],
    [{ to: 'Alex' }, /"Alex" is not one email address/],
    [{ to: 'ann@example.com bob@example.com' }, /not one email address/],
    [{ cc: '"boss@example.com" <eve@example.com>' }, /not one email address/],
    [{ to: ' ' }, /no recipient/],
  ])('rejects %j', async (overrides, expectedError) => {
    const { harness } = await createFixture();
    expect(await harness.proposeCall('gmail_send', { ...email, ...overrides })).toMatchObject({
      status: 'failed',
      result: expect.stringMatching(expectedError),
    });
  });

  test('any one-line subject arrives as written, and adds no recipient', async () => {
    const subjects = fc.array(
      fc.constantFrom(
        'a',
        'é',
        '会',
        '🎉',
        '=?',
        '?=',
        '"',
        ':',
        'Bcc: e@example.com',
        'a b',
        '=?UTF-8?Q?x?=',
      ),
      { minLength: 1, maxLength: 60 },
    );
    const property = fc.property(subjects, async (pieces) => {
      const subject = pieces.join('');
      const { raw } = await encodeEmailDraft({
        to: await parseRecipients('ann@example.com'),
        subject,
        body: '',
      });
      const mail = await PostalMime.parse(Buffer.from(raw, 'base64url'));
      expect([mail.subject, mail.to!.length, mail.bcc]).toEqual([subject, 1, undefined]);
    });
    await fc.assert(property, { seed: 7, numRuns: 60 });
  });

  test('a reply stays in its thread and goes to the recipients on the card', async () => {
    const { harness, gmail } = await createFixture();
    const parent = gmail.receiveMessage({
      Subject: 'Plans',
      'Message-ID': '<m2@example.com>',
      References: '<m1@example.com>',
      'Reply-To': 'Desk <desk@example.com>',
      Cc: 'bob@example.com, ME@example.com',
    });
    const call = await harness.proposeCall('gmail_reply', { messageId: parent.id, body: 'Yes', all: true });
    expect(getApprovalSummary(call)).toBe('Reply with "Re: Plans" to desk@example.com; cc bob@example.com');
    await harness.approveCall(call.id);
    const sent = gmail.listSentMessages()[0]!;
    expect(sent.threadId).toBe(parent.threadId);
    expect(await PostalMime.parse(sent.source!)).toMatchObject({
      inReplyTo: '<m2@example.com>',
      references: '<m1@example.com> <m2@example.com>',
    });
    expect(
      getApprovalSummary(await harness.proposeCall('gmail_reply', { messageId: sent.id, body: 'And' })),
    ).toBe('Reply with "Re: Plans" to desk@example.com');
  });

  test('an interrupted draft creation is retried, and a rate-limited send reuses the draft', async () => {
    const { harness, gmail, fake } = await createFixture();
    fake.failNext(/POST .*drafts$/, 'drop');
    fake.failNext(/drafts\/send/, createGoogleError(429, 'rateLimitExceeded'));
    await harness.callForText('gmail_send', email);
    expect([gmail.listSentMessages().length, gmail.drafts.size]).toEqual([1, 0]);
  });

  test('an unverifiable send has an unknown outcome, and recovery does not match an earlier reply', async () => {
    const { harness, gmail, fake } = await createFixture();
    const reply = { messageId: gmail.receiveMessage({}).id, body: 'Yes' };
    await harness.callForText('gmail_reply', reply);
    fake.failNext(/drafts\/send/, 'drop');
    fake.failNext(/GET .*drafts\//, createGoogleError(404, 'notFound'));
    expect((await harness.callTool('gmail_reply', reply)).status).toBe('unknown');
    expect(gmail.listSentMessages()).toHaveLength(1);
  });
});

test('with untrusted input, a draft needs no approval and trashing does', async () => {
  const { harness, gmail } = await createFixture();
  const mail = gmail.receiveMessage({ Subject: 'Bill' });
  const messageId = mail.id;
  expect((await harness.proposeCall('gmail_draft', email, { hasUntrustedInput: true })).status).toBe('done');
  const trashCall = await harness.proposeCall('gmail_trash', { messageId }, { hasUntrustedInput: true });
  expect(getApprovalSummary(trashCall)).toBe('Move "Bill" from Ann <ann@example.com> to the trash');
  await harness.callForText('gmail_label', { messageId, add: ['Receipts', 'starred'], remove: ['Unread'] });
  expect(mail.labelIds).toEqual([
    'INBOX',
    gmail.labels.find(({ name }) => name === 'Receipts')!.id,
    'STARRED',
  ]);
  expect((await harness.callTool('gmail_label', { messageId, remove: ['Nope'] })).result).toContain(
    'no label "Nope"',
  );
  expect((await harness.callTool('gmail_trash', { messageId: '..' })).result).toContain('expected an id');
});

test('parsing of pathologically nested HTML is terminated', async () => {
  const { harness, gmail } = await createFixture();
  const { id } = gmail.receiveMessage(
    {},
    createTextPart('text/html', '<div>'.repeat(300_000) + '</b>'.repeat(300_000)),
  );
  expect((await harness.callTool('gmail_read', { messageId: id })).result).toContain('was stopped');
});
