import type { Audience } from './conversations/turn.ts';

export interface NewMemory {
  readonly text: string;
  readonly category: string;
  /** From 0 to 1. */
  readonly importance: number;
  readonly tags: readonly string[];
  /** Whether the request that stored it contained untrusted content. */
  readonly untrusted: boolean;
}

export interface Memory extends NewMemory {
  readonly id: number;
  readonly createdAt: number;
}

export interface MessageSearchResult {
  /** The matching part of the message. */
  readonly excerpt: string;
  /** A person's name, or null for the assistant. */
  readonly author: string | null;
  readonly channel: string;
  readonly createdAt: number;
  readonly untrusted: boolean;
}

/** Identifies the caller, conversation and tool call. Set by the executor, never from model arguments. */
export interface CallerScope {
  readonly personId: string;
  readonly audience: Audience;
  readonly conversationId: string | null;
  readonly turnId: string;
  readonly callId: string;
}

/**
 * Per-person memories, never readable in a group. The store records which calls read each memory so that
 * `forget` can redact their results: from a JSON array of objects, it removes only the element with that
 * `id`.
 */
export interface MemoryService {
  /** Returns the memory's id. Deduplicates by `caller.callId` and by `memory.text`. */
  store(caller: CallerScope, memory: NewMemory): Promise<number>;
  search(caller: CallerScope, query: string, limit: number, category?: string): Promise<Memory[]>;
  /** Newest first. */
  list(caller: CallerScope, limit: number, filter: { category?: string; before?: number }): Promise<Memory[]>;
  find(caller: CallerScope, id: number): Promise<Memory | undefined>;
  forget(caller: CallerScope, id: number): Promise<void>;
  /** Searches the caller's private conversations or, in a group, only the current conversation. */
  searchMessages(
    caller: CallerScope,
    query: string,
    limit: number,
    signal: AbortSignal,
  ): Promise<MessageSearchResult[]>;
}
