import { z } from 'zod';
import type { OAuthTokenProvider } from '../../domain/tools/oauth.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { createSpotifyClientFactory } from './api.ts';
import { createDiscoveryTools } from './discovery.ts';
import { createLibraryTools } from './library.ts';
import { createPlayerTools } from './player.ts';

const profileSchema = z.object({ id: z.string(), display_name: z.string().nullish() });

export function createSpotifyPlugin(tokenProvider: OAuthTokenProvider): Plugin {
  const createClient = createSpotifyClientFactory(tokenProvider);
  return {
    name: 'spotify',
    description: 'Play and find music on Spotify',
    hints:
      `spotify, music, song, track, album, artist, band, playlist, podcast, play, put on, pause, resume, skip,
      queue, shuffle, volume, louder, quieter, turn it down, listen, listening to, now playing, who sings, tunes,
      jazz, lo-fi, liked songs, música, canción, musique, chanson, Musik, Lied, lauter, leiser, tocar, музыка,
      песня, включи, громче, 音乐, 歌曲, 播放, 音楽, 曲, 再生`.split(/,\s+/),
    access: 'granted',
    enabledByDefault: tokenProvider.hasEnvCredentials('spotify'),
    settings: { apiUrl: { label: 'Address of the Web API', default: 'https://api.spotify.com/v1' } },
    tools: [
      ...createPlayerTools(createClient),
      ...createDiscoveryTools(createClient),
      ...createLibraryTools(createClient),
    ],
    async checkCredentials(context) {
      const { id, display_name } = await createClient(context)(['me'], profileSchema);
      return `Signed in as ${display_name ?? id}.`;
    },
  };
}
