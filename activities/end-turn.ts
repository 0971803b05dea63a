import { MAX_TURN_ROUNDS } from '../domain/conversations/turn.ts';
import type { ActivityAttempt, TurnRef } from '../domain/workflow-contract.ts';
import { abortTurn, finalizeTurn } from '../services/conversations/end-turn.ts';
import { getTurn } from '../store/turns.ts';
import type { ActivityContext } from './activity-context.ts';

const ABORT_OUTCOMES = {
  error: { status: 'failed', reason: 'Something went wrong on my side; `conductor logs` has the cause.' },
  'round-limit': {
    status: 'halted',
    reason: `I stopped after ${MAX_TURN_ROUNDS} rounds without finishing. Tell me to go on if you want more.`,
  },
} as const;

/** Ends a turn that its workflow cannot continue. */
export async function endTurn(
  context: ActivityContext,
  _: ActivityAttempt,
  { turnId }: TurnRef,
  cause: keyof typeof ABORT_OUTCOMES,
): Promise<void> {
  const { status, reason } = ABORT_OUTCOMES[cause];
  await abortTurn(context, turnId, status, reason);
  await finalizeTurn(context, context.temporal, await getTurn(context.db, turnId));
}
