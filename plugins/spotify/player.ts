import { z } from 'zod';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import { defineTool, type Tool, type ToolContext } from '../../domain/tools/tool.ts';
import type { AuthenticatedApi } from '../shared/authenticated-api.ts';
import type { SpotifyClientFactory } from './api.ts';
import {
  findBestMatch,
  formatItemTitle,
  ITEM_TYPES,
  type ItemType,
  spotifyItemSchema,
  spotifyUriField,
} from './items.ts';
import { listUserPlaylists } from './library.ts';

const deviceSchema = z.object({
  id: z.string().nullable(),
  name: z.string(),
  type: z.string(),
  is_active: z.boolean(),
  volume_percent: z.number().nullish(),
});

/** The response has no body when the player is idle. */
const playbackStateSchema = z
  .object({
    is_playing: z.boolean(),
    shuffle_state: z.boolean(),
    progress_ms: z.number().nullish(),
    device: deviceSchema,
    context: z.object({ uri: z.string() }).nullish(),
    item: spotifyItemSchema.nullish(),
  })
  .optional();

const getPlaybackState = (api: AuthenticatedApi): Promise<z.infer<typeof playbackStateSchema>> =>
  api(['me', 'player'], playbackStateSchema, { query: { additional_types: 'episode' } });

async function listDevices(api: AuthenticatedApi): Promise<z.infer<typeof deviceSchema>[]> {
  return (await api(['me', 'player', 'devices'], z.object({ devices: z.array(deviceSchema) }))).devices;
}

/** Returns the id of the device matching `idOrName`. Without one, defaults to the only device, if any. */
async function resolveDeviceId(
  api: AuthenticatedApi,
  idOrName: string | undefined,
): Promise<string | undefined> {
  const devices = await listDevices(api);
  if (!idOrName) return devices.length === 1 ? (devices[0]?.id ?? undefined) : undefined;
  const id = devices.find(
    ({ id, name }) => id === idOrName || name.toLowerCase() === idOrName.toLowerCase(),
  )?.id;
  if (id) return id;
  throw new ConductorError('not-found', `There is no device "${idOrName}".`, {
    hint: 'spotify_devices lists them.',
  });
}

const playbackTargetFields = { uri: spotifyUriField.optional(), query: z.string().trim().optional() };

/** Playback control is low-risk, so it has the weakest write effect. */
const lowRiskEffect = { effect: 'add' } as const;

