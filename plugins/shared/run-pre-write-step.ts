import { ConductorError, toConductorError } from '../../domain/errors.ts';

/**
 * Awaits a `step` that precedes a write. If it is interrupted, the write was never sent, so the error is
 * rethrown as a retryable connection failure.
 */
export async function runPreWriteStep<T>(step: Promise<T>): Promise<T> {
  try {
    return await step;
  } catch (error) {
    const conductorError = toConductorError(error);
    throw conductorError.code === 'outcome-unknown'
      ? new ConductorError('connection-failed', conductorError.message, { cause: conductorError.cause })
      : conductorError;
  }
}
