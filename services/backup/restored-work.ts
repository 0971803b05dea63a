// Work that is unfinished in a backup may have run since in the original installation.
import { z } from 'zod';
import type { Turn } from '../../domain/conversations/turn.ts';
import { RESTORED_CALL_REASON } from '../../domain/policy/policy.ts';
import { type ApprovalDetails, getApprovalDetails } from '../../domain/tool-calls/tool-call.ts';
import { isWriteEffect } from '../../domain/tools/tool.ts';
import type { Db } from '../../store/database.ts';
import { deleteAllLeases } from '../../store/leases.ts';
import { readState, writeState } from '../../store/state.ts';
import { listToolCallsByStatus, transitionToolCall, updateToolCall } from '../../store/tool-calls.ts';
import { getEarliestTriggerTime } from '../../store/turns.ts';

const RESTORED_AT_KEY = 'restoredAt';
const UNKNOWN_OUTCOME_RESULT =
  'Outcome unknown. It was unfinished in a backup that was then restored, and was not repeated. Tell the person to check.';

/**
 * Prevents any restored write from running without a person's approval. Returns the number of calls set to
 * `unknown`.
 */
export async function invalidateRestoredCalls(db: Db): Promise<number> {
  const now = Date.now();
  await writeState(db, RESTORED_AT_KEY, now);
  await deleteAllLeases(db);

  let unknownCount = 0;
  for (const call of await listToolCallsByStatus(db, ['waiting', 'ready', 'running'])) {
    if (!call.effect || !isWriteEffect(call.effect)) continue;
    if (call.status === 'waiting') {
      await updateToolCall(db, call.id, {
        approval: addRestoreWarning(getApprovalDetails(call)),
        remindAt: now,
      });
    } else if (call.status === 'ready' && call.verdict !== 'ask') {
      await transitionToolCall(db, call.id, ['ready'], { status: 'proposed' });
    } else {
      await transitionToolCall(db, call.id, [call.status], {
        status: 'unknown',
        result: UNKNOWN_OUTCOME_RESULT,
        finishedAt: now,
      });
      unknownCount++;
    }
  }
  return unknownCount;
}

function addRestoreWarning(approval: ApprovalDetails): ApprovalDetails {
  const reason = `${approval.reason.replace(RESTORED_CALL_REASON, '').trim()} ${RESTORED_CALL_REASON}`.trim();
  return { ...approval, reason };
}

/** Whether the work of `turn` was requested or became due before the last restore. */
export async function predatesRestore(db: Db, turn: Turn): Promise<boolean> {
  const restoredAt = await readState(db, RESTORED_AT_KEY, z.number());
  return restoredAt !== undefined && (await getEarliestTriggerTime(db, turn)) <= restoredAt;
}
