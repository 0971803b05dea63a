import { CancellationScope } from '@temporalio/workflow';
import type { ConversationRef } from '../domain/workflow-contract.ts';
import { deliverReplies } from './activities.ts';

/** Delivers a conversation's outbox concurrently with its turns. Passes are serialized to preserve order. */
export class OutboxDispatcher {
  readonly #conversation: ConversationRef;
  #flushRequested = false;
  isIdle = true;

  constructor(conversation: ConversationRef) {
    this.#conversation = conversation;
  }

  flush(): void {
    this.#flushRequested = true;
    if (this.isIdle) void CancellationScope.nonCancellable(() => this.#drain());
  }

  async #drain(): Promise<void> {
    this.isIdle = false;
    while (this.#flushRequested) {
      this.#flushRequested = false;
      // Undelivered messages stay in the outbox, and recovery retries them.
      await deliverReplies(this.#conversation).catch(() => {});
    }
    this.isIdle = true;
  }
}
