import type { z } from 'zod';
import type { Audience } from '../conversations/turn.ts';
import type { PlatformName } from './registry.ts';

export interface MessageButton {
  readonly label: string;
  /** The chat command that pressing the button sends, such as `/approve k3v9x2mq7d`. */
  readonly command: string;
}

/** One platform message. */
export interface MessagePart {
  /** Idempotency key, stable across attempts. Used by `Channel.find`. */
  readonly key: string;
  /** One element of the result of `Channel.splitMessage`. */
  readonly body: string;
  readonly buttons: readonly MessageButton[];
}

/** The outbound interface of a chat platform. Methods do not retry, and throw `ConductorError`. */
export interface Channel {
  /** Converts `markdown` to the platform's format and splits it at the message length limit. */
  splitMessage(markdown: string): readonly string[];
  /** Returns the platform's message id, for `edit` and `remove`. */
  send(address: string, part: MessagePart, signal: AbortSignal): Promise<string>;
  edit(address: string, messageId: string, part: MessagePart, signal: AbortSignal): Promise<void>;
  remove(address: string, messageId: string, signal: AbortSignal): Promise<void>;
  /** Minimum interval between sends and edits. Addresses with the same `rateLimitKey` share the limit. */
  getRateLimit(address: string): { readonly rateLimitKey: string; readonly minIntervalMs: number };
  /** Returns the message id of the part with `key`, if an interrupted send delivered it. */
  find?(address: string, key: string, since: number, signal: AbortSignal): Promise<string | undefined>;
  showTyping?(address: string, signal: AbortSignal): Promise<void>;
}

/** An attachment of an inbound message. Downloaded only after the sender is authorized. */
export interface InboundFile {
  readonly name: string;
  readonly mediaType: string;
  /** Size in bytes, as reported by the platform. */
  readonly size: number;
  /** True for a voice note, as opposed to an uploaded audio file. */
  readonly isVoiceNote?: boolean;
  /** Absent if there is no readable content, as for a sticker or a poll. */
  download?(signal: AbortSignal): Promise<Uint8Array>;
}

/** A message or button press, normalized across platforms. */
export interface InboundMessage {
  readonly channel: string;
  /** The reply address. For a private chat, the sender's platform user id. */
  readonly address: string;
  readonly audience: Audience;
  /** Deduplication key: stable across redeliveries, and unique within the channel. */
  readonly key: string;
  readonly sender: { readonly id: string; readonly name: string };
  readonly text: string;
  readonly quote?: string;
  readonly files?: readonly InboundFile[];
  /** Whether it contains untrusted content, such as a forward, a quote or a file. */
  readonly untrusted?: boolean;
  /** True if posted, without a mention, in a thread that the bot has joined. */
  readonly isThreadFollowUp?: boolean;
}

/** Persists `message`. Listeners must not acknowledge it to the platform before the promise resolves. */
export type InboundHandler = (message: InboundMessage) => Promise<void>;

export interface ChannelHealth {
  readonly state: 'connecting' | 'listening' | 'failing';
  /** The last successful poll or pong, in epoch milliseconds. */
  readonly lastContact?: number;
  readonly problem?: string;
}

export interface ListenerOptions {
  readonly onMessage: InboundHandler;
  readonly signal: AbortSignal;
  onHealthChange(health: ChannelHealth): void;
}

/** A channel with a listener. `listen` reconnects after any error until `options.signal` aborts. */
export interface ChatPlatform extends Channel {
  listen(options: ListenerOptions): Promise<void>;
}

/** An authorized person's account on one platform. */
export interface ChatAccount {
  readonly personId: string;
  readonly name: string;
  readonly id: string;
}

/** Chat platform access for plugins. Methods throw a `configuration` error if a required token is missing. */
export interface ChatService {
  getChannel(platform: PlatformName): Promise<Channel>;
  listAccounts(platform: PlatformName): Promise<readonly ChatAccount[]>;
  /** Appends `message` to the recipient's private transcript, so that the model has context for a reply. */
  recordSentMessage(
    platform: PlatformName,
    recipient: Pick<ChatAccount, 'id' | 'personId'>,
    message: { readonly key: string; readonly text: string; readonly untrusted: boolean },
  ): Promise<void>;
  callSlackApi<T>(
    method: string,
    args: object,
    responseSchema: z.ZodType<T>,
    signal: AbortSignal,
  ): Promise<T>;
}
