import { ActivityFailure, isCancellation } from '@temporalio/workflow';
import { MAX_TURN_ROUNDS } from '../domain/conversations/turn.ts';
import type { PlannedCall, TurnRef } from '../domain/workflow-contract.ts';
import { callModel, endTurn, getToolActivity, pauseTurn } from './activities.ts';
import { startApprovalWorkflow } from './tool-call.ts';

/** After any outcome except `delivered`, the outbox may have pending messages. */
export type TurnOutcome = 'delivered' | 'ended' | 'paused' | 'cancelled';

/** Alternates model and tool calls until a final response, a pending approval or `MAX_TURN_ROUNDS`. */
export async function runTurn(turn: TurnRef, onCompactionNeeded?: () => void): Promise<TurnOutcome> {
  const { turnId } = turn;
  try {
    for (let { round } = turn; round <= MAX_TURN_ROUNDS; round++) {
      const { calls, needsCompaction, delivered } = await callModel({ turnId, round });
      if (needsCompaction) onCompactionNeeded?.();
      if (calls.length === 0) return delivered ? 'delivered' : 'ended';
      const waitingCalls = await runToolCalls(calls);
      if (waitingCalls.length === 0) continue;
      await pauseTurn({ turnId, round });
      await Promise.all(waitingCalls.map(startApprovalWorkflow));
      return 'paused';
    }
    await endTurn(turn, 'round-limit');
  } catch (error) {
    if (isCancellation(error)) return 'cancelled';
    if (!(error instanceof ActivityFailure)) throw error;
    await endTurn(turn, 'error');
  }
  return 'ended';
}

/**
 * Returns the calls that are waiting for approval. After the first, the round's remaining writes are not run.
 */
async function runToolCalls(calls: readonly PlannedCall[]): Promise<PlannedCall[]> {
  const waitingCalls: PlannedCall[] = [];
  for (const batch of batchToolCalls(calls)) {
    const runnableCalls = waitingCalls.length > 0 ? batch.filter((call) => call.mode !== 'write') : batch;
    const results = await Promise.all(
      runnableCalls.map((call) => getToolActivity(call)({ callId: call.callId })),
    );
    waitingCalls.push(...runnableCalls.filter((_, index) => results[index]?.outcome === 'approval-required'));
  }
  return waitingCalls;
}

/** Batches a round's calls in order: consecutive reads share a batch, and each write has its own. */
function batchToolCalls(calls: readonly PlannedCall[]): PlannedCall[][] {
  const batches: PlannedCall[][] = [];
  for (const call of calls) {
    const lastBatch = batches.at(-1);
    if (lastBatch && call.mode !== 'write' && lastBatch[0]?.mode !== 'write') lastBatch.push(call);
    else batches.push([call]);
  }
  return batches;
}
