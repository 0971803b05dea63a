import type { ToolCall } from '../../domain/tool-calls/tool-call.ts';
import { clearSummaries } from '../../store/conversations.ts';
import { type Db, purgeDeletedContent, withTransaction } from '../../store/database.ts';
import { deleteMemory, listCallsReferencingMemory } from '../../store/memories.ts';
import { findMessage, updateMessage } from '../../store/messages.ts';
import { redactCards } from '../../store/outbox.ts';
import { updateToolCall } from '../../store/tool-calls.ts';

const DELETED_MEMORY_PLACEHOLDER = '[Removed: it held a memory that was forgotten.]';

/** Deletes memory `id`, its copies in tool calls, and the person's conversation summaries. */
export async function forgetMemory(db: Db, personId: string, id: number): Promise<void> {
  await withTransaction(db, async (tx) => {
    if (!(await deleteMemory(tx, personId, id))) return;
    for (const call of await listCallsReferencingMemory(tx, id)) await redactMemoryFromCall(tx, call, id);
    // Summaries are model-generated, so the text derived from this memory cannot be identified.
    await clearSummaries(tx, 'personId', personId);
  });
  await purgeDeletedContent(db);
}

async function redactMemoryFromCall(tx: Db, call: ToolCall, memoryId: number): Promise<void> {
  // Retains `memoryId`, so that the deleting call can be retried.
  const fields = { memoryId, forgotten: true };
  await updateToolCall(tx, call.id, {
    input: fields,
    resolvedArgs: fields,
    approval: call.approval && { ...call.approval, summary: DELETED_MEMORY_PLACEHOLDER, fields },
    result: removeMemoryFromResult(call, memoryId),
  });
  await redactCards(tx, call.id, DELETED_MEMORY_PLACEHOLDER);

  // The provider's own form of the model step also contains the arguments.
  const step = call.messageId === null ? undefined : await findMessage(tx, call.messageId);
  if (step)
    await updateMessage(tx, step.id, {
      metadata: { ...step.metadata, providerData: undefined },
    });
}

/** Removes `memoryId` from a list result. Other results, such as "Stored", contain no memory text. */
function removeMemoryFromResult({ result }: ToolCall, memoryId: number): string | null {
  if (!result?.startsWith('[{')) return result;
  const remaining = (JSON.parse(result) as { id?: number }[]).filter(
    ({ id }) => id !== undefined && id !== memoryId,
  );
  return remaining.length > 0 ? JSON.stringify(remaining) : DELETED_MEMORY_PLACEHOLDER;
}
