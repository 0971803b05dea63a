import { expect, test } from 'vitest';
import { DATABASE_ID, PAGE_ID, startFakeNotion } from '../../fakes/notion.ts';
import { createAccountHarness, getApprovalSummary } from '../../support/account-harness.ts';

const createFixture = () => createAccountHarness('notion', startFakeNotion());

test('accepts URLs as ids, and returns properties as plain values', async () => {
  const { harness } = await createFixture();
  const databaseId = `https://www.notion.so/acme/Tasks-${DATABASE_ID.replaceAll('-', '')}?v=${PAGE_ID}`;
  expect((await harness.callForJson('notion_query_database', { databaseId })).items).toEqual([
    { id: PAGE_ID, properties: { Name: 'Plan', Status: 'Open' } },
  ]);
  expect(await harness.callForText('notion_read_page', { pageId: PAGE_ID, maxChars: 5 })).toBe(
    '- Buy\n[There is more: call again with offset 5.]',
  );
});

test('a write requires approval with untrusted input, and always on a public page', async () => {
  const { harness, fake } = await createFixture();
  const input = { pageId: PAGE_ID, content: 'Hello' };
  expect((await harness.proposeCall('notion_append_to_page', input)).status).toBe('done');
  expect(
    (await harness.proposeCall('notion_append_to_page', input, { hasUntrustedInput: true })).status,
  ).toBe('waiting');
  fake.page.public_url = 'https://acme.example/plan';
  expect(getApprovalSummary(await harness.proposeCall('notion_append_to_page', input))).toContain(
    'public on the web',
  );
});
