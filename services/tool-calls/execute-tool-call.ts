import { getDenialReason } from '../../domain/policy/policy.ts';
import {
  isTerminalCallStatus,
  type TerminalCallStatus,
  type ToolCall,
} from '../../domain/tool-calls/tool-call.ts';
import type { Catalog } from '../../domain/tools/plugin.ts';
import { isWriteEffect } from '../../domain/tools/tool.ts';
import type { ActivityAttempt } from '../../domain/workflow-contract.ts';
import { getToolCall, transitionToolCall } from '../../store/tool-calls.ts';
import { getTurn } from '../../store/turns.ts';
import type { AppContext } from '../app-context.ts';
import { findPerson } from '../people/people.ts';
import { getPermissions } from './tool-call-context.ts';
import { ToolCallExecution } from './tool-call-execution.ts';

export interface ToolExecutionContext extends AppContext {
  getCatalog(): Promise<Catalog>;
}

/**
 * The only entry point for running a tool: validates, evaluates policy, claims, runs and records the call.
 * All state comes from the call's row, so it is safe to invoke repeatedly and concurrently. Throws a
 * `ConductorError` to request a retry.
 */
export async function executeToolCall(
  context: ToolExecutionContext,
  call: ToolCall,
  attempt: ActivityAttempt,
): Promise<ToolCall> {
  if (call.status === 'waiting' || isTerminalCallStatus(call.status)) return call;
  const settings = context.config.getSettings();
  const turn = await getTurn(context.db, call.turnId);
  const caller = await findPerson(context.db, settings, turn.personId);
  const entry = (await context.getCatalog()).find(call.tool);
  const callContext = caller && entry && { ...entry, call, turn, caller };
  const denialReason = callContext && getDenialReason(getPermissions(callContext, settings));
  const mayHaveBeenSent = call.status === 'running' && call.effect !== null && isWriteEffect(call.effect);

  async function completeCall(status: TerminalCallStatus, result: string): Promise<void> {
    const outcome = mayHaveBeenSent
      ? { status: 'unknown' as const, result: `Outcome unknown: it was interrupted. ${result}` }
      : { status, result };
    await transitionToolCall(context.db, call.id, [call.status], { ...outcome, finishedAt: Date.now() });
  }

  if (!entry)
    await completeCall('failed', `There is no tool named ${call.tool.slice(0, 80)}, or its plugin is off.`);
  else if (!callContext) await completeCall('refused', 'The person who asked is no longer admitted.');
  else if (denialReason) await completeCall('refused', denialReason);
  else if (turn.status === 'stopped' && !mayHaveBeenSent)
    await completeCall('skipped', 'Not run: the person stopped the turn.');
  else await new ToolCallExecution(context, callContext, attempt).advance();
  return getToolCall(context.db, call.id);
}
