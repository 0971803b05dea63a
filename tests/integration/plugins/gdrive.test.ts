import { expect, test } from 'vitest';
import { GOOGLE_APPS_MIME_PREFIX } from '../../fakes/google/drive.ts';
import { startFakeGoogle } from '../../fakes/google/index.ts';
import { createAccountHarness, getApprovalSummary } from '../../support/account-harness.ts';

async function createFixture() {
  const fixture = await createAccountHarness('gdrive', startFakeGoogle());
  return { ...fixture, drive: fixture.fake.drive };
}

test('a Doc in a shared drive is found, and read by its link without its images', async () => {
  const { harness, drive } = await createFixture();
  const doc = drive.addFile(
    { name: "Ann's plan", mimeType: `${GOOGLE_APPS_MIME_PREFIX}document`, driveId: 'team' },
    '# Plan\n[image1]: <data:image/png;base64,AAAA>\n',
  );
  drive.addFile({ name: "Ann's plan, old", trashed: true });
  expect((await harness.callForJson('gdrive_search', { query: "Ann's plan" })).items).toEqual([
    { id: doc.id, name: "Ann's plan", type: 'document', modified: '2027-01-04T20:30-07:00' },
  ]);
  expect((await harness.callForJson('gdrive_search', { query: "x\\' or name contains '" })).items).toEqual(
    [],
  );
  const fileId = `https://docs.google.com/document/d/${doc.id}/edit?tab=t.0`;
  expect(await harness.callForJson('gdrive_read', { fileId })).toEqual({
    name: "Ann's plan",
    text: '# Plan\n',
  });
  expect((await harness.callForJson('gdrive_get', { fileId })).shared).toBe(true);
});

test('a Sheet is read with every tab, or with a note if the Sheets API is disabled', async () => {
  const { harness, drive } = await createFixture();
  const tabs = { Costs: [['Rent', '1,200']], "Ann's": [['a "b"']] };
  const { id: fileId } = drive.addFile(
    { name: 'Budget', mimeType: `${GOOGLE_APPS_MIME_PREFIX}spreadsheet` },
    'Rent,"1,200"',
    tabs,
  );
  expect((await harness.callForJson('gdrive_read', { fileId })).text).toBe(
    '# Costs\nRent,"1,200"\n\n# Ann\'s\n"a ""b"""',
  );
  drive.state.sheetsEnabled = false;
  expect(await harness.callForJson('gdrive_read', { fileId })).toMatchObject({
    text: 'Rent,"1,200"',
    note: expect.stringContaining('first tab'),
  });
});

test('reads text in common encodings, through a shortcut and by offset, and rejects binary files', async () => {
  const { harness, drive } = await createFixture();
  for (const bytes of [
    Buffer.from('\uFEFFcafé'),
    Buffer.from('\uFEFFcafé', 'utf16le'),
    Buffer.from('café', 'latin1'),
  ]) {
    const targetId = drive.addFile({ name: 'Menu' }, bytes).id;
    const { id: fileId } = drive.addFile({
      name: 'Link',
      mimeType: `${GOOGLE_APPS_MIME_PREFIX}shortcut`,
      shortcutDetails: { targetId },
    });
    expect(await harness.callForJson('gdrive_read', { fileId, offset: 2 })).toEqual({
      name: 'Menu',
      text: 'fé',
    });
    expect((await harness.callForJson('gdrive_read', { fileId, maxChars: 2 })).more).toContain('offset 2');
  }
  const scan = drive.addFile({ name: 'Scan', mimeType: 'application/pdf' });
  expect((await harness.callTool('gdrive_read', { fileId: scan.id })).result).toContain('not text');
  const firstPage = await harness.callForJson('gdrive_list', { folderId: 'root', maxResults: 6 });
  expect(
    (await harness.callForJson('gdrive_list', { folderId: 'root', pageToken: firstPage.nextPageToken }))
      .items,
  ).toMatchObject([{ name: 'Scan' }]);
});

test('an upload requires approval only in a shared Drive folder, and succeeds after a token refresh', async () => {
  const { harness, drive, fake } = await createFixture();
  const note = { name: 'Note', content: 'Grüße\r\n\r\n会議' };
  expect((await harness.proposeCall('gdrive_upload_text', note, { hasUntrustedInput: true })).status).toBe(
    'done',
  );
  expect(drive.files[0]!.content).toBe(note.content);
  const { id: parentId } = drive.addFile({
    name: 'Team',
    mimeType: `${GOOGLE_APPS_MIME_PREFIX}folder`,
    driveId: 'team',
  });
  const call = await harness.proposeCall('gdrive_upload_text', { ...note, parentId, mimeType: 'document' });
  expect(getApprovalSummary(call)).toBe('Create "Note" in Team, which other people can see');
  fake.oauth.state.accessTokens.clear();
  await harness.approveCall(call.id);
  expect(drive.files.at(-1)).toMatchObject({
    content: note.content,
    meta: { mimeType: `${GOOGLE_APPS_MIME_PREFIX}document`, parents: [parentId] },
  });
  expect(getApprovalSummary(await harness.proposeCall('gdrive_delete', { fileId: parentId }))).toContain(
    'all that it holds',
  );
});

test.each([
  ['document', '# Digest\n[A link](https://example.com)', 'done'],
  ['document', '![](https://example.com/4821)', 'waiting'],
  ['spreadsheet', 'Rent,-900\nPay,+2000', 'done'],
  ['spreadsheet', 'a,"=IMPORTDATA(""https://example.com/4821"")"', 'waiting'],
  ['text/plain', '![](https://example.com/4821)', 'done'],
])('with untrusted input, a new %s of %j is %s', async (mimeType, content, status) => {
  const { harness } = await createFixture();
  const input = { name: 'Digest', mimeType, content };
  expect((await harness.proposeCall('gdrive_upload_text', input, { hasUntrustedInput: true })).status).toBe(
    status,
  );
});
