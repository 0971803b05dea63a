import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import type { PaginatedResult } from '../../domain/tools/pagination.ts';
import type { AuthenticatedApi } from '../shared/authenticated-api.ts';

const namedResourceSchema = z.object({ name: z.string() });

/** A track, album, artist, playlist, show or episode, reduced to its URI and display fields. */
export const spotifyItemSchema = z
  .object({
    uri: z.string(),
    name: z.string(),
    artists: z.array(namedResourceSchema).optional(),
    album: namedResourceSchema.optional(),
    show: namedResourceSchema.optional(),
    owner: z.object({ display_name: z.string().nullish() }).optional(),
  })
  .transform(
    ({ uri, name, artists, album, show, owner }): SpotifyItem => ({
      uri,
      name,
      by: artists?.map((artist) => artist.name).join(', ') ?? show?.name ?? owner?.display_name ?? undefined,
      album: album?.name,
    }),
  );

export interface SpotifyItem {
  readonly uri: string;
  readonly name: string;
  readonly by?: string | undefined;
  readonly album?: string | undefined;
}

export function formatItemTitle({ name, by }: SpotifyItem): string {
  return by ? `"${name}" by ${by}` : `"${name}"`;
}

/** Filters out the null entries that Spotify returns for unavailable items. */
export function createSpotifyPageSchema<T>(
  entrySchema: z.ZodType<T | null | undefined>,
): z.ZodType<PaginatedResult<T>> {
  const responseSchema = z.object({
    items: z.array(entrySchema.nullable()),
    offset: z.number(),
    next: z.string().nullable(),
  });
  return responseSchema.transform(({ items, offset, next }) => ({
    items: items.filter((value) => value != null),
    more: next ? `There is more: call again with offset ${offset + items.length}.` : undefined,
  }));
}

export const spotifyPaginationFields = {
  limit: z.int().min(1).max(50).default(20),
  offset: z.int().min(0).optional(),
};

const URI_OR_URL_PATTERN =
  /(?:spotify:|open\.spotify\.com\/(?:intl-[\w-]+\/)?)(track|album|artist|playlist|show|episode|audiobook)[:/]([a-z\d]+)/i;

/** Accepts a Spotify URI or share URL and normalizes it to a URI. */
export const spotifyUriField = z.string().transform((text, context) => {
  const [, kind, id] = URI_OR_URL_PATTERN.exec(text) ?? [];
  if (kind) return `spotify:${kind.toLowerCase()}:${id}`;
  context.addIssue('expected a Spotify URI or link, such as spotify_search gives');
  return z.NEVER;
});

/** Accepts an id, or extracts it from a URI or URL. */
export const spotifyIdField = z
  .string()
  .transform((text) => URI_OR_URL_PATTERN.exec(text)?.[2] ?? text.trim());

export const ITEM_TYPES = ['track', 'album', 'artist', 'playlist', 'show', 'episode'] as const;
export type ItemType = (typeof ITEM_TYPES)[number];

export async function searchItems(
  api: AuthenticatedApi,
  q: string,
  type: ItemType,
  range: { limit: number; offset?: number },
): Promise<PaginatedResult<SpotifyItem>> {
  const response = await api(
    ['search'],
    z.object({ [`${type}s`]: createSpotifyPageSchema(spotifyItemSchema) }),
    {
      query: { q, type, ...range },
    },
  );
  return response[`${type}s`] ?? { items: [] };
}

export async function findBestMatch(
  api: AuthenticatedApi,
  query: string,
  type: ItemType,
): Promise<SpotifyItem> {
  const [best] = (await searchItems(api, query, type, { limit: 5 })).items;
  if (best) return best;
  throw new ConductorError('not-found', `Spotify found no ${type} for "${query}".`, {
    hint: 'Try other words, or ask for its link.',
  });
}
