import { expect, test } from 'vitest';
import { startFakeSpotify, TRACKS } from '../fakes/spotify.ts';
import { startFakeX } from '../fakes/x.ts';
import { createAccountHarness } from '../support/account-harness.ts';
import { callEveryTool } from '../support/tool-harness.ts';
import { hasSpec } from './spec-file.ts';
import { type Exchange, findSpecViolations } from './spec-violations.ts';

// Neither vendor allows redistribution of its spec, so each test runs only if the spec file is present.
const SPOTIFY_SPEC = 'spotify.openapi.yml';
const X_SPEC = 'x.openapi.json';

const omitResponses = (exchanges: Exchange[]) =>
  exchanges.map((exchange) => ({ ...exchange, reply: undefined }));

/** Removes Spotify's `x-spotify` extensions, which contain unresolvable references. */
function dropExtensions(node: any) {
  for (const [key, value] of Object.entries(node)) {
    if (key.startsWith('x-spotify')) delete node[key];
    else if (value && typeof value === 'object') dropExtensions(value);
  }
}

test.runIf(hasSpec(SPOTIFY_SPEC))('spotify', async () => {
  const { harness, fake } = await createAccountHarness('spotify', startFakeSpotify());
  const { uri } = TRACKS[0];
  const { id: playlistId } = fake.addPlaylist({ name: 'Mix' });
  await callEveryTool(harness, 'spotify', {
    spotify_play: { query: 'Night' },
    spotify_current: {},
    spotify_devices: {},
    spotify_skip: { direction: 'previous' },
    spotify_volume: { volume: 20 },
    spotify_shuffle: { state: true },
    spotify_queue: { uri },
    spotify_pause: {},
    spotify_search: { query: 'Larks', offset: 1 },
    spotify_top_tracks: {},
    spotify_recently_played: {},
    spotify_recommendations: { seedTracks: [uri] },
    spotify_playlists: {},
    spotify_playlist_create: { name: 'New' },
    spotify_playlist_add: { playlistId, uris: [uri] },
    spotify_playlist_tracks: { playlistId },
    spotify_save: { uris: [uri] },
  });
  expect(
    await findSpecViolations(SPOTIFY_SPEC, omitResponses(fake.requests), {
      prefix: '/v1',
      patchSpec: dropExtensions,
    }),
  ).toEqual([]);
});

test.runIf(hasSpec(X_SPEC))('x', async () => {
  const { harness, fake } = await createAccountHarness('x', startFakeX());
  const { id: listId } = await harness.callForJson('x_list_create', { name: 'Fans' });
  fake.failNext(/POST/, 'drop');
  await harness.callTool('x_post_tweet', { text: 'Lost' });
  await callEveryTool(harness, 'x', {
    x_post_tweet: { text: 'Hello', replyToId: '7' },
    x_search: { query: 'Hello', sortOrder: 'recency' },
    x_get_timeline: { username: 'ann', excludeReplies: true, excludeRetweets: true },
    x_delete_tweet: { tweetId: fake.addPost('Oops').id },
    x_get_user: { userId: '2' },
    x_followers: {},
    x_lists: {},
    x_list_create: { name: 'Friends' },
    x_list_members: { listId, add: ['bob'], remove: ['ann'] },
  });
  expect(await findSpecViolations(X_SPEC, omitResponses(fake.requests))).toEqual([]);
});
