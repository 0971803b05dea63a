export type ErrorCode =
  /** The request is invalid; a retry would fail too. */
  | 'invalid'
  | 'not-found'
  | 'denied'
  /** A credential or setting is missing or no longer valid. */
  | 'configuration'
  /** Credit or a quota is exhausted; a short backoff will not help. */
  | 'quota'
  /** The request exceeds the model's context window. */
  | 'context-overflow'
  | 'rate-limited'
  /** The connection failed, so nothing was sent. */
  | 'connection-failed'
  /** A timeout, a dropped connection or a server error: the request's outcome is unknown. */
  | 'outcome-unknown'
  /** Any other definite failure. */
  | 'failed';

export interface ConductorErrorOptions {
  /** A sentence that tells the user how to resolve the error. */
  readonly hint?: string;
  readonly retryAfterMs?: number;
  readonly cause?: unknown;
}

/** The application's error type. `message` states the cause, and `code` determines whether to retry. */
export class ConductorError extends Error {
  override readonly name = 'ConductorError';
  readonly code: ErrorCode;
  readonly hint: string | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(code: ErrorCode, message: string, options: ConductorErrorOptions = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.hint = options.hint;
    this.retryAfterMs = options.retryAfterMs;
  }

  /** Whether a retry of the same request could succeed. */
  get isTransient(): boolean {
    return (
      this.code === 'rate-limited' || this.code === 'connection-failed' || this.code === 'outcome-unknown'
    );
  }

  /** The text shown to a user or a model. */
  get messageWithHint(): string {
    return this.hint ? `${this.message} ${this.hint}` : this.message;
  }
}

const CONNECTION_FAILED_PATTERN = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const INTERRUPTED_PATTERN =
  /^(ECONNRESET|ECONNABORTED|EHOSTUNREACH|EPIPE|ETIMEDOUT|ERR_STREAM_PREMATURE_CLOSE|UND_ERR_\w+|AbortError|TimeoutError)$/;

/** Classifies `error` by the first recognized error code in its `cause` chain. */
export function toConductorError(error: unknown): ConductorError {
  const message = error instanceof Error ? error.message : String(error);
  for (let current = error; current instanceof Error; current = current.cause) {
    if (current instanceof ConductorError) return current;
    const causeCode = 'code' in current && typeof current.code === 'string' ? current.code : current.name;
    if (CONNECTION_FAILED_PATTERN.test(causeCode)) {
      return new ConductorError('connection-failed', `Could not connect (${causeCode}).`, { cause: error });
    }
    if (INTERRUPTED_PATTERN.test(causeCode)) {
      return new ConductorError('outcome-unknown', `The request was cut off (${causeCode}).`, {
        cause: error,
      });
    }
  }
  return new ConductorError('failed', message, { cause: error });
}

export function httpStatusToErrorCode(status: number): ErrorCode {
  if (status === 401) return 'configuration';
  if (status === 402) return 'quota';
  if (status === 403) return 'denied';
  if (status === 404 || status === 410) return 'not-found';
  if (status === 429) return 'rate-limited';
  return status === 408 || status >= 500 ? 'outcome-unknown' : 'invalid';
}

/** Parses a Retry-After header (seconds or an HTTP date) into a delay in milliseconds. */
export function parseRetryAfter(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  const delayMs = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(delayMs) ? undefined : Math.max(0, delayMs);
}

/** Rejection handler that returns `undefined` for a `not-found` error and rethrows any other. */
export function ignoreNotFound(error: unknown): undefined {
  if (toConductorError(error).code !== 'not-found') throw error;
}
