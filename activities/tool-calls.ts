import { ConductorError } from '../domain/errors.ts';
import { escapeMarkdown } from '../domain/text/format.ts';
import { isTerminalCallStatus } from '../domain/tool-calls/tool-call.ts';
import type { Catalog, CatalogEntry } from '../domain/tools/plugin.ts';
import { canRunAsLocalActivity, isWriteEffect } from '../domain/tools/tool.ts';
import {
  type ActivityAttempt,
  HUB_TASK_QUEUE,
  type HubRedirect,
  type PlannedCall,
  type ToolActivity,
  type ToolActivityInput,
  type ToolCallRef,
  type ToolCallState,
} from '../domain/workflow-contract.ts';
import { executeToolCall } from '../services/tool-calls/execute-tool-call.ts';
import { getToolCall, type ToolCallName } from '../store/tool-calls.ts';
import { getTurn } from '../store/turns.ts';
import type { ActivityContext } from './activity-context.ts';
import { ReplyStreamer } from './delivery/reply-streamer.ts';

export async function runTool(
  context: ActivityContext,
  attempt: ActivityAttempt,
  request: ToolActivityInput,
): Promise<Awaited<ReturnType<ToolActivity>> | HubRedirect> {
  const { callId } = request;
  const storedCall = await getToolCall(context.db, callId);
  if (storedCall.verdict === 'ask' && !request.hasOwnWorkflow)
    return { callId, outcome: 'approval-required' };
  if (context.role === 'worker' && requiresHubQueue((await context.getCatalog()).find(storedCall.tool)))
    return { redirectToHub: true };
  const turn = await getTurn(context.db, storedCall.turnId);
  const streamer = new ReplyStreamer(
    context,
    turn,
    attempt.signal,
    `*Running ${escapeMarkdown(storedCall.tool)}…*`,
  );
  const call = await executeToolCall(context, storedCall, attempt).finally(() => streamer.close());
  if (isTerminalCallStatus(call.status)) return { callId, outcome: 'finished' };
  if (call.verdict === 'ask') return { callId, outcome: 'approval-required' };
  throw new ConductorError('outcome-unknown', `Tool call ${callId} is claimed by another attempt.`, {
    retryAfterMs: 1000,
  });
}

/**
 * An MCP server may be a command on the hub's machine, and a tool unknown to this process may be a plugin
 * file there.
 */
function requiresHubQueue(entry: CatalogEntry | undefined): boolean {
  return !entry || entry.plugin.local === true || entry.plugin.source === 'mcp';
}

/**
 * Returns the call data that may enter workflow history. An unknown tool name is model output, so it is
 * omitted.
 */
export function planToolCall(
  { role }: ActivityContext,
  catalog: Catalog,
  { id, tool: name }: ToolCallName,
): PlannedCall {
  const entry = catalog.find(name);
  const isClustered = role === 'hub' || role === 'worker';
  const call = {
    callId: id,
    ...(isClustered && requiresHubQueue(entry) && ({ taskQueue: HUB_TASK_QUEUE } as const)),
  };
  // A tool unknown to a worker may be a write, so it is scheduled in order like one.
  if (!entry) return { ...call, activity: 'unknown_tool', mode: role === 'worker' ? 'write' : 'read' };
  const { tool } = entry;
  const mode = isWriteEffect(tool.effect) ? 'write' : canRunAsLocalActivity(tool) ? 'local' : 'read';
  return { ...call, activity: tool.name.toLowerCase(), mode };
}

export async function getToolCallState(
  context: ActivityContext,
  _: ActivityAttempt,
  { callId }: ToolCallRef,
): Promise<ToolCallState> {
  const call = await getToolCall(context.db, callId);
  if (isTerminalCallStatus(call.status)) return { state: 'finished' };
  if (call.status === 'waiting') return { state: 'waiting', remindInMs: (call.remindAt ?? 0) - Date.now() };
  return { state: 'runnable', call: planToolCall(context, await context.getCatalog(), call) };
}
