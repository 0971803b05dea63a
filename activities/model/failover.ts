import { getTokenBudget } from '../../domain/conversations/context-window.ts';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import type { Model, ModelRequest } from '../../domain/models/model.ts';
import type { ActivityAttempt } from '../../domain/workflow-contract.ts';
import {
  callWithUsageTracking,
  type TrackedResponse,
  type UsageCallbacks,
} from '../../services/models/usage-tracking.ts';
import type { ReplyStreamer } from '../delivery/reply-streamer.ts';
import type { PreparedRequest, Prompt } from './prompt.ts';

/** A transient error is reported to the user only after this many attempts. */
const MAX_SILENT_ATTEMPTS = 3;
/**
 * A rate limit up to this delay is retried on the same provider, because a fallback's prompt cache is cold.
 */
const MAX_SHORT_RETRY_DELAY_MS = 10_000;
/** How many times the token budget is halved after a context overflow. */
const MAX_SHRINK_COUNT = 3;
const REASONING_ERROR_PATTERN = /signature|thinking|reasoning|encrypted/i;

/** Receives the streamed response, and the usage of an interrupted one. */
interface ResponseListeners extends Pick<UsageCallbacks, 'onLost'> {
  readonly streamer: ReplyStreamer;
}

export interface ModelSuccess extends TrackedResponse, PreparedRequest {
  readonly kind: 'reply';
  readonly model: Model;
}

export type ModelOutcome =
  | ModelSuccess
  /** `retry`: retry silently. `unavailable`: notify once and keep retrying. `fatal`: notify and end the turn. */
  | { readonly kind: 'retry' | 'unavailable' | 'fatal'; readonly error: ConductorError };

/** Calls `models` in order until one succeeds. If none does, returns the error and how to handle it. */
export async function callWithFailover(
  models: readonly Model[],
  prompt: Prompt,
  attempt: ActivityAttempt,
  listeners: ResponseListeners,
): Promise<ModelOutcome> {
  const isEarlyAttempt = attempt.number < MAX_SILENT_ATTEMPTS;
  const errors: ConductorError[] = [];
  for (const model of models) {
    try {
      return await callWithDegradation(model, prompt, listeners, attempt.signal);
    } catch (error) {
      attempt.signal.throwIfAborted();
      const conductorError = toConductorError(error);
      if (
        isEarlyAttempt &&
        conductorError.code === 'rate-limited' &&
        (conductorError.retryAfterMs ?? 0) <= MAX_SHORT_RETRY_DELAY_MS
      )
        return { kind: 'retry', error: conductorError };
      errors.push(conductorError);
    }
  }
  const transientError = errors.find((error) => error.isTransient || error.code === 'quota');
  if (transientError)
    return {
      kind:
        isEarlyAttempt && (transientError.retryAfterMs ?? 0) <= MAX_SHORT_RETRY_DELAY_MS
          ? 'retry'
          : 'unavailable',
      error: transientError,
    };
  const [
    firstError = new ConductorError('configuration', 'No model is set up yet.', {
      hint: 'Run `conductor ai setup`.',
    }),
  ] = errors;
  return { kind: isEarlyAttempt && firstError.code === 'failed' ? 'retry' : 'fatal', error: firstError };
}

/**
 * Calls one model. Retries with a smaller window on overflow, and without reasoning or attachments if they
 * are rejected.
 */
async function callWithDegradation(
  model: Model,
  prompt: Prompt,
  { streamer, onLost }: ResponseListeners,
  signal: AbortSignal,
): Promise<ModelSuccess> {
  let tokenBudget = getTokenBudget(model.contextTokens);
  let prepared = prompt.buildRequest(tokenBudget, true);
  let withAttachments = true;
  let withReasoning = true;
  for (let shrinkCount = 0; ;) {
    try {
      const request = withReasoning ? prepared.request : stripReasoning(prepared.request);
      const response = await callWithUsageTracking(model, request, {
        signal,
        onLost,
        onText: (delta) => streamer.append(delta),
      });
      return { kind: 'reply', model, ...response, ...prepared };
    } catch (error) {
      const conductorError = toConductorError(error);
      const { tokens, entries } = prepared.window;
      if (conductorError.code === 'context-overflow' && shrinkCount++ < MAX_SHRINK_COUNT) {
        tokenBudget = { ...tokenBudget, tokens: tokens / 2 };
        prepared = prompt.buildRequest(tokenBudget, withAttachments);
        if (prepared.window.tokens < tokens) continue;
      }
      // Replayed reasoning becomes invalid when a model alias is repointed or the vendor's signature expires.
      if (
        withReasoning &&
        conductorError.code === 'invalid' &&
        REASONING_ERROR_PATTERN.test(conductorError.message)
      ) {
        withReasoning = false;
        if (entries.some(({ providerData }) => providerData)) continue;
      }
      if (conductorError.code !== 'context-overflow' && conductorError.code !== 'invalid')
        throw conductorError;
      if (!entries.some(({ attachments }) => attachments?.length))
        throw conductorError.code === 'context-overflow'
          ? createOverflowError(conductorError)
          : conductorError;
      withAttachments = false;
      prepared = prompt.buildRequest(tokenBudget, withAttachments);
    } finally {
      await streamer.close();
    }
  }
}

function stripReasoning(request: ModelRequest): ModelRequest {
  return {
    ...request,
    messages: request.messages.map((message) => ({ ...message, providerData: undefined })),
  };
}

function createOverflowError({ message }: ConductorError): ConductorError {
  return new ConductorError('context-overflow', message, {
    hint: 'Shortening the conversation was not enough. Send less at once, or use a model with a larger context.',
  });
}
