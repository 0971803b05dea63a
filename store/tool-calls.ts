import type { Selectable, SelectQueryBuilder, Updateable } from 'kysely';
import type { Turn } from '../domain/conversations/turn.ts';
import { ConductorError } from '../domain/errors.ts';
import {
  TOOL_CALL_TRANSITIONS,
  type ToolCall,
  type ToolCallStatus,
  type ToolCallTransition,
  type ToolCallUpdate,
} from '../domain/tool-calls/tool-call.ts';
import { assertTransition } from '../domain/transitions.ts';
import type { Db } from './database.ts';
import { toSqlBoolean } from './schema/columns.ts';
import type { Tables } from './schema/index.ts';

type ToolCallRow = Selectable<Tables['calls']>;

export function toToolCall(row: ToolCallRow): ToolCall {
  return {
    id: row.id,
    turnId: row.turnId,
    messageId: row.messageId,
    tool: row.tool,
    input: JSON.parse(row.input),
    resolvedArgs: row.args === null ? null : JSON.parse(row.args),
    hasUntrustedInput: row.tainted === 1,
    status: row.status,
    effect: row.effect,
    verdict: row.verdict,
    approval: row.proposal === null ? null : JSON.parse(row.proposal),
    approverId: row.approverId,
    decidedBy: row.decidedBy,
    decidedAt: row.decidedAt,
    remindAt: row.remindAt,
    hasOwnWorkflow: row.detached === 1,
    attempts: row.attempts,
    steps: JSON.parse(row.steps),
    result: row.result,
    untrusted: row.outside === 1,
    createdAt: row.createdAt,
    startedAt: row.startedAt,
    finishedAt: row.finishedAt,
  };
}

/** A field that is `undefined` in `update` yields no column. */
function toColumns(update: ToolCallUpdate): Updateable<Tables['calls']> {
  const { input, resolvedArgs, approval, hasOwnWorkflow, steps, untrusted, ...columns } = update;
  return {
    ...columns,
    input: JSON.stringify(input),
    args: resolvedArgs && JSON.stringify(resolvedArgs),
    proposal: approval && JSON.stringify(approval),
    steps: JSON.stringify(steps),
    detached: hasOwnWorkflow === undefined ? undefined : toSqlBoolean(hasOwnWorkflow),
    outside: untrusted === undefined ? undefined : toSqlBoolean(untrusted),
  };
}

export type NewToolCall = Pick<
  ToolCall,
  'id' | 'turnId' | 'messageId' | 'tool' | 'input' | 'hasUntrustedInput' | 'hasOwnWorkflow'
>;

/** Stores the calls of one model step, or one direct call, as `proposed`. */
export async function insertToolCalls(db: Db, calls: readonly NewToolCall[]): Promise<void> {
  if (calls.length === 0) return;
  const rows = calls.map(({ input, hasUntrustedInput, hasOwnWorkflow, ...call }, position) => ({
    ...call,
    position,
    input: JSON.stringify(input),
    tainted: toSqlBoolean(hasUntrustedInput),
    detached: toSqlBoolean(hasOwnWorkflow),
    status: 'proposed' as const,
    createdAt: Date.now(),
  }));
  await db.insertInto('calls').values(rows).execute();
}

/** One call, optionally only if it was not claimed since `attempts` was read, or all calls of a turn. */
export type ToolCallSelector =
  { readonly id: string; readonly attempts?: number } | { readonly turnId: string };

/**
 * The only function that changes the status of calls. Compare-and-set: it updates and returns only the
 * selected calls whose status is in `fromStatuses`, so of two concurrent attempts one succeeds.
 */
export async function transitionToolCalls(
  db: Db,
  selector: ToolCallSelector,
  fromStatuses: readonly ToolCallStatus[],
  { status, ...update }: ToolCallTransition,
): Promise<ToolCall[]> {
  assertTransition(TOOL_CALL_TRANSITIONS, fromStatuses, status);
  const rows = await db
    .updateTable('calls')
    .set({ ...toColumns(update), status })
    .where((call) => call.and(selector))
    .where('status', 'in', fromStatuses)
    .returningAll()
    .execute();
  return rows.map(toToolCall);
}

/** `transitionToolCalls` for one call. Returns `undefined` if the call was left unchanged. */
export async function transitionToolCall(
  db: Db,
  id: string,
  fromStatuses: readonly ToolCallStatus[],
  transition: ToolCallTransition,
  expectedAttempts?: number,
): Promise<ToolCall | undefined> {
  const [call] = await transitionToolCalls(db, { id, attempts: expectedAttempts }, fromStatuses, transition);
  return call;
}

/** Updates fields other than the status. Returns false if the status is not `expectedStatus`. */
export async function updateToolCall(
  db: Db,
  id: string,
  update: ToolCallUpdate,
  expectedStatus?: ToolCallStatus,
): Promise<boolean> {
  const query = db
    .updateTable('calls')
    .set(toColumns(update))
    .where((call) => call.and({ id, status: expectedStatus }));
  return (await query.executeTakeFirst()).numUpdatedRows > 0;
}

