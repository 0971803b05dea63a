import type { TurnKind, TurnStatus } from './conversations/turn.ts';
import type { PolicyDecision } from './policy/policy.ts';
import type { ToolCallStatus } from './tool-calls/tool-call.ts';

interface MessageEvent {
  readonly type: 'message';
  readonly at: number;
  readonly text: string;
}

export interface ModelEvent {
  readonly type: 'model';
  readonly at: number;
  readonly text: string;
  readonly model?: string;
  readonly tokens: number;
  readonly ms?: number;
}

export interface ToolEvent {
  readonly type: 'tool';
  readonly at: number;
  readonly id: string;
  readonly tool: string;
  readonly args: unknown;
  /** Absent if the policy never evaluated the call, as with invalid arguments. */
  readonly decision?: PolicyDecision['verdict'];
  readonly reason?: string;
  readonly decidedBy?: string;
  readonly waitedMs: number;
  readonly attempts: number;
  readonly status: ToolCallStatus;
  readonly result: string | null;
  readonly ms?: number;
}

export type TraceEvent = MessageEvent | ModelEvent | ToolEvent;

export interface RunSummary {
  readonly id: string;
  readonly kind: TurnKind;
  readonly status: TurnStatus;
  readonly channel: string;
  readonly personId: string;
  readonly createdAt: number;
  readonly finishedAt: number | null;
}

export interface Trace extends RunSummary {
  /** Why the run ended, if not with a model response. */
  readonly reason: string | null;
  readonly events: readonly TraceEvent[];
  /** The traces of a mission's turns. */
  readonly children: readonly Trace[];
}

export function listTraceEvents<T extends TraceEvent['type']>(
  trace: Trace,
  type: T,
): Extract<TraceEvent, { type: T }>[] {
  const events = [...trace.events, ...trace.children.flatMap((child) => child.events)];
  return events.filter((event): event is Extract<TraceEvent, { type: T }> => event.type === type);
}
