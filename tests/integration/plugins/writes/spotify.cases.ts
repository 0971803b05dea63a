import { startFakeSpotify, TRACKS } from '../../../fakes/spotify.ts';
import { createAccountHarness } from '../../../support/account-harness.ts';
import { defineWriteCases } from './write-cases.ts';

async function createFixture() {
  const fixture = await createAccountHarness('spotify', startFakeSpotify());
  fixture.fake.player.device.is_active = true;
  fixture.fake.player.is_playing = true;
  return fixture;
}

const countCommands = ({ fake }: Awaited<ReturnType<typeof createFixture>>) => fake.commands.length;
const { uri } = TRACKS[0];

export default defineWriteCases({
  plugin: 'spotify',
  start: createFixture,
  cases: [
    { tool: 'spotify_play', input: { query: 'Night' }, countWrites: countCommands, expectedStatus: 'done' },
    { tool: 'spotify_pause', input: {}, countWrites: countCommands, expectedStatus: 'done' },
    { tool: 'spotify_skip', input: {}, countWrites: countCommands, expectedStatus: 'unknown' },
    { tool: 'spotify_queue', input: { uri }, countWrites: countCommands, expectedStatus: 'unknown' },
    {
      tool: 'spotify_volume',
      input: { volume: 20 },
      countWrites: ({ fake }) => Number(fake.player.device.volume_percent === 20),
      expectedStatus: 'done',
    },
    {
      tool: 'spotify_shuffle',
      input: { state: true },
      countWrites: ({ fake }) => Number(fake.player.shuffle_state),
      expectedStatus: 'done',
    },
    {
      tool: 'spotify_save',
      input: { uris: [uri] },
      countWrites: ({ fake }) => fake.library.size,
      expectedStatus: 'done',
    },
    {
      tool: 'spotify_playlist_create',
      input: { name: 'Mix' },
      countWrites: ({ fake }) => fake.playlists.length,
      expectedStatus: 'done',
    },
    {
      tool: 'spotify_playlist_add',
      input: ({ fake }) => ({ playlistId: fake.addPlaylist({ name: 'Mix', uris: [uri] }).id, uris: [uri] }),
      countWrites: ({ fake }) => fake.playlists[0].uris.length - 1,
      expectedStatus: 'done',
    },
  ],
});
