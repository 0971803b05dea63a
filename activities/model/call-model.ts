import { findCompactionSeq, getTokenBudget } from '../../domain/conversations/context-window.ts';
import { isToolCallLoop } from '../../domain/conversations/loop-detection.ts';
import { getOutageKey } from '../../domain/conversations/outbox-message.ts';
import type { Turn } from '../../domain/conversations/turn.ts';
import { ConductorError } from '../../domain/errors.ts';
import type { Model, ModelResponse } from '../../domain/models/model.ts';
import { INCOMPLETE_RESPONSE_PURPOSE } from '../../domain/models/usage.ts';
import type { ActivityAttempt, ModelStepResult, TurnRef } from '../../domain/workflow-contract.ts';
import { appendPendingMessages } from '../../services/conversations/claim-turn.ts';
import { applyWindowUpdate } from '../../services/conversations/context-window.ts';
import { abortTurn, finalizeTurn, finishTurn } from '../../services/conversations/end-turn.ts';
import { findStepCalls, insertStep, type NewStep } from '../../services/conversations/model-steps.ts';
import { getBudgetDenialReason, recordUsage } from '../../services/models/usage.ts';
import { findPerson } from '../../services/people/people.ts';
import { getConversation } from '../../store/conversations.ts';
import { withTransaction } from '../../store/database.ts';
import { enqueueOutboxMessage } from '../../store/outbox.ts';
import type { ToolCallName } from '../../store/tool-calls.ts';
import { getTurn } from '../../store/turns.ts';
import { listIncompleteResponses } from '../../store/usage.ts';
import type { ActivityContext } from '../activity-context.ts';
import { deliverReplyInline } from '../delivery/deliver-replies.ts';
import { ReplyStreamer } from '../delivery/reply-streamer.ts';
import { planToolCall } from '../tool-calls.ts';
import { callWithFailover, type ModelSuccess } from './failover.ts';
import { buildPrompt, type Prompt } from './prompt.ts';

/** More calls in one step indicate a runaway model, and would bloat the workflow history. */
const MAX_CALLS_PER_STEP = 200;
/** Limit per model and step. Retries during an outage are free, but each interrupted response is billed. */
const MAX_LOST_RESPONSES = 6;
const LOST_RESPONSES_MESSAGE = `I stopped: the model's answer was lost ${MAX_LOST_RESPONSES} times, and each try is paid for. Tell me to try again, or ask for less at once.`;
/**
 * Caps a provider's retry delay, which can be hours: a fallback may recover, or the owner may switch models.
 */
const MAX_RETRY_DELAY_MS = 5 * 60_000;

type StepResult = Pick<ModelStepResult, 'needsCompaction'> & { readonly calls: readonly ToolCallName[] };

/** Runs one model step. Idempotent: a step that is already stored is returned without calling the model. */
export async function callModel(
  context: ActivityContext,
  attempt: ActivityAttempt,
  step: TurnRef,
): Promise<ModelStepResult> {
  const storedCalls = await findStepCalls(context.db, step);
  const result = storedCalls ? { calls: storedCalls } : await runStep(context, attempt, step);
  if (result.calls.length > 0) {
    const catalog = await context.getCatalog();
    return { calls: result.calls.map((call) => planToolCall(context, catalog, call)) };
  }
  // Also runs if an earlier attempt ended the turn, because it may have crashed before signaling.
  const turn = await getTurn(context.db, step.turnId);
  await finalizeTurn(context, context.temporal, turn);
  const delivered = turn.kind === 'chat' && turn.replyTo && (await deliverReplyInline(context, turn.replyTo));
  return { ...result, calls: [], ...(delivered && { delivered }) };
}

