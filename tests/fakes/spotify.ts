import type { FakeResponse, ReceivedRequest } from './loopback.ts';
import { startOAuthProtectedApi } from './oauth-protected-api.ts';
import { routeRequest } from './routes.ts';

export function createSpotifyError(status: number, message: string, reason?: string): FakeResponse {
  return { status, json: { error: { status, message, reason } } };
}

const createTrack = (id: string, name: string, artist: string) => ({
  type: 'track',
  uri: `spotify:track:${id.repeat(22)}`,
  name,
  artists: [{ name: artist }],
  album: { name: 'Sessions' },
});

export const TRACKS = [
  createTrack('a', 'Morning', 'The Larks'),
  createTrack('b', 'Noon', 'The Larks'),
  createTrack('c', 'Night', 'The Owls'),
] as const;

function createPage({ query, url }: ReceivedRequest, items: readonly unknown[]) {
  const [offset, limit] = [Number(query.offset ?? 0), Number(query.limit ?? 20)];
  const next = offset + limit < items.length ? url : null;
  return {
    href: url,
    items: items.slice(offset, offset + limit),
    offset,
    limit,
    total: items.length,
    next,
    previous: null,
  };
}

export async function startFakeSpotify() {
  const device = { id: 'd1', name: 'Kitchen', type: 'Speaker', is_active: false, volume_percent: 50 };
  const player = {
    device,
    is_playing: false,
    shuffle_state: false,
    progress_ms: 61_400,
    item: null as object | null,
    context: null as object | null,
  };
  const playlists: any[] = [];
  const library = new Set<string>();
  /** The player commands that succeeded, in order. */
  const commands: string[] = [];
  const findTrack = (uri: string) => TRACKS.find((candidate) => candidate.uri === uri) ?? null;
  const findPlaylist = (id: string) => playlists.find((candidate) => candidate.id === id);
  const toPlaylistResource = ({ uris: _, ...playlist }: any) => playlist;

  function addPlaylist(fields: object) {
    const id = `p${playlists.length}`;
    playlists.unshift({
      id,
      uri: `spotify:playlist:${id}`,
      public: true,
      collaborative: false,
      uris: [],
      ...fields,
    });
    return playlists[0];
  }

  function handlePlayerCommand({ query, body }: ReceivedRequest, name: string): FakeResponse {
    device.is_active ||= query.device_id === device.id;
    if (!device.is_active)
      return createSpotifyError(404, 'Player command failed: No active device found', 'NO_ACTIVE_DEVICE');
    if (name === 'pause' && !player.is_playing)
      return createSpotifyError(403, 'Player command failed: Restriction violated', 'UNKNOWN');
    if (name === 'play' || name === 'pause') player.is_playing = name === 'play';
    if (body?.uris) Object.assign(player, { item: findTrack(body.uris[0]), context: null });
    if (body?.context_uri) Object.assign(player, { item: TRACKS[0], context: { uri: body.context_uri } });
    if (name === 'volume') device.volume_percent = Number(query.volume_percent);
    if (name === 'shuffle') player.shuffle_state = query.state === 'true';
    commands.push(name);
    return { status: 204 };
  }

  const routes: Parameters<typeof routeRequest>[0] = {
    'GET /v1/me': () => ({ json: { id: 'ann', display_name: 'Ann' } }),
    'GET /v1/me/player': () => (device.is_active ? { json: player } : { status: 204 }),
    'GET /v1/me/player/devices': () => ({ json: { devices: [device] } }),
    'GET /v1/me/player/recently-played': () => ({
      json: { items: [{ track: TRACKS[2], played_at: '2027-01-01T22:00:00Z' }] },
    }),
    'PUT /v1/me/player/(play|pause|volume|shuffle)': handlePlayerCommand,
    'POST /v1/me/player/(next|previous|queue)': handlePlayerCommand,
    'GET /v1/me/top/*': (request, type) => ({
      json: createPage(
        request,
        type === 'tracks' ? [TRACKS[0]] : [{ uri: 'spotify:artist:l', name: 'The Larks' }],
      ),
    }),
    'GET /v1/tracks/*': (_, id) => ({ json: findTrack(`spotify:track:${id}`) }),
    'GET /v1/search': (request) => {
      const { q, type, limit } = request.query;
      if (Number(limit) > 10) return createSpotifyError(400, 'Invalid limit');
      const searchText = q!.replace(/^artist:"(.*)"$/, '$1');
      const results =
        type === 'track'
          ? TRACKS.filter((candidate) => JSON.stringify(candidate).includes(searchText))
          : [null];
      return { json: { [`${type}s`]: createPage(request, results) } };
    },
    'GET /v1/me/playlists': (request) => ({ json: createPage(request, playlists.map(toPlaylistResource)) }),
    'POST /v1/me/playlists': ({ body }) => ({ status: 201, json: toPlaylistResource(addPlaylist(body)) }),
    'GET /v1/playlists/*': (_, id) => ({ json: toPlaylistResource(findPlaylist(id)) }),
    'GET /v1/playlists/*/items': (request, id) => ({
      json: createPage(
        request,
        findPlaylist(id).uris.map((uri: string) => ({ item: findTrack(uri) })),
      ),
    }),
    'POST /v1/playlists/*/items': ({ body }, id) => ({
      status: 201,
      json: { snapshot_id: String(findPlaylist(id).uris.push(...body.uris)) },
    }),
    '(PUT|DELETE) /v1/me/library': ({ query }, method) => {
      for (const uri of query.uris!.split(',')) library[method === 'PUT' ? 'add' : 'delete'](uri);
      return {};
    },
  };

  const service = await startOAuthProtectedApi(
    'spotify',
    (status) => createSpotifyError(status, 'Refused'),
    (request) => routeRequest(routes, request),
  );
  const env = { ...service.oauth.env, CONDUCTOR_SPOTIFY_API_URL: `${service.url}/v1` };
  return { ...service, env, player, playlists, library, commands, addPlaylist };
}
