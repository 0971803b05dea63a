import { ConductorError, toConductorError } from '../../domain/errors.ts';
import type {
  TerminalCallStatus,
  ToolCall,
  ToolCallStatus,
  ToolCallTransition,
  ToolCallUpdate,
} from '../../domain/tool-calls/tool-call.ts';
import {
  canRunAsLocalActivity,
  isWriteEffect,
  type ToolContext,
  type ToolOutput,
} from '../../domain/tools/tool.ts';
import type { ActivityAttempt } from '../../domain/workflow-contract.ts';
import { transitionToolCall } from '../../store/tool-calls.ts';
import type { AppContext } from '../app-context.ts';
import { type CallEvaluation, evaluateToolCall } from './evaluate-tool-call.ts';
import { createToolContext, type ToolCallContext, type ToolProgress } from './tool-call-context.ts';

const MAX_ATTEMPTS = 4;
const MAX_RETRY_DELAY_MS = 5 * 60_000;
const DEFAULT_TIMEOUT_MS = 60_000;
const MAX_RESULT_LENGTH = 2_000_000;

/**
 * One attempt at a tool call. It either transitions the call's row or throws a `ConductorError` to be
 * retried.
 */
export class ToolCallExecution {
  readonly #appContext: AppContext;
  readonly #callContext: ToolCallContext;
  readonly #attempt: ActivityAttempt;
  readonly #progress: ToolProgress;
  /** The row's `attempts` as last seen by this attempt. After a newer claim, it may only record a success. */
  #claimCount: number;

