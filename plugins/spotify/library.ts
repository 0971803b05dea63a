import { z } from 'zod';
import { collectPages, UNLIMITED_RANGE } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool, type ToolContext } from '../../domain/tools/tool.ts';
import type { AuthenticatedApi } from '../shared/authenticated-api.ts';
import { runPreWriteStep } from '../shared/run-pre-write-step.ts';
import type { SpotifyClientFactory } from './api.ts';
import {
  createSpotifyPageSchema,
  type SpotifyItem,
  spotifyIdField,
  spotifyItemSchema,
  spotifyPaginationFields,
  spotifyUriField,
} from './items.ts';

const PAGE_SIZE = 50;

const playlistItemsSchema = createSpotifyPageSchema(
  z.object({ item: spotifyItemSchema.nullable() }).transform((entry) => entry.item),
);
const playlistSchema = z.object({
  name: z.string(),
  public: z.boolean().nullish(),
  collaborative: z.boolean(),
});

export async function listUserPlaylists(api: AuthenticatedApi): Promise<readonly SpotifyItem[]> {
  const result = await collectPages(UNLIMITED_RANGE, async (_, offset = '0') => {
    const { items, more } = await api(['me', 'playlists'], createSpotifyPageSchema(spotifyItemSchema), {
      query: { limit: PAGE_SIZE, offset },
    });
    return { items, nextCursor: more && Number(offset) + PAGE_SIZE };
  });
  return result.items;
}

export function createLibraryTools(createClient: SpotifyClientFactory): Tool[] {
  async function listPlaylistUrisByName(name: string, context: ToolContext): Promise<string[]> {
    return (await listUserPlaylists(createClient(context)))
      .filter((playlist) => playlist.name === name)
      .map((playlist) => playlist.uri);
  }

  async function countPlaylistItems(playlistId: string, context: ToolContext): Promise<number> {
    const totalSchema = z.object({ total: z.number() });
    return (
      await createClient(context)(['playlists', playlistId, 'items'], totalSchema, { query: { limit: 1 } })
    ).total;
  }

  return [
    defineTool({
      name: 'spotify_playlists',
      description: "List the user's playlists.",
      input: z.object(spotifyPaginationFields),
      effect: 'read',
      outside: true,
      run: (query, context) =>
        createClient(context)(['me', 'playlists'], createSpotifyPageSchema(spotifyItemSchema), { query }),
    }),
    defineTool({
      name: 'spotify_playlist_tracks',
      description: 'List the tracks of a playlist.',
      input: z.object({ playlistId: spotifyIdField, ...spotifyPaginationFields }),
      effect: 'read',
      outside: true,
      run: ({ playlistId, ...query }, context) =>
        createClient(context)(['playlists', playlistId, 'items'], playlistItemsSchema, { query }),
    }),
    defineTool({
      name: 'spotify_save',
      description: "Like tracks, or save albums, shows and playlists, in the user's library.",
      input: z.object({ uris: z.array(spotifyUriField).min(1).max(40), remove: z.boolean().default(false) }),
      effect: 'change',
      getEffect: ({ remove }) => (remove ? 'change' : 'add'),
      repeatable: true,
      describe: ({ uris, remove }) =>
        `${remove ? 'Remove from' : 'Save to'} your library: ${uris.join(', ')}`,
      async run({ uris, remove }, context) {
        await createClient(context)(['me', 'library'], z.unknown(), {
          method: remove ? 'DELETE' : 'PUT',
          query: { uris: uris.join() },
        });
        return remove ? 'Removed.' : 'Saved.';
      },
    }),
    defineTool({
      name: 'spotify_playlist_create',
      description: 'Create a private playlist.',
      input: z.object({
        name: z.string().trim().min(1).max(100),
        description: z.string().max(300).optional(),
      }),
      effect: 'add',
      describe: ({ name }) => `Create the private playlist "${name}"`,
      async run(input, context) {
        await context.runStepOnce('before', () =>
          runPreWriteStep(listPlaylistUrisByName(input.name, context)),
        );
        return createClient(context)(['me', 'playlists'], z.object({ uri: z.string() }), {
          json: { ...input, public: false },
        });
      },
      async findExistingResult({ name }, context) {
        const existingUris = context.getStepResult('before');
        const createdUri =
          Array.isArray(existingUris) &&
          (await listPlaylistUrisByName(name, context)).find(
            (playlistUri) => !existingUris.includes(playlistUri),
          );
        return createdUri ? { uri: createdUri } : undefined;
      },
    }),
    defineTool({
      name: 'spotify_playlist_add',
      description: 'Add tracks to the end of a playlist.',
      input: z.object({ playlistId: spotifyIdField, uris: z.array(spotifyUriField).min(1).max(PAGE_SIZE) }),
      effect: 'reach',
      async prepare(input, context) {
        const query = { fields: 'name,public,collaborative' };
        return {
          ...input,
          playlist: await createClient(context)(['playlists', input.playlistId], playlistSchema, { query }),
        };
      },
      getEffect: ({ playlist }) => (playlist.collaborative ? 'reach' : playlist.public ? 'change' : 'add'),
      describe: ({ uris, playlist }) => `Add ${uris.length} to the playlist "${playlist.name}"`,
      async run({ playlistId, uris }, context) {
        await context.runStepOnce('length', () => runPreWriteStep(countPlaylistItems(playlistId, context)));
        await createClient(context)(['playlists', playlistId, 'items'], z.unknown(), { json: { uris } });
        return `Added ${uris.length}.`;
      },
      async findExistingResult({ playlistId, uris }, context) {
        const offset = context.getStepResult('length');
        if (typeof offset !== 'number') return undefined;
        const { items } = await createClient(context)(
          ['playlists', playlistId, 'items'],
          playlistItemsSchema,
          {
            query: { offset, limit: uris.length },
          },
        );
        return items.map((track) => track.uri).join() === uris.join() ? `Added ${uris.length}.` : undefined;
      },
    }),
  ];
}
