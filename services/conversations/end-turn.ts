import type { TerminalTurnStatus, Turn } from '../../domain/conversations/turn.ts';
import type { ToolCall } from '../../domain/tool-calls/tool-call.ts';
import { formatToolCallSummary } from '../../domain/tool-calls/tool-call-summary.ts';
import type { TurnRef } from '../../domain/workflow-contract.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import { insertMessage } from '../../store/messages.ts';
import { enqueueOutboxMessage, finalizeDraft } from '../../store/outbox.ts';
import { listTurnToolCalls, transitionToolCalls } from '../../store/tool-calls.ts';
import { transitionTurn } from '../../store/turns.ts';
import type { AppContext } from '../app-context.ts';
import { eraseSecretArgs } from '../tool-calls/erase-secret-args.ts';
import type { ToolExecutionContext } from '../tool-calls/execute-tool-call.ts';
import { buildTurnReport } from './turn-report.ts';

/** Skips the calls of a turn that are in `status`, and returns them. */
export function skipTurnCalls(
  tx: Db,
  turnId: string,
  status: 'proposed' | 'waiting',
  result: string,
): Promise<ToolCall[]> {
  return transitionToolCalls(tx, { turnId }, [status], { status: 'skipped', result, finishedAt: Date.now() });
}

/**
 * Releases the conversation while a call awaits approval. The turn resumes at `round + 1` after the decision.
 */
export function pauseTurn(db: Db, { turnId, round }: TurnRef): Promise<void> {
  return withTransaction(db, async (tx) => {
    if (!(await transitionTurn(tx, turnId, ['running'], { status: 'paused', incrementRound: true }, round)))
      return;
    const result = 'Not run: an earlier call needs approval. Call it again if it is still wanted.';
    await skipTurnCalls(tx, turnId, 'proposed', result);
    await finalizeDraft(tx, turnId, { key: `reply:${turnId}:${round}` });
  });
}

export interface TurnResult {
  readonly status: TerminalTurnStatus;
  /** The reply, as Markdown. */
  readonly text: string;
  /** Whether untrusted content may have influenced the reply. */
  readonly hasUntrustedInput?: boolean;
}

/** Ends a running turn and stores its reply atomically. Returns `undefined` if the turn was not running. */
export function finishTurn(
  db: Db,
  turnId: string,
  { status, text, hasUntrustedInput }: TurnResult,
): Promise<Turn | undefined> {
  return withTransaction(db, async (tx) => {
    const turn = await transitionTurn(tx, turnId, ['running'], {
      status,
      reason: status === 'done' ? null : text,
      incrementRound: true,
      finishedAt: Date.now(),
    });
    if (!turn) return undefined;
    if (status !== 'done') await skipTurnCalls(tx, turnId, 'proposed', 'Not run: the turn had ended.');
    const report = await buildTurnReport(tx, turn, text);
    if (!turn.replyTo || !report) return turn;

    const reply = { key: `reply:${turnId}:${turn.round - 1}`, conversationId: turn.replyTo, text: report };
    if (!(await finalizeDraft(tx, turnId, { key: reply.key, text })))
      await enqueueOutboxMessage(tx, { ...reply, kind: 'reply', turnId });
    // Adds to the transcript any message that users saw but the conversation's model did not generate.
    if (status !== 'done' || turn.replyTo !== turn.conversationId) {
      await insertMessage(tx, {
        ...reply,
        role: 'notice',
        untrusted: hasUntrustedInput,
        personId: turn.personId,
      });
    }
    return turn;
  });
}

/** Ends a turn without the model, replying with `reason` and a summary of its calls. Call `finalizeTurn` next. */
export async function abortTurn(
  { db, secrets }: AppContext,
  turnId: string,
  status: 'halted' | 'failed',
  reason: string,
): Promise<void> {
  const calls = await listTurnToolCalls(db, turnId);
  const text = secrets.redact(calls.length > 0 ? `${reason}\n\n${formatToolCallSummary(calls)}` : reason);
  await finishTurn(db, turnId, { status, text });
}

/**
 * Must run after every turn ends. Erases secret arguments, and signals the parent mission and the `replyTo`
 * conversation. The turn's own conversation needs no signal to deliver its replies.
 */
export async function finalizeTurn(
  context: ToolExecutionContext,
  notifier: WorkflowNotifier,
  turn: Turn,
): Promise<void> {
  const { replyTo, conversationId, parentId } = turn;
  await eraseSecretArgs(context.db, await context.getCatalog(), turn);
  if (replyTo && replyTo !== conversationId) await notifier.signalOutbox(replyTo);
  if (parentId) await notifier.signalEntityChanged('mission', parentId);
}
