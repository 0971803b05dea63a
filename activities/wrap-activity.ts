import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import { ConductorError, toConductorError } from '../domain/errors.ts';
import type { ActivityAttempt } from '../domain/workflow-contract.ts';
import type { ActivityContext } from './activity-context.ts';

const HEARTBEAT_INTERVAL_MS = 1000;
/** Bounds retries of a non-transient error, such as a bug. High enough to outlast a database restart. */
const MAX_NON_TRANSIENT_ATTEMPTS = 12;

/**
 * Wraps `handler` as a Temporal activity that heartbeats and is retried when it throws. The failure written
 * to workflow history contains only the error code, because the message could contain private text.
 */
export function wrapActivity<Args extends unknown[], Result>(
  context: ActivityContext,
  handler: (context: ActivityContext, attempt: ActivityAttempt, ...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  return async (...args) => {
    const temporalContext = Context.current();
    const { attempt, activityType, isLocal } = temporalContext.info;
    const heartbeatTimer = isLocal
      ? undefined
      : setInterval(() => temporalContext.heartbeat(), HEARTBEAT_INTERVAL_MS);
    try {
      return await handler(context, { number: attempt, signal: temporalContext.cancellationSignal }, ...args);
    } catch (error) {
      if (
        temporalContext.cancellationSignal.reason instanceof CancelledFailure &&
        temporalContext.cancellationDetails?.cancelRequested
      ) {
        throw temporalContext.cancellationSignal.reason;
      }
      const conductorError = toConductorError(error);
      const stack = error instanceof Error && !(error instanceof ConductorError) ? error.stack : undefined;
      context.log.warn(
        { activity: activityType, attempt, kind: conductorError.code, error: conductorError.message, stack },
        'Activity attempt failed',
      );
      throw ApplicationFailure.create({
        type: conductorError.code,
        message: `Activity failed (${conductorError.code}); see the log for the cause`,
        nextRetryDelay: conductorError.retryAfterMs ? Math.ceil(conductorError.retryAfterMs) : undefined,
        nonRetryable: !conductorError.isTransient && attempt >= MAX_NON_TRANSIENT_ATTEMPTS,
      });
    } finally {
      clearInterval(heartbeatTimer);
    }
  };
}
