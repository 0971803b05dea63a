import type { Settings } from '../../domain/settings/settings.ts';
import {
  type ApprovalCard,
  type ApprovalCardData,
  renderApprovalCard,
} from '../../domain/tool-calls/approval-card.ts';
import { getApprovalDetails, type ToolCall } from '../../domain/tool-calls/tool-call.ts';
import type { Db } from '../../store/database.ts';
import { reviseCards } from '../../store/outbox.ts';
import { getTurn } from '../../store/turns.ts';
import { findPerson } from '../people/people.ts';

/** Loads the current data for the approval card of `call`. */
export async function loadApprovalCardData(
  db: Db,
  settings: Settings,
  call: ToolCall,
): Promise<ApprovalCardData> {
  const { personId } = await getTurn(db, call.turnId);
  const getPersonName = async (id: string): Promise<string> =>
    (await findPerson(db, settings, id))?.name ?? 'someone who has left';
  return {
    id: call.id,
    tool: call.tool,
    status: call.status,
    approval: getApprovalDetails(call),
    requestedBy: personId === call.approverId ? undefined : await getPersonName(personId),
    decidedBy: call.decidedBy ? await getPersonName(call.decidedBy) : undefined,
  };
}

export async function loadApprovalCard(db: Db, settings: Settings, call: ToolCall): Promise<ApprovalCard> {
  return renderApprovalCard(await loadApprovalCardData(db, settings, call));
}

/** Re-renders every card of `call`. Returns the conversations with a pending card, for the caller to signal. */
export async function updateApprovalCards(db: Db, settings: Settings, call: ToolCall): Promise<string[]> {
  return reviseCards(db, call.id, await loadApprovalCard(db, settings, call));
}
