import type { MessageButton } from '../channels/channel.ts';

/** A `draft` is still streaming. A sent message becomes `pending` again when it is revised. */
export type OutboxStatus = 'draft' | 'pending' | 'sent' | 'failed';

/** A part of a message that exists on a chat platform. */
interface SentPart {
  readonly platformMessageId: string;
  /** Hash of the part's content, used to skip no-op edits. */
  readonly digest: string;
}

export interface DeliveryProgress {
  readonly sentParts: readonly SentPart[];
  /** Exceeds the length of `sentParts` if a send was interrupted. */
  readonly startedPartCount: number;
}

/** A message to the people of a conversation. It is stored first, and delivered afterwards. */
export interface OutboxMessage extends DeliveryProgress {
  readonly id: number;
  /** Idempotency key: enqueuing an existing key is a no-op. */
  readonly key: string;
  readonly conversationId: string;
  readonly kind: 'reply' | 'notice' | 'card';
  readonly turnId: string | null;
  readonly callId: string | null;
  /** Markdown. */
  readonly text: string;
  readonly buttons: readonly MessageButton[];
  readonly status: OutboxStatus;
  readonly revision: number;
  readonly createdAt: number;
}

/** Idempotency key prefix of every reply to an unknown sender. */
export const UNKNOWN_SENDER_KEY_PREFIX = 'stranger:';

/** Returns the idempotency key of a turn's notice that no model is reachable. */
export function getOutageKey(turnId: string): string {
  return `outage:${turnId}`;
}