  constructor(appContext: AppContext, callContext: ToolCallContext, attempt: ActivityAttempt) {
    this.#appContext = appContext;
    this.#callContext = callContext;
    this.#attempt = attempt;
    this.#claimCount = callContext.call.attempts;
    this.#progress = {
      steps: { ...callContext.call.steps },
      untrusted: callContext.tool.outside ?? false,
    };
  }

  /** Advances the call as far as its current status permits. */
  async advance(): Promise<void> {
    const { call, tool } = this.#callContext;
    const isWriteCall = isWriteEffect(call.effect ?? tool.effect);
    const isRepeatable = tool.repeatable || !isWriteCall;
    if (call.status === 'running' && !isRepeatable)
      return this.#recoverFromUnknownOutcome('The hub stopped while it was being sent.');
    if (this.#attempt.number > MAX_ATTEMPTS + 1) {
      return this.#failCall(
        new ConductorError('failed', 'The tool was interrupted again and again.'),
        isWriteCall && call.status === 'running',
      );
    }
    if (call.status !== 'proposed') return this.#runTool(call.status, {});

    let resolvedCall: CallEvaluation;
    try {
      resolvedCall = await this.#runWithTimeout(
        (context) => evaluateToolCall(this.#appContext, this.#callContext, context),
        true,
      );
    } catch (error) {
      const conductorError = toConductorError(error);
      if (this.#canRetry(conductorError)) throw conductorError;
      return this.#completeCall(['proposed'], 'failed', conductorError.messageWithHint);
    }
    if (resolvedCall.status === 'ready') return this.#runTool('proposed', resolvedCall);
    await this.#transitionCall(['proposed'], resolvedCall);
  }

  async #runTool(expectedStatus: ToolCallStatus, resolvedCall: ToolCallUpdate): Promise<void> {
    const { call, tool } = this.#callContext;
    const startUpdate = {
      ...resolvedCall,
      attempts: call.attempts + 1,
      startedAt: call.startedAt ?? Date.now(),
    };
    if (canRunAsLocalActivity(tool)) return this.#runWithoutClaim(expectedStatus, startUpdate);
    // Claims the call. Of two concurrent attempts, only the one whose update succeeds runs the tool.
    const claimedCall = await this.#transitionCall([expectedStatus], { ...startUpdate, status: 'running' });
    if (!claimedCall) return;
    this.#claimCount = claimedCall.attempts;
    const isWriteCall = isWriteEffect(claimedCall.effect ?? tool.effect);
    const args = claimedCall.resolvedArgs ?? {};
    let output: ToolOutput;
    try {
      output = await this.#runWithTimeout((context) => tool.run(args, context), !isWriteCall);
    } catch (error) {
      return this.#handleToolError(toConductorError(error), isWriteCall, args);
    }
    // A late success overrides an `unknown` status written by another attempt.
    await this.#completeCall(['running', 'unknown'], 'done', output);
  }

  /** Runs a tool that has no side effects. It needs no claim, which saves a database sync. */
  async #runWithoutClaim(expectedStatus: ToolCallStatus, startUpdate: ToolCallUpdate): Promise<void> {
    const { call, tool } = this.#callContext;
    // A copy, because `startUpdate` is stored after the tool has run.
    const args = structuredClone(startUpdate.resolvedArgs ?? call.resolvedArgs ?? {});
    let output: ToolOutput;
    try {
      output = await this.#runWithTimeout((context) => tool.run(args, context), true);
    } catch (error) {
      const conductorError = toConductorError(error);
      if (this.#canRetry(conductorError)) throw conductorError;
      return this.#completeCall([expectedStatus], 'failed', conductorError.messageWithHint, startUpdate);
    }
    await this.#completeCall([expectedStatus], 'done', output, startUpdate);
  }

  async #handleToolError(error: ConductorError, isWriteCall: boolean, args: unknown): Promise<void> {
    const { call, tool } = this.#callContext;
    const isOutcomeUnknown = error.code === 'outcome-unknown' || call.status === 'running';
    if (isWriteCall && isOutcomeUnknown && !tool.repeatable)
      return this.#recoverFromUnknownOutcome(error.message, args);
    if (!this.#canRetry(error)) return this.#failCall(error, isOutcomeUnknown && isWriteCall);
    // Release the claim only if the request is known not to have been accepted.
    if (!isOutcomeUnknown) await this.#transitionCall(['running'], { status: 'ready' });
    throw error;
  }

  /** Completes a write that may have been sent by querying for its result, without resending it. */
  async #recoverFromUnknownOutcome(
    cause: string,
    args: unknown = this.#callContext.call.resolvedArgs ?? {},
  ): Promise<void> {
    const { tool } = this.#callContext;
    let existingResult: ToolOutput | undefined;
    try {
      existingResult = await this.#runWithTimeout(
        (context) => tool.findExistingResult?.(args, context),
        false,
      );
    } catch (error) {
      if (this.#canRetry(toConductorError(error))) throw toConductorError(error);
    }
    if (existingResult === undefined)
      return this.#failCall(new ConductorError('outcome-unknown', cause), true);
    await this.#completeCall(['running', 'unknown'], 'done', existingResult);
  }

  #failCall(error: ConductorError, isOutcomeUnknown: boolean): Promise<void> {
    if (!isOutcomeUnknown)
      return this.#completeCall(['proposed', 'ready', 'running'], 'failed', error.messageWithHint);
    const advice = 'It may or may not have happened, and was not repeated. Tell the person to check.';
    return this.#completeCall(['ready', 'running'], 'unknown', `Outcome unknown. ${error.message} ${advice}`);
  }

  #canRetry(error: ConductorError): boolean {
    return (
      error.isTransient &&
      this.#attempt.number < MAX_ATTEMPTS &&
      (error.retryAfterMs ?? 0) <= MAX_RETRY_DELAY_MS
    );
  }

  /**
   * Runs plugin code with the tool's timeout, even if that code ignores its abort signal. A write is not
   * `cancellable`, because aborting it would turn a known outcome into an unknown one.
   */
  async #runWithTimeout<T>(
    operation: (context: ToolContext) => T | Promise<T>,
    cancellable: boolean,
  ): Promise<T> {
    const { tool } = this.#callContext;
    const timeoutMs = tool.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    // Avoids `AbortSignal.any`: Node retains a composite signal and its listeners until they are removed.
    const controller = new AbortController();
    const { signal } = controller;
    const abortPromise = new Promise<never>((_, reject) =>
      signal.addEventListener('abort', () => reject(signal.reason)),
    );
    abortPromise.catch(() => {});
    const timer = setTimeout(() => {
      controller.abort(
        new ConductorError('outcome-unknown', `${tool.name} took more than ${timeoutMs / 1000} s.`),
      );
    }, timeoutMs);
    const onCancel = (): void => controller.abort(new ConductorError('outcome-unknown', 'Cancelled.'));
    if (cancellable) this.#attempt.signal.addEventListener('abort', onCancel);
    try {
      if (cancellable && this.#attempt.signal.aborted) onCancel();
      signal.throwIfAborted();
      return await Promise.race([
        operation(createToolContext(this.#appContext, this.#callContext, this.#progress, signal)),
        abortPromise,
      ]);
    } finally {
      clearTimeout(timer);
      this.#attempt.signal.removeEventListener('abort', onCancel);
    }
  }

  #transitionCall(
    expectedStatuses: readonly ToolCallStatus[],
    update: ToolCallTransition,
  ): Promise<ToolCall | undefined> {
    const expectedClaimCount = update.status === 'done' ? undefined : this.#claimCount;
    return transitionToolCall(
      this.#appContext.db,
      this.#callContext.call.id,
      expectedStatuses,
      update,
      expectedClaimCount,
    );
  }

  async #completeCall(
    expectedStatuses: readonly ToolCallStatus[],
    status: TerminalCallStatus,
    output: ToolOutput,
    extraUpdate?: ToolCallUpdate,
  ): Promise<void> {
    const text = typeof output === 'string' ? output : JSON.stringify(output);
    const truncationNote = text.length > MAX_RESULT_LENGTH ? `\n[Cut from ${text.length} characters.]` : '';
    await this.#transitionCall(expectedStatuses, {
      ...extraUpdate,
      status,
      result: this.#appContext.secrets.redact(text).slice(0, MAX_RESULT_LENGTH) + truncationNote,
      untrusted: this.#progress.untrusted,
      finishedAt: Date.now(),
    });
  }
}
