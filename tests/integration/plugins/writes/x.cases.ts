import { startFakeX } from '../../../fakes/x.ts';
import { createAccountHarness } from '../../../support/account-harness.ts';
import { defineWriteCases } from './write-cases.ts';

export default defineWriteCases({
  plugin: 'x',
  start: () => createAccountHarness('x', startFakeX()),
  cases: [
    {
      tool: 'x_post_tweet',
      input: { text: 'Tea & cake at https://example.com/menu', replyToId: '7' },
      countWrites: ({ fake }) => fake.posts.length,
      expectedStatus: 'done',
    },
    {
      tool: 'x_delete_tweet',
      input: ({ fake }) => ({ tweetId: fake.addPost('Oops').id }),
      countWrites: ({ fake }) => 1 - fake.posts.length,
      expectedStatus: 'done',
    },
    {
      tool: 'x_list_create',
      input: { name: 'Friends' },
      countWrites: ({ fake }) => fake.lists.length,
      expectedStatus: 'done',
    },
    {
      tool: 'x_list_members',
      input: async ({ harness }) => ({
        listId: (await harness.callForJson('x_list_create', { name: 'Friends' })).id,
        add: ['bob'],
      }),
      countWrites: ({ fake }) => fake.members.length,
      expectedStatus: 'done',
    },
  ],
});
