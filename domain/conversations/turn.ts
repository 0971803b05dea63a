import type { TransitionTable } from '../transitions.ts';

export const MAX_TURN_ROUNDS = 15;

/** What triggered a run. `call` and `mcp` are single tool calls without a model. */
export type TurnKind = 'chat' | 'call' | 'mcp' | 'schedule' | 'cycle' | 'mission';

export type TurnStatus = 'running' | 'paused' | TerminalTurnStatus;

/** `halted`: a limit was reached. `stopped`: a person stopped the turn. */
export type TerminalTurnStatus = 'done' | 'halted' | 'stopped' | 'failed';

export type Audience = 'private' | 'group';

/** Whether runs of this `kind` are unattended. */
export function isBackgroundTurn(kind: TurnKind): boolean {
  return kind === 'schedule' || kind === 'cycle' || kind === 'mission';
}

export const TURN_TRANSITIONS: TransitionTable<TurnStatus> = {
  running: ['paused', 'done', 'halted', 'failed', 'stopped'],
  paused: ['running', 'stopped'],
  // A turn can end while one of its calls still awaits approval. The outcome of that call resumes the turn.
  done: ['running', 'stopped'],
  halted: ['running', 'stopped'],
  failed: ['running', 'stopped'],
  // Only a mission is resumed after a stop.
  stopped: ['running'],
};

/** One run of any kind: the response to a message, a job run, a cycle, a mission or its task, or a direct call. */
export interface Turn {
  readonly id: string;
  readonly kind: TurnKind;
  readonly personId: string;
  readonly channel: string;
  readonly audience: Audience;
  /** The conversation whose transcript the model reads. Null if the turn calls no model. */
  readonly conversationId: string | null;
  /** The conversation that receives the reply, if any. */
  readonly replyTo: string | null;
  /** The MCP session that made a direct call. */
  readonly session: string | null;
  /** The only tools that the turn may call, or null if it is unrestricted. */
  readonly allowedTools: readonly string[] | null;
  /** The mission that the turn is a task of. */
  readonly parentId: string | null;
  readonly status: TurnStatus;
  /** Why the turn ended, unless it ended with the model's reply. */
  readonly reason: string | null;
  /** The round at which a workflow resumes the turn. */
  readonly round: number;
  readonly createdAt: number;
  readonly finishedAt: number | null;
}
