import { expect, test } from 'vitest';
import { createSpotifyError, startFakeSpotify, TRACKS } from '../../fakes/spotify.ts';
import { createAccountHarness } from '../../support/account-harness.ts';

const createFixture = () => createAccountHarness('spotify', startFakeSpotify());

test('plays by name on the only device, with no approval even with untrusted input', async () => {
  const { harness, fake, checkCredentials } = await createFixture();
  expect(await checkCredentials()).toBe('Signed in as Ann.');
  expect(await harness.callForText('spotify_current')).toBe('Nothing is playing.');
  expect((await harness.callTool('spotify_skip')).result).toContain('Open Spotify on a device');
  expect(
    await harness.proposeCall('spotify_play', { query: 'Night' }, { hasUntrustedInput: true }),
  ).toMatchObject({
    result: 'Playing "Night" by The Owls.',
    untrusted: true,
  });
  expect(await harness.callForJson('spotify_current')).toMatchObject({
    name: 'Night',
    playing: true,
    elapsedSeconds: 61,
    device: 'Kitchen',
  });
  await harness.callForText('spotify_play', {
    uri: 'https://open.spotify.com/intl-de/album/4aawyAB9?si=1',
    deviceId: 'kitchen',
  });
  expect(fake.player.context).toEqual({ uri: 'spotify:album:4aawyAB9' });
  expect(
    (await harness.callTool('spotify_play', { query: 'Discover Weekly', type: 'playlist' })).result,
  ).toContain('ask for its link');
  const { uri } = fake.addPlaylist({ name: 'Focus' });
  await harness.callForText('spotify_play', { query: 'focus', type: 'playlist' });
  expect(fake.player.context).toEqual({ uri });
});

test('lists report the next offset, and omit unavailable tracks', async () => {
  const { harness, fake } = await createFixture();
  const { uri } = fake.addPlaylist({ name: 'Mix', uris: [TRACKS[0].uri, 'withdrawn', TRACKS[1].uri] });
  expect(await harness.callForJson('spotify_playlist_tracks', { playlistId: uri, limit: 2 })).toEqual({
    items: [{ uri: TRACKS[0].uri, name: 'Morning', by: 'The Larks', album: 'Sessions' }],
    more: 'There is more: call again with offset 2.',
  });
  expect((await harness.callForJson('spotify_search', { query: 'Larks', limit: 50 })).items).toHaveLength(2);
  expect((await harness.callForJson('spotify_recently_played')).items).toMatchObject([
    { name: 'Night', playedAt: '2027-01-01T22:00:00Z' },
  ]);
});

test('recommendations exclude top tracks, and include an explanatory note', async () => {
  const { harness } = await createFixture();
  expect(await harness.callForJson('spotify_recommendations')).toMatchObject({
    note: expect.stringContaining('closed'),
    items: [{ name: 'Noon' }],
  });
  expect(
    (await harness.callForJson('spotify_recommendations', { seedTracks: [TRACKS[2].uri] })).items,
  ).toMatchObject([{ by: 'The Owls' }]);
});

test('a rate limit is retried, and an exhausted quota is not', async () => {
  const { harness, fake } = await createFixture();
  fake.failNext(/devices/, { status: 429, headers: { 'retry-after': '3' } });
  await harness.callForText('spotify_devices');
  fake.failNext(/devices/, createSpotifyError(429, 'Too many requests', 'QUOTA_EXCEEDED'));
  expect((await harness.callTool('spotify_devices')).status).toBe('failed');
  expect(harness.retriedErrors).toMatchObject([{ retryAfterMs: 3000 }]);
});

test('recovery does not match a dropped write to a pre-existing playlist or track', async () => {
  const { harness, fake } = await createFixture();
  const { id } = fake.addPlaylist({ name: 'Mix', uris: [TRACKS[0].uri] });
  fake.failNext(/POST/, 'drop');
  expect((await harness.callTool('spotify_playlist_create', { name: 'Mix' })).status).toBe('unknown');
  fake.failNext(/POST/, 'drop');
  expect(
    (await harness.callTool('spotify_playlist_add', { playlistId: id, uris: [TRACKS[0].uri] })).status,
  ).toBe('unknown');
});
