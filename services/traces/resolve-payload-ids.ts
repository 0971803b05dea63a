import { z } from 'zod';
import { OWNER_ID } from '../../domain/person.ts';
import type { Catalog } from '../../domain/tools/plugin.ts';
import { listTraceEvents, type Trace } from '../../domain/trace.ts';
import type { Db } from '../../store/database.ts';
import { findToolCall } from '../../store/tool-calls.ts';
import { findTurn } from '../../store/turns.ts';
import { loadTrace } from './load-trace.ts';

const referenceSchema = z.union([
  z.object({ callId: z.string() }),
  z.object({ turnId: z.string(), round: z.number() }),
]);

/** Expands the id in a workflow history payload with the data that `inspect` shows to the owner. */
export async function resolvePayloadIds(db: Db, catalog: Catalog, value: unknown): Promise<unknown> {
  const { data } = referenceSchema.safeParse(value);
  if (!data) return value;
  const turnId = 'callId' in data ? (await findToolCall(db, data.callId))?.turnId : data.turnId;
  const turn = turnId === undefined ? undefined : await findTurn(db, turnId);
  const trace: Trace | undefined = turn && (await loadTrace(db, catalog, turn, OWNER_ID));
  if (!trace) return value;
  if ('round' in data) {
    const { text, model, tokens } = listTraceEvents(trace, 'model')[data.round - 1] ?? {};
    return { ...Object(value), model, tokens, text };
  }
  const { tool, args, status, decidedBy, result } =
    listTraceEvents(trace, 'tool').find((call) => call.id === data.callId) ?? {};
  return 'outcome' in Object(value) ? { status, decidedBy, result } : { ...Object(value), tool, args };
}
