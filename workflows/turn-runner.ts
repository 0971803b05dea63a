import { CancellationScope, defineSignal, setHandler } from '@temporalio/workflow';
import { type ConversationRef, SIGNAL_NAMES, type TurnRef } from '../domain/workflow-contract.ts';
import { claimNextTurn } from './activities.ts';
import { runTurn } from './turn.ts';

/** Claims a conversation's turns from the store and runs them sequentially. */
export class TurnRunner {
  /** Whether the store may have a turn to claim. */
  hasPendingWork = true;
  readonly #conversation: ConversationRef;
  #currentTurn: { readonly turnId: string; readonly scope: CancellationScope } | undefined;

  constructor(conversation: ConversationRef) {
    this.#conversation = conversation;
    setHandler(defineSignal(SIGNAL_NAMES.wake), () => {
      this.hasPendingWork = true;
    });
    setHandler(defineSignal<[turnId: string]>(SIGNAL_NAMES.stop), (turnId) => {
      if (this.#currentTurn?.turnId === turnId) this.#currentTurn.scope.cancel();
    });
  }

  /** Returns whether the turn may have left messages in the outbox. */
  async runNextTurn(onCompactionNeeded?: (turn: TurnRef) => void): Promise<boolean> {
    this.hasPendingWork = false;
    const { turn, hasMore } = await claimNextTurn(this.#conversation);
    this.hasPendingWork ||= hasMore;
    if (!turn) return false;
    this.#currentTurn = { turnId: turn.turnId, scope: new CancellationScope() };
    const outcome = await this.#currentTurn.scope.run(() => runTurn(turn, () => onCompactionNeeded?.(turn)));
    // The store is authoritative: if it does not record the turn as stopped, the next claim resumes it.
    if (outcome === 'cancelled') this.hasPendingWork = true;
    this.#currentTurn = undefined;
    return outcome !== 'delivered';
  }
}
