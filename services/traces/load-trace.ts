import { getStepKey } from '../../domain/conversations/conversation.ts';
import type { Turn } from '../../domain/conversations/turn.ts';
import type { ToolCall } from '../../domain/tool-calls/tool-call.ts';
import type { Catalog } from '../../domain/tools/plugin.ts';
import { MASKED_VALUE, maskSecretArgs } from '../../domain/tools/tool.ts';
import type { ModelEvent, RunSummary, ToolEvent, Trace, TraceEvent } from '../../domain/trace.ts';
import type { Db } from '../../store/database.ts';
import { listTurnMessages } from '../../store/messages.ts';
import { listRunToolCalls } from '../../store/tool-calls.ts';
import { listChildTurns } from '../../store/turns.ts';
import { listStepModelCalls } from '../../store/usage.ts';
import { createCallRedactor } from './redact.ts';

export function toRunSummary({
  id,
  kind,
  status,
  channel,
  personId,
  createdAt,
  finishedAt,
}: Turn): RunSummary {
  return { id, kind, status, channel, personId, createdAt, finishedAt };
}

/**
 * Returns whether `viewerId` may read the turn's content. For another person's private run, only metadata is
 * visible.
 */
export function canReadTurn(turn: Turn, viewerId: string): boolean {
  return turn.personId === viewerId || turn.audience === 'group';
}

/** Loads the events of a run in order, with secrets redacted. */
export async function loadTrace(db: Db, catalog: Catalog, turn: Turn, viewerId: string): Promise<Trace> {
  // Load the calls of the whole run, because one mission step may repeat a secret from another.
  const calls = await listRunToolCalls(db, turn.parentId ?? turn.id);
  return buildTurnTrace(
    db,
    catalog,
    turn,
    calls,
    canReadTurn(turn, viewerId) ? createCallRedactor(catalog, calls) : () => MASKED_VALUE,
  );
}

async function buildTurnTrace(
  db: Db,
  catalog: Catalog,
  turn: Turn,
  runCalls: readonly ToolCall[],
  redact: (text: string) => string,
): Promise<Trace> {
  const calls = runCalls.filter((call) => call.turnId === turn.id);
  const messages = (await listTurnMessages(db, turn.id)).filter(
    ({ role }) => role === 'user' || role === 'assistant',
  );
  const usage = await loadUsageByStep(db, turn.id);

  const listToolEvents = (messageId: number | null): ToolEvent[] =>
    calls.filter((call) => call.messageId === messageId).map((call) => toToolEvent(catalog, call, redact));
  const events = messages.flatMap(({ id, key, role, text, createdAt: timestamp }): TraceEvent[] =>
    role === 'user'
      ? [{ type: 'message', at: timestamp, text: redact(text) }]
      : [
          { type: 'model', at: timestamp, text: redact(text), tokens: 0, ...usage.get(key) },
          ...listToolEvents(id),
        ],
  );
  const children: Trace[] = [];
  for (const child of await listChildTurns(db, turn.id)) {
    children.push(await buildTurnTrace(db, catalog, child, runCalls, redact));
  }
  return {
    ...toRunSummary(turn),
    reason: turn.reason && redact(turn.reason),
    events: [...listToolEvents(null), ...events],
    children,
  };
}

async function loadUsageByStep(db: Db, turnId: string): Promise<Map<string, Partial<ModelEvent>>> {
  const calls = await listStepModelCalls(db, turnId);
  return new Map(
    calls.map(({ round, model, input, cacheRead, cacheWrite, output, startedAt, durationMs }) => [
      getStepKey({ turnId, round }),
      { at: startedAt, model, tokens: input + cacheRead + cacheWrite + output, ms: durationMs },
    ]),
  );
}

function toToolEvent(catalog: Catalog, call: ToolCall, redact: (text: string) => string): ToolEvent {
  const { id, tool, status, attempts, startedAt, finishedAt, createdAt } = call;
  const definition = catalog.all.flatMap((plugin) => plugin.tools).find(({ name }) => name === tool);
  const args = maskSecretArgs(definition ?? {}, Object(call.resolvedArgs ?? call.input));
  return {
    type: 'tool',
    at: createdAt,
    id,
    tool,
    args: JSON.parse(JSON.stringify(args), (_, value: unknown) =>
      typeof value === 'string' || (typeof value === 'number' && redact('') === MASKED_VALUE)
        ? redact(String(value))
        : value,
    ),
    decision: call.verdict ?? undefined,
    reason: call.approval?.reason,
    decidedBy: call.decidedBy ?? undefined,
    waitedMs: call.verdict === 'ask' ? (call.decidedAt ?? finishedAt ?? Date.now()) - createdAt : 0,
    attempts,
    status,
    result: call.result && redact(call.result),
    ms: startedAt && finishedAt ? finishedAt - startedAt : undefined,
  };
}
