import { DATABASE_ID, PAGE_ID, startFakeNotion } from '../../../fakes/notion.ts';
import { createAccountHarness } from '../../../support/account-harness.ts';
import { defineWriteCases } from './write-cases.ts';

export default defineWriteCases({
  plugin: 'notion',
  start: () => createAccountHarness('notion', startFakeNotion()),
  cases: [
    {
      tool: 'notion_create_page',
      input: { title: 'Notes', content: '# Hi', parentPageId: PAGE_ID },
      countWrites: ({ fake }) => fake.created.length,
      expectedStatus: 'done',
    },
    {
      tool: 'notion_create_page',
      variant: 'row',
      input: { title: 'Task', parentDatabaseId: DATABASE_ID },
      countWrites: ({ fake }) => fake.created.length,
      expectedStatus: 'done',
    },
    {
      tool: 'notion_append_to_page',
      input: { pageId: PAGE_ID, content: '* Buy milk' },
      countWrites: ({ fake }) => fake.text.markdown.split('\n').length - 1,
      expectedStatus: 'done',
    },
    {
      tool: 'notion_update_page',
      input: { pageId: PAGE_ID, properties: { status: 'Done' } },
      countWrites: ({ fake }) => Number(fake.page.properties.Status.status.name === 'Done'),
      expectedStatus: 'done',
    },
  ],
});
