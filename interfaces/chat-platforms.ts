import { Mutex } from 'async-mutex';
import type { ChannelHealth, ChatPlatform, InboundHandler } from '../domain/channels/channel.ts';
import { CHANNELS, isPlatformName, PLATFORM_NAMES, type PlatformName } from '../domain/channels/registry.ts';
import { toConductorError } from '../domain/errors.ts';
import type { AppContext } from '../services/app-context.ts';

/** The exports of `interfaces/<name>/index.ts`, for each push channel in the registry. */
interface PlatformModule {
  /** Returns `undefined` if the platform's token is not set. */
  createChatPlatform(this: void, context: AppContext): Promise<ChatPlatform | undefined>;
}

async function loadPlatform(name: PlatformName, context: AppContext): Promise<ChatPlatform | undefined> {
  const { createChatPlatform }: PlatformModule = await import(`./${name}/index.ts`);
  return createChatPlatform(context);
}

interface Listener {
  readonly platform: ChatPlatform;
  stop(): Promise<void>;
}

/** The chat platforms of one process. Every worker can send; only the hub runs listeners. */
export class ChatPlatforms {
  readonly health: Record<string, ChannelHealth> = {};
  readonly #context: AppContext;
  readonly #platformCache = new Map<
    string,
    { readonly cacheKey: string; readonly platform: Promise<ChatPlatform | undefined> }
  >();
  readonly #listeners = new Map<string, Listener>();
  readonly #syncMutex = new Mutex();

  constructor(context: AppContext) {
    this.#context = context;
  }

  /** Returns a cached instance until the platform's tokens or `api_url` change. */
  async get(name: string): Promise<ChatPlatform | undefined> {
    if (!isPlatformName(name)) return undefined;
    const { config, secrets } = this.#context;
    const tokens = await Promise.all(CHANNELS[name].secretNames.map((secretName) => secrets.get(secretName)));
    const cacheKey = JSON.stringify([tokens, config.getSettings()[name].api_url]);
    if (this.#platformCache.get(name)?.cacheKey !== cacheKey) {
      this.#platformCache.set(name, { cacheKey, platform: loadPlatform(name, this.#context) });
    }
    return this.#platformCache.get(name)?.platform;
  }

  /** Starts and stops listeners to match the settings, or stops them all once `signal` has aborted. */
  async syncListeners(onMessage: InboundHandler, signal: AbortSignal): Promise<void> {
    await this.#syncMutex.runExclusive(() =>
      Promise.all(PLATFORM_NAMES.map((name) => this.#syncListener(name, onMessage, signal))),
    );
  }

  /** Reports errors through `health` instead of throwing, so that other platforms are unaffected. */
  async #syncListener(name: PlatformName, onMessage: InboundHandler, signal: AbortSignal): Promise<void> {
    const reportHealth = (health: ChannelHealth): void => {
      this.health[name] = health;
    };
    const reportError = (error: unknown): void =>
      reportHealth({ state: 'failing', problem: toConductorError(error).messageWithHint });
    try {
      const isEnabled = !signal.aborted && this.#context.config.getSettings()[name].enabled;
      const platform = isEnabled ? await this.get(name) : undefined;
      if (platform === this.#listeners.get(name)?.platform) return;
      await this.#listeners.get(name)?.stop();
      this.#listeners.delete(name);
      delete this.health[name];
      if (!platform) return;
      const stopController = new AbortController();
      reportHealth({ state: 'connecting' });
      const listenerDone = platform
        .listen({
          onMessage,
          onHealthChange: reportHealth,
          signal: AbortSignal.any([signal, stopController.signal]),
        })
        .catch(reportError);
      this.#listeners.set(name, {
        platform,
        stop() {
          stopController.abort();
          return listenerDone;
        },
      });
    } catch (error) {
      reportError(error);
    }
  }
}
