// A direct call is made by the CLI or an MCP client, not by a model. It has a turn of its own, with the same ID.

import { isDeepStrictEqual } from 'node:util';
import { MCP_CHANNEL } from '../../domain/channels/registry.ts';
import { generateId } from '../../domain/ids.ts';
import { OWNER_ID } from '../../domain/person.ts';
import { isRiskyEffect } from '../../domain/policy/policy.ts';
import type { ToolCall, ToolCallStatus } from '../../domain/tool-calls/tool-call.ts';
import { isWriteEffect, type ToolEffect } from '../../domain/tools/tool.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import { lockPerson } from '../../store/people.ts';
import {
  getToolCall,
  insertToolCalls,
  listOpenMcpCalls,
  transitionToolCall,
} from '../../store/tool-calls.ts';
import { createTurn, findTurn, type NewTurn } from '../../store/turns.ts';

const UNSTARTED_STATUSES: readonly ToolCallStatus[] = ['proposed', 'waiting', 'ready'];

export interface NewDirectCall extends Pick<NewTurn, 'personId' | 'channel' | 'session'> {
  readonly kind: 'call' | 'mcp';
  readonly tool: string;
  readonly input: unknown;
  readonly hasUntrustedInput?: boolean;
}

/** Returns the ID of the call. */
export async function createDirectCall(
  db: Db,
  { tool, input, hasUntrustedInput = false, ...turn }: NewDirectCall,
): Promise<string> {
  const id = generateId();
  await withTransaction(db, async (tx) => {
    await createTurn(tx, { ...turn, id, audience: 'private' });
    await insertToolCalls(tx, [
      { id, turnId: id, messageId: null, tool, input, hasUntrustedInput, hasOwnWorkflow: true },
    ]);
  });
  return id;
}

export interface NewMcpCall
  extends Required<Pick<NewDirectCall, 'session' | 'tool' | 'input' | 'hasUntrustedInput'>> {
  readonly effect: ToolEffect | undefined;
}

/** Stores a client's call, or joins an identical unfinished call that requires or required approval. */
export function storeMcpCall(
  db: Db,
  { effect, ...call }: NewMcpCall,
): Promise<{ id: string; joined: boolean }> {
  return withTransaction(db, async (tx) => {
    await lockPerson(tx, OWNER_ID);
    const duplicate = (await listOpenMcpCalls(tx, call.tool)).find(
      ({ input, verdict }) =>
        (verdict ? verdict === 'ask' : effect && isRiskyEffect(effect)) &&
        isDeepStrictEqual(input, call.input),
    );
    if (duplicate) return { id: duplicate.id, joined: true };
    const id = await createDirectCall(tx, { ...call, kind: 'mcp', channel: MCP_CHANNEL, personId: OWNER_ID });
    return { id, joined: false };
  });
}

/** Whether an MCP client made call `id`. A handle gives no access to other calls. */
export async function isMcpCall(db: Db, id: string): Promise<boolean> {
  return (await findTurn(db, id))?.kind === 'mcp';
}

/** Cancels call `id` and returns it on success. A write that may have been sent is not cancelled. */
export async function tryCancelToolCall(db: Db, id: string, result: string): Promise<ToolCall | undefined> {
  const { effect } = await getToolCall(db, id);
  const fromStatuses =
    effect && !isWriteEffect(effect) ? [...UNSTARTED_STATUSES, 'running' as const] : UNSTARTED_STATUSES;
  return transitionToolCall(db, id, fromStatuses, { status: 'skipped', result, finishedAt: Date.now() });
}
