import {
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { type ConversationRef, SIGNAL_NAMES, type TurnRef } from '../domain/workflow-contract.ts';
import { compactWindow } from './activities.ts';
import { OutboxDispatcher } from './outbox-dispatcher.ts';
import { TurnRunner } from './turn-runner.ts';

const IDLE_TIMEOUT = '5 minutes';
/** Keeps replay after a crash fast, and limits how long an old history can outlive an upgrade. */
const MAX_HISTORY_LENGTH = 600;

/** Processes the messages of one chat or thread in order, one turn at a time. Completes when idle. */
export async function conversation(conversationRef: ConversationRef): Promise<void> {
  const turnRunner = new TurnRunner(conversationRef);
  const dispatcher = new OutboxDispatcher(conversationRef);
  setHandler(defineSignal(SIGNAL_NAMES.flush), () => dispatcher.flush());

  let activeCompaction: Promise<void> | undefined;
  /** Runs concurrently with delivery and the next turn, so that summarization adds no latency. */
  function startCompaction(turn: TurnRef): void {
    const clearCompaction = (): void => {
      activeCompaction = undefined;
    };
    activeCompaction ??= CancellationScope.nonCancellable(() => compactWindow(turn)).then(
      clearCompaction,
      clearCompaction,
    );
  }

  while (turnRunner.hasPendingWork || !dispatcher.isIdle) {
    if (turnRunner.hasPendingWork && (await turnRunner.runNextTurn(startCompaction))) dispatcher.flush();
    if (workflowInfo().historyLength > MAX_HISTORY_LENGTH) {
      await condition(() => dispatcher.isIdle, '2s');
      // No state is passed on: the next run reads it from the store.
      if (dispatcher.isIdle) await continueAsNew<typeof conversation>(conversationRef);
    }
    if (!turnRunner.hasPendingWork) await condition(() => turnRunner.hasPendingWork, IDLE_TIMEOUT);
  }
}
