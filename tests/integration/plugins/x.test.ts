import { expect, test } from 'vitest';
import { createXError, startFakeX } from '../../fakes/x.ts';
import { createAccountHarness, getApprovalSummary } from '../../support/account-harness.ts';

const createFixture = () => createAccountHarness('x', startFakeX());

test('reads posts and users, by handle or URL, with pagination', async () => {
  const { harness, fake, checkCredentials } = await createFixture();
  expect(await checkCredentials()).toBe('Signed in as @ann.');
  for (let count = 0; count < 6; count++) fake.addPost(`Tea & cake ${count}`, '2');
  expect((await harness.callForJson('x_search', { query: 'cake 5', maxResults: 3 })).items).toMatchObject([
    { by: 'bob', text: 'Tea & cake 5' },
  ]);
  const { nextPageToken: pageToken } = await harness.callForJson('x_get_timeline', {
    username: '@bob',
    maxResults: 1,
  });
  expect(
    (await harness.callForJson('x_get_timeline', { username: 'https://x.com/bob', pageToken })).items,
  ).toMatchObject([{ text: 'Tea & cake 0' }]);
  expect((await harness.callForJson('x_followers')).items).toMatchObject([{ username: 'bob' }]);
  expect(await harness.callTool('x_get_user', { username: 'nobody' })).toMatchObject({
    status: 'failed',
    result: 'X: Could not find it.',
  });
});

test('a card names the account, the price and the post', async () => {
  const { harness, fake } = await createFixture();
  expect(getApprovalSummary(await harness.proposeCall('x_post_tweet', { text: 'Hello' }))).toBe(
    'Post publicly as @ann (about $0.015)',
  );
  expect(
    getApprovalSummary(await harness.proposeCall('x_post_tweet', { text: 'See example.com' })),
  ).toContain('$0.20');
  const { id } = fake.addPost('Oops');
  expect(
    getApprovalSummary(
      await harness.proposeCall('x_delete_tweet', { tweetId: `https://x.com/ann/status/${id}?s=20` }),
    ),
  ).toBe('Delete the post "Oops"');
  expect(fake.posts).toHaveLength(1);
});

test('recovery does not match a dropped post to an identical one from last week', async () => {
  const { harness, fake } = await createFixture();
  fake.addPost('Good morning', '1', new Date(Date.now() - 7 * 86_400_000).toISOString());
  fake.failNext(/POST/, 'drop');
  expect((await harness.callTool('x_post_tweet', { text: 'Good morning' })).status).toBe('unknown');
});

test('retries when the rate limit resets, and reports exhausted credit', async () => {
  const { harness, fake } = await createFixture();
  fake.failNext(/me/, {
    status: 429,
    headers: { 'x-rate-limit-reset': String(Math.floor(Date.now() / 1000) + 240) },
  });
  await harness.callForText('x_get_user');
  expect(harness.retriedErrors[0]!.retryAfterMs).toBeGreaterThan(120_000);
  fake.failNext(/me/, createXError(402, 'No credits.'));
  expect((await harness.callTool('x_get_user')).result).toContain('Add credit');
});

test('only a public list requires approval, and a partially applied change reports its progress', async () => {
  const { harness, fake } = await createFixture();
  expect((await harness.proposeCall('x_list_create', { name: 'Friends' })).status).toBe('done');
  const { id: listId } = await harness.callForJson('x_list_create', { name: 'Fans', private: false });
  const call = await harness.proposeCall('x_list_members', { listId, add: ['@bob'], remove: ['ann'] });
  expect(getApprovalSummary(call)).toBe('In the public list "Fans": add @bob, remove @ann');
  fake.failNext(/DELETE/, createXError(403, 'Forbidden'));
  expect((await harness.approveCall(call.id)).result).toBe(
    '@bob is in the list. Stopped at @ann. X answered 403: Forbidden',
  );
  expect(await harness.proposeCall('x_list_members', { listId })).toMatchObject({
    result: expect.stringContaining('"bob"'),
    untrusted: true,
  });
});