async function runStep(
  context: ActivityContext,
  attempt: ActivityAttempt,
  step: TurnRef,
): Promise<StepResult> {
  const { db } = context;
  const settings = context.config.getSettings();
  const turn = await getTurn(db, step.turnId);
  const abortStep = (status: 'halted' | 'failed', reason: string): Promise<StepResult> =>
    abortTurn(context, turn.id, status, reason).then(() => ({ calls: [] }));
  if (turn.status !== 'running' || !turn.conversationId) return { calls: [] };
  const caller = await findPerson(db, settings, turn.personId);
  if (!caller) return abortStep('failed', 'You are no longer admitted.');
  const budgetError = await getBudgetDenialReason(db, settings, turn);
  if (budgetError) return abortStep('halted', budgetError);

  await appendPendingMessages(db, turn.conversationId, turn);
  const conversation = await getConversation(db, turn.conversationId);
  const prompt = await buildPrompt(context, attempt, turn, conversation, caller);
  const models = await context.getModels();
  const usableModels = attempt.number > 1 ? await filterModelsUnderRetryLimit(context, step, models) : models;
  if (models.length > 0 && usableModels.length === 0) return abortStep('failed', LOST_RESPONSES_MESSAGE);
  const outcome = await callWithFailover(usableModels, prompt, attempt, {
    streamer: new ReplyStreamer(context, turn, attempt.signal),
    onLost: (call) =>
      recordUsage(db, settings, {
        usageOwner: turn,
        call,
        purpose: INCOMPLETE_RESPONSE_PURPOSE,
        round: step.round,
      }),
  });
  if (outcome.kind !== 'reply') {
    const { error } = outcome;
    if (outcome.kind === 'fatal') return abortStep('failed', error.messageWithHint);
    if (outcome.kind === 'unavailable') await postOutageNotice(context, turn, error);
    throw new ConductorError('outcome-unknown', error.message, {
      retryAfterMs: error.retryAfterMs && Math.min(error.retryAfterMs, MAX_RETRY_DELAY_MS),
    });
  }

  const loopReason = detectToolLoop(outcome.reply, prompt, turn);
  if (loopReason) {
    await recordUsage(db, settings, {
      usageOwner: turn,
      call: outcome.call,
      purpose: 'step',
      round: step.round,
    });
    return abortStep('halted', `I stopped: ${loopReason}`);
  }
  const [primaryModel = outcome.model] = models;
  // Content that a fallback truncated or rejected is retained for when the primary model recovers.
  const patches = outcome.windowChange.patches.filter(({ metadata }) => metadata.dropped?.why !== 'rejected');
  const windowChange =
    outcome.model === primaryModel ? outcome.windowChange : { ...outcome.windowChange, patches, startSeq: 0 };
  const calls = await saveStep(
    context,
    turn,
    { ...step, conversationId: conversation.id, lastReadSeq: prompt.transcript.at(-1)?.seq ?? 0 },
    { ...outcome, windowChange },
  );
  const needsCompaction =
    calls.length === 0 &&
    (Math.max(conversation.windowStart, windowChange.startSeq ?? 0) > Math.max(conversation.summaryEnd, 1) ||
      findCompactionSeq(prompt.transcript, getTokenBudget(primaryModel.contextTokens)) !== undefined);
  return needsCompaction ? { calls, needsCompaction } : { calls };
}

async function filterModelsUnderRetryLimit(
  { db }: ActivityContext,
  step: TurnRef,
  models: readonly Model[],
): Promise<Model[]> {
  const lostResponses = await listIncompleteResponses(db, step);
  return models.filter(
    ({ provider, id }) =>
      lostResponses.filter((call) => call.provider === provider && call.model === id).length <
      MAX_LOST_RESPONSES,
  );
}

function detectToolLoop(reply: ModelResponse, { transcript }: Prompt, turn: Turn): string | undefined {
  if (reply.calls.length > MAX_CALLS_PER_STEP)
    return `the model asked for more than ${MAX_CALLS_PER_STEP} tools at once.`;
  return isToolCallLoop(reply, transcript, turn.id)
    ? 'the model kept repeating the same call. Tell me to go on if that is what you want.'
    : undefined;
}

/**
 * Stores the reply, its calls and its usage in one transaction, and finishes the turn if there are no calls.
 */
async function saveStep(
  context: ActivityContext,
  turn: Turn,
  step: Omit<NewStep, 'response' | 'hasUntrustedInput'>,
  { reply, call, hasUntrustedInput, windowChange }: ModelSuccess,
): Promise<ToolCallName[]> {
  const calls = await withTransaction(context.db, async (tx) => {
    const storedCalls = await insertStep(tx, { ...step, response: reply, hasUntrustedInput });
    if (storedCalls) await applyWindowUpdate(tx, step.conversationId, windowChange);
    if (storedCalls?.length === 0)
      await finishTurn(tx, turn.id, { status: 'done', text: formatFinalText(reply), hasUntrustedInput });
    // A discarded step is still billed.
    await recordUsage(tx, context.config.getSettings(), {
      usageOwner: turn,
      call,
      purpose: 'step',
      round: step.round,
    });
    return storedCalls;
  });
  const storedCalls = calls ?? (await findStepCalls(context.db, step));
  if (storedCalls || (await getTurn(context.db, turn.id)).status !== 'running') return storedCalls ?? [];
  throw new ConductorError(
    'outcome-unknown',
    `A user message was appended to turn ${turn.id} during the model request.`,
  );
}

function formatFinalText({ text, stop }: ModelResponse): string {
  if (stop === 'length') return `${text}\n\n(The model reached its length limit. Ask it to go on.)`;
  return (
    text.trim() ||
    (stop === 'refusal' ? 'The model declined to answer that.' : 'The model had nothing to add.')
  );
}

async function postOutageNotice(
  { db, temporal, secrets }: ActivityContext,
  turn: Turn,
  error: ConductorError,
): Promise<void> {
  const key = getOutageKey(turn.id);
  if (turn.kind === 'cycle' || !turn.replyTo) return;
  const text = `${secrets.redact(error.messageWithHint)}\n\nI will keep trying and answer when it is back${turn.kind === 'chat' ? '; /stop cancels' : ''}.`;
  await enqueueOutboxMessage(db, {
    key,
    conversationId: turn.replyTo,
    turnId: turn.id,
    kind: 'notice',
    text,
  });
  await temporal.signalOutbox(turn.replyTo);
}
