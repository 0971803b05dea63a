import { z } from 'zod';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import type { AuthenticatedApi } from '../shared/authenticated-api.ts';
import type { SpotifyClientFactory } from './api.ts';
import {
  createSpotifyPageSchema,
  ITEM_TYPES,
  type SpotifyItem,
  searchItems,
  spotifyIdField,
  spotifyItemSchema,
  spotifyPaginationFields,
} from './items.ts';

const SEARCH_LIMIT = 10;
const RECOMMENDATIONS_FALLBACK_NOTE =
  'Spotify has closed its recommendations to new apps. These are search results for the seeds, or for ' +
  "the user's top artists, without their top tracks. Energy, valence and tempo cannot be applied.";

const seedsField = z.array(z.string().trim().min(1)).max(5).default([]);
const playHistorySchema = z.object({
  items: z.array(z.object({ track: spotifyItemSchema, played_at: z.string() })),
});

const isReference = (seed: string): boolean => /^[a-z\d]{22}$/i.test(spotifyIdField.parse(seed));

async function resolveArtistName(
  api: AuthenticatedApi,
  kind: 'artist' | 'track',
  seed: string,
): Promise<string | undefined> {
  if (kind === 'artist' && !isReference(seed)) return seed;
  const id = isReference(seed) ? seed : (await searchItems(api, seed, 'track', { limit: 1 })).items[0]?.uri;
  if (!id) return undefined;
  const resource = await api(
    [`${kind}s`, spotifyIdField.parse(id)],
    z.object({ name: z.string(), artists: z.array(z.object({ name: z.string() })).optional() }),
  );
  return resource.artists?.[0]?.name ?? resource.name;
}

function formatSearchFilter(field: string, value: string): string {
  return `${field}:"${value.replaceAll('"', ' ')}"`;
}

/** Merges `lists` round-robin, so that every seed is represented, and removes duplicates. */
function interleaveItems(lists: readonly (readonly SpotifyItem[])[]): SpotifyItem[] {
  const interleaved = Array.from({ length: SEARCH_LIMIT }, (_, index) =>
    lists.flatMap((list) => list[index] ?? []),
  ).flat();
  return [...new Map(interleaved.map((track) => [track.uri, track])).values()];
}

export function createDiscoveryTools(createClient: SpotifyClientFactory): Tool[] {
  const untrustedRead = { effect: 'read', outside: true } as const;
  return [
    defineTool({
      ...untrustedRead,
      name: 'spotify_search',
      description: "Search Spotify. Spotify's own playlists, such as Discover Weekly, need a pasted link.",
      input: z.object({
        query: z.string().trim().min(1),
        type: z.enum(ITEM_TYPES).default('track'),
        ...spotifyPaginationFields,
        limit: z.int().min(1).default(5),
      }),
      run: ({ query, type, limit, offset }, context) =>
        searchItems(createClient(context), query, type, { limit: Math.min(limit, SEARCH_LIMIT), offset }),
    }),
    defineTool({
      ...untrustedRead,
      name: 'spotify_top_tracks',
      description: "The user's most played, over about 4 weeks, 6 months or a year.",
      input: z.object({
        type: z.enum(['tracks', 'artists']).default('tracks'),
        timeRange: z.enum(['short_term', 'medium_term', 'long_term']).default('medium_term'),
        ...spotifyPaginationFields,
      }),
      run: ({ type, timeRange, ...range }, context) =>
        createClient(context)(['me', 'top', type], createSpotifyPageSchema(spotifyItemSchema), {
          query: { time_range: timeRange, ...range },
        }),
    }),
    defineTool({
      ...untrustedRead,
      name: 'spotify_recently_played',
      description: 'The last tracks that the user played.',
      input: z.object({ limit: spotifyPaginationFields.limit }),
      async run(query, context) {
        const { items } = await createClient(context)(
          ['me', 'player', 'recently-played'],
          playHistorySchema,
          { query },
        );
        return { items: items.map(({ track, played_at }) => ({ ...track, playedAt: played_at })) };
      },
    }),
    defineTool({
      ...untrustedRead,
      name: 'spotify_recommendations',
      description: "Suggest tracks from seed names or URIs, or from the user's top artists.",
      input: z.object({
        seedTracks: seedsField,
        seedArtists: seedsField,
        seedGenres: seedsField,
        limit: spotifyPaginationFields.limit,
        energy: z.number().optional(),
        valence: z.number().optional(),
        tempo: z.number().optional(),
      }),
      async run({ seedTracks, seedArtists, seedGenres, limit }, context) {
        const api = createClient(context);
        const listTopItems = async (type: string, count: number): Promise<readonly SpotifyItem[]> =>
          (
            await api(['me', 'top', type], createSpotifyPageSchema(spotifyItemSchema), {
              query: { limit: count },
            })
          ).items;
        const hasNoSeeds = seedTracks.length + seedArtists.length + seedGenres.length === 0;
        const artists = hasNoSeeds
          ? (await listTopItems('artists', 5)).map(({ name }) => name)
          : await Promise.all([
              ...seedArtists.map((seed) => resolveArtistName(api, 'artist', seed)),
              ...seedTracks.map((seed) => resolveArtistName(api, 'track', seed)),
            ]);
        const queries = [
          ...artists.flatMap((name) => (name ? formatSearchFilter('artist', name) : [])),
          ...seedGenres.map((genre) => formatSearchFilter('genre', genre)),
        ];
        const searchResults = await Promise.all(
          [...new Set(queries)].map((query) => searchItems(api, query, 'track', { limit: SEARCH_LIMIT })),
        );
        const topTrackUris = new Set((await listTopItems('tracks', 50)).map((track) => track.uri));
        const candidates = interleaveItems(searchResults.map(({ items }) => items)).filter(
          (track) => !topTrackUris.has(track.uri),
        );
        return { note: RECOMMENDATIONS_FALLBACK_NOTE, items: candidates.slice(0, limit) };
      },
    }),
  ];
}