export function createPlayerTools(createClient: SpotifyClientFactory): Tool[] {
  function sendPlayerCommand(
    context: ToolContext,
    name: string,
    options: Parameters<AuthenticatedApi>[2] = {},
  ): Promise<unknown> {
    return createClient(context)(['me', 'player', name], z.unknown(), { method: 'PUT', ...options });
  }

  /** `found` is the matched title, which is untrusted content. */
  async function resolvePlaybackTarget(
    input: { uri?: string; query?: string },
    type: ItemType,
    context: ToolContext,
  ): Promise<{ uri?: string; found?: string }> {
    const { uri, query } = input;
    if (uri || !query) return { uri };
    const userPlaylists = type === 'playlist' ? await listUserPlaylists(createClient(context)) : [];
    const match =
      userPlaylists.find(({ name }) => name.toLowerCase() === query.toLowerCase()) ??
      (await findBestMatch(createClient(context), query, type));
    return { uri: match.uri, found: formatItemTitle(match) };
  }

  function formatPlaybackResult(verb: string, { found }: { found?: string }, context: ToolContext): string {
    if (found) context.markUntrusted();
    return found ? `${verb} ${found}.` : `${verb}.`;
  }

  return [
    defineTool({
      name: 'spotify_current',
      description: 'What is playing on Spotify, and where.',
      input: z.object({}),
      effect: 'read',
      outside: true,
      async run(_, context) {
        const playback = await getPlaybackState(createClient(context));
        if (!playback?.item) return 'Nothing is playing.';
        return {
          ...playback.item,
          playing: playback.is_playing,
          elapsedSeconds: Math.round((playback.progress_ms ?? 0) / 1000),
          device: playback.device.name,
          volumePercent: playback.device.volume_percent,
          shuffle: playback.shuffle_state,
        };
      },
    }),
    defineTool({
      name: 'spotify_devices',
      description: 'List the devices that Spotify can play on.',
      input: z.object({}),
      effect: 'read',
      run: (_, context) => listDevices(createClient(context)),
    }),
    defineTool({
      ...lowRiskEffect,
      name: 'spotify_play',
      description: 'Play a URI or link, or the best match for a query. With neither, resume.',
      input: z.object({
        ...playbackTargetFields,
        type: z.enum(ITEM_TYPES).default('track'),
        deviceId: z.string().optional().describe('Or its name'),
      }),
      async prepare(input, context) {
        return {
          ...(await resolvePlaybackTarget(input, input.type, context)),
          deviceId: await resolveDeviceId(createClient(context), input.deviceId),
        };
      },
      describe: ({ uri, found }) => (uri ? `Play ${found ?? uri}` : 'Resume playing'),
      async run(args, context) {
        const requestBody =
          args.uri && (/:(track|episode):/.test(args.uri) ? { uris: [args.uri] } : { context_uri: args.uri });
        await sendPlayerCommand(context, 'play', {
          query: { device_id: args.deviceId },
          json: requestBody || {},
        });
        return formatPlaybackResult('Playing', args, context);
      },
      // Repeating the request would restart the track.
      async findExistingResult(args, context) {
        const playback = await getPlaybackState(createClient(context));
        const isOnDevice = !args.deviceId || playback?.device.id === args.deviceId;
        const isSameItem = !args.uri || [playback?.item?.uri, playback?.context?.uri].includes(args.uri);
        return playback?.is_playing && isOnDevice && isSameItem
          ? formatPlaybackResult('Playing', args, context)
          : undefined;
      },
    }),
    defineTool({
      ...lowRiskEffect,
      name: 'spotify_pause',
      description: 'Pause Spotify.',
      input: z.object({}),
      repeatable: true,
      describe: () => 'Pause Spotify',
      async run(_, context) {
        await sendPlayerCommand(context, 'pause').catch(async (error: unknown) => {
          // Spotify returns 403 if playback is already paused.
          if (
            toConductorError(error).code !== 'denied' ||
            (await getPlaybackState(createClient(context)))?.is_playing
          )
            throw error;
        });
        return 'Paused.';
      },
    }),
    defineTool({
      ...lowRiskEffect,
      name: 'spotify_skip',
      description: 'Skip to the next or previous track.',
      input: z.object({ direction: z.enum(['next', 'previous']).default('next') }),
      describe: ({ direction }) => `Skip to the ${direction} track`,
      async run({ direction }, context) {
        await sendPlayerCommand(context, direction, { method: 'POST' });
        return 'Skipped.';
      },
    }),
    defineTool({
      ...lowRiskEffect,
      name: 'spotify_volume',
      description: 'Set the volume, in percent.',
      input: z.object({ volume: z.int().min(0).max(100) }),
      repeatable: true,
      describe: ({ volume }) => `Set the volume to ${volume}%`,
      async run({ volume }, context) {
        await sendPlayerCommand(context, 'volume', { query: { volume_percent: volume } });
        return `The volume is ${volume}%.`;
      },
    }),
    defineTool({
      ...lowRiskEffect,
      name: 'spotify_shuffle',
      description: 'Turn shuffle on or off.',
      input: z.object({ state: z.boolean() }),
      repeatable: true,
      describe: ({ state }) => `Turn shuffle ${state ? 'on' : 'off'}`,
      async run({ state }, context) {
        await sendPlayerCommand(context, 'shuffle', { query: { state } });
        return `Shuffle is ${state ? 'on' : 'off'}.`;
      },
    }),
    defineTool({
      ...lowRiskEffect,
      name: 'spotify_queue',
      description: 'Queue a track by URI, link or query.',
      input: z.object(playbackTargetFields).refine(({ uri, query }) => uri ?? query, 'give uri or query'),
      prepare: (input, context) => resolvePlaybackTarget(input, 'track', context),
      describe: ({ uri, found }) => `Queue ${found ?? uri}`,
      async run(args, context) {
        await sendPlayerCommand(context, 'queue', { method: 'POST', query: { uri: args.uri } });
        return formatPlaybackResult('Queued', args, context);
      },
    }),
  ];
}
