import { isTerminalCallStatus } from '../../domain/tool-calls/tool-call.ts';
import { getToolCall } from '../../store/tool-calls.ts';
import { getTurn } from '../../store/turns.ts';
import { eraseSecretArgs } from './erase-secret-args.ts';
import { isValidInput } from './evaluate-tool-call.ts';
import { executeToolCall, type ToolExecutionContext } from './execute-tool-call.ts';
import { finalizeDirectCall } from './finalize-tool-call.ts';

/**
 * Completes a stored direct call without a workflow, if that needs no I/O: its tool is pure or unknown, or its
 * arguments are invalid. Returns whether it did.
 */
export async function executeInProcess(context: ToolExecutionContext, callId: string): Promise<boolean> {
  const { db } = context;
  const catalog = await context.getCatalog();
  const storedCall = await getToolCall(db, callId);
  const tool = catalog.find(storedCall.tool)?.tool;
  if (tool && tool.effect !== 'pure' && isValidInput(tool, storedCall.input)) return false;

  const attempt = { number: 1, signal: new AbortController().signal };
  // On an error, the call's workflow performs the retry.
  const call = await executeToolCall(context, storedCall, attempt).catch(() => storedCall);
  if (!isTerminalCallStatus(call.status)) return false;
  await finalizeDirectCall(db, call);
  await eraseSecretArgs(db, catalog, await getTurn(db, call.turnId));
  return true;
}
