import { setTimeout as sleep } from 'node:timers/promises';
import { defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client';

interface StoppableRetries {
  readonly interceptor: ReturnType<typeof makeGrpcRetryInterceptor>;
  /** Disables further retries and resolves once every scheduled retry has started. */
  stopRetries(this: void): Promise<void>;
}

/**
 * Wraps the default gRPC retry policy. Stop it before closing the connection: a retry on a closed connection
 * throws from a timer and crashes the process.
 */
export function createStoppableRetries(): StoppableRetries {
  const defaults = defaultGrpcRetryOptions();
  let isStopped = false;
  let retriesStarted = Promise.resolve();
  return {
    interceptor: makeGrpcRetryInterceptor({
      retryableDecider: (attempt, status) => !isStopped && defaults.retryableDecider(attempt, status),
      delayFunction(attempt, status) {
        const delayMs = defaults.delayFunction(attempt, status);
        // Starts one microtask after the retry's timer with the same delay, so it fires after that timer.
        const timer = Promise.resolve().then(() => sleep(delayMs));
        retriesStarted = retriesStarted.then(() => timer);
        return delayMs;
      },
    }),
    stopRetries() {
      isStopped = true;
      return retriesStarted;
    },
  };
}
