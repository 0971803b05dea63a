import { Mutex } from 'async-mutex';
import { listBusyConversationIds } from '../../store/open-work.ts';
import type { AuthenticatedMessage } from './command-request.ts';

/** Limits the number of conversations in which one person has a turn running concurrently. */
export class ConversationLimiter {
  readonly #maxConversations: number;
  /** Accepted but not yet stored. Counted so that a burst of messages cannot exceed the limit. */
  readonly #pendingMessages = new Set<AuthenticatedMessage>();
  readonly #mutex = new Mutex();

  constructor(maxConversations: number) {
    this.#maxConversations = maxConversations;
  }

  /** Returns whether `message` is within the limit. Call `release` after it is stored or discarded. */
  tryAcquire(message: AuthenticatedMessage): Promise<boolean> {
    return this.#mutex.runExclusive(() => this.#acquireIfBelowLimit(message));
  }

  release(message: AuthenticatedMessage): void {
    this.#pendingMessages.delete(message);
  }

  async #acquireIfBelowLimit(message: AuthenticatedMessage): Promise<boolean> {
    const { context, person, conversation } = message;
    const pending = [...this.#pendingMessages].filter((other) => other.person.id === person.id);
    const activeIds = new Set([
      ...pending.map((other) => other.conversation.id),
      ...(await listBusyConversationIds(context.db, person.id)),
    ]);
    if (!activeIds.has(conversation.id) && activeIds.size >= this.#maxConversations) return false;
    this.#pendingMessages.add(message);
    return true;
  }
}

/** Sliding-window rate limiter per sender. A redelivered message (same `key`) counts once. */
export class RateLimiter {
  readonly #maxCount: number;
  readonly #windowMs: number;
  readonly #entriesByKey = new Map<string, { readonly sender: string; readonly receivedAt: number }>();

  constructor(maxCount: number, windowMs: number) {
    this.#maxCount = maxCount;
    this.#windowMs = windowMs;
  }

  tryAcquire(sender: string, key: string): boolean {
    const now = Date.now();
    let count = 0;
    for (const [entryKey, entry] of this.#entriesByKey) {
      if (entry.receivedAt <= now - this.#windowMs) this.#entriesByKey.delete(entryKey);
      else if (entry.sender === sender) count++;
    }
    if (count < this.#maxCount && !this.#entriesByKey.has(key))
      this.#entriesByKey.set(key, { sender, receivedAt: now });
    return this.#entriesByKey.has(key);
  }
}