export async function findToolCall(db: Db, id: string): Promise<ToolCall | undefined> {
  const row = await db.selectFrom('calls').selectAll().where('id', '=', id).executeTakeFirst();
  return row && toToolCall(row);
}

export async function getToolCall(db: Db, id: string): Promise<ToolCall> {
  const call = await findToolCall(db, id);
  if (!call) throw new ConductorError('not-found', `There is no call ${id}.`);
  return call;
}

export type ToolCallName = Pick<ToolCall, 'id' | 'tool'>;

/** Lists the calls that the model step `messageId` proposed, in order. */
export function listStepToolCalls(db: Db, messageId: number): Promise<ToolCallName[]> {
  return db
    .selectFrom('calls')
    .select(['id', 'tool'])
    .where('messageId', '=', messageId)
    .orderBy('position')
    .execute();
}

export async function listTurnToolCalls(db: Db, turnId: string): Promise<ToolCall[]> {
  const rows = await db
    .selectFrom('calls')
    .selectAll()
    .where('turnId', '=', turnId)
    .orderBy('messageId')
    .orderBy('position')
    .execute();
  return rows.map(toToolCall);
}

/** Selects the calls of turn `id` and, for a mission, of all its tasks. */
function selectRunCalls(db: Db, id: string): SelectQueryBuilder<Tables, 'calls', object> {
  const turnIds = db
    .selectFrom('turns')
    .select('id')
    .where((turn) => turn.or([turn('id', '=', id), turn('parentId', '=', id)]));
  return db.selectFrom('calls').where('turnId', 'in', turnIds);
}

export async function listRunToolCalls(db: Db, runId: string): Promise<ToolCall[]> {
  return (await selectRunCalls(db, runId).selectAll().orderBy('messageId').orderBy('position').execute()).map(
    toToolCall,
  );
}

/** Whether an earlier call of `tool` in the run may have taken effect without a recorded result. */
export async function hasUnknownOutcome(db: Db, runId: string, tool: string): Promise<boolean> {
  const rows = await selectRunCalls(db, runId).select('status').where('tool', '=', tool).execute();
  return rows.some(({ status }) => status === 'unknown');
}

export async function listToolCallsByStatus(
  db: Db,
  statuses: readonly ToolCallStatus[],
): Promise<ToolCall[]> {
  return (await db.selectFrom('calls').selectAll().where('status', 'in', statuses).execute()).map(toToolCall);
}

/** Lists the calls of `toolNames` in `turn` and in the stopped turns of its conversation. */
export async function listOwnAndStoppedToolCalls(
  db: Db,
  turn: Turn,
  toolNames: readonly string[],
): Promise<ToolCall[]> {
  const stoppedTurnIds = db
    .selectFrom('turns')
    .select('id')
    .where('status', '=', 'stopped')
    .where('conversationId', '=', turn.conversationId);
  const rows = await db
    .selectFrom('calls')
    .selectAll()
    .where((call) => call.or([call('turnId', '=', turn.id), call('turnId', 'in', stoppedTurnIds)]))
    .where('tool', 'in', toolNames)
    .execute();
  return rows.map(toToolCall);
}

/** Lists the calls of `toolNames` in all finished turns. No index covers `tool`. */
export async function listFinishedTurnToolCalls(db: Db, toolNames: readonly string[]): Promise<ToolCall[]> {
  const rows = await db
    .selectFrom('calls')
    .innerJoin('turns', 'turns.id', 'calls.turnId')
    .selectAll('calls')
    .where('tool', 'in', toolNames)
    .where('turns.status', 'not in', ['running', 'paused'])
    .execute();
  return rows.map(toToolCall);
}

/** Lists the started calls of a conversation's turns created at or after `since`, in order of their start. */
export function listStartedToolCalls(db: Db, conversationId: string, since: number): Promise<ToolCallName[]> {
  return db
    .selectFrom('turns')
    .innerJoin('calls', 'calls.turnId', 'turns.id')
    .select(['calls.id', 'tool'])
    .where('turns.createdAt', '>=', since)
    .where('conversationId', '=', conversationId)
    .where('startedAt', 'is not', null)
    .orderBy('startedAt')
    .execute();
}

/** Lists the calls with an unknown outcome in a person's turns created after `since`. */
export function listUnknownOutcomeCalls(db: Db, personId: string, since: number): Promise<ToolCallName[]> {
  return db
    .selectFrom('turns')
    .innerJoin('calls', 'calls.turnId', 'turns.id')
    .select(['calls.id', 'tool'])
    .where('turns.createdAt', '>', since)
    .where('personId', '=', personId)
    .where('calls.status', '=', 'unknown')
    .execute();
}

/** Lists the unfinished direct calls of `tool` that MCP clients made. */
export async function listOpenMcpCalls(db: Db, tool: string): Promise<ToolCall[]> {
  const rows = await db
    .selectFrom('calls')
    .innerJoin('turns', 'turns.id', 'calls.turnId')
    .selectAll('calls')
    .where('detached', '=', 1)
    .where('calls.status', 'in', ['proposed', 'waiting', 'ready', 'running'])
    .where('kind', '=', 'mcp')
    .where('tool', '=', tool)
    .execute();
  return rows.map(toToolCall);
}
