/** A chat platform. The hub sends its outbox messages, through the adapter in `interfaces/<name>/index.ts`. */
interface PushChannel {
  readonly delivery: 'push';
  /** The names of the platform's secrets. The first is sufficient for sending. */
  readonly secretNames: readonly string[];
  /** Whether commands also work without a slash, for a platform that intercepts slash commands. */
  readonly bareCommands?: boolean;
}

/** A channel whose client reads the outbox from the store. */
interface PullChannel {
  readonly delivery: 'pull';
}

/** Every channel. Settings, CLI commands, listeners and recovery are derived from these entries. */
export const CHANNELS = {
  telegram: { delivery: 'push', secretNames: ['telegram.token'] },
  slack: { delivery: 'push', secretNames: ['slack.botToken', 'slack.appToken'], bareCommands: true },
  terminal: { delivery: 'pull' },
  mcp: { delivery: 'pull' },
} as const satisfies Record<string, PushChannel | PullChannel>;

type ChannelName = keyof typeof CHANNELS;

export type PlatformName = {
  [Name in ChannelName]: (typeof CHANNELS)[Name] extends PushChannel ? Name : never;
}[ChannelName];

export const TERMINAL_CHANNEL = 'terminal' satisfies ChannelName;

export const MCP_CHANNEL = 'mcp' satisfies ChannelName;

/** The address of `conductor chat`. Each `conductor ask` has an address of its own. */
export const MAIN_TERMINAL_ADDRESS = 'chat';

/** Stands in for the channel of a background turn's conversation, which has no reader. */
export const BACKGROUND_CHANNEL = 'run';

const definitionsByName = new Map<string, PushChannel | PullChannel>(Object.entries(CHANNELS));

export function isPlatformName(name: string): name is PlatformName {
  return definitionsByName.get(name)?.delivery === 'push';
}

export function isPullChannel(name: string): boolean {
  return definitionsByName.get(name)?.delivery === 'pull';
}

export function acceptsBareCommands(name: string): boolean {
  const definition = definitionsByName.get(name);
  return definition?.delivery === 'push' && definition.bareCommands === true;
}

export const PLATFORM_NAMES: readonly PlatformName[] = Object.keys(CHANNELS).filter(isPlatformName);

export const PULL_CHANNEL_NAMES: readonly string[] = Object.keys(CHANNELS).filter(isPullChannel);
