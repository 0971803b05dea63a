import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import {
  type ModelEndpoint,
  type ProviderAdapter,
  type ProviderConnection,
  parseJsonOrText,
} from './adapter.ts';
import { classifyProviderError } from './classify-provider-error.ts';
import { VENDORS, type WireProtocol } from './vendors.ts';

/** Each adapter imports its vendor's SDK, so it is loaded on first use. */
const ADAPTER_LOADERS: Readonly<Record<WireProtocol, () => Promise<ProviderAdapter>>> = {
  'anthropic-messages': async () => (await import('./anthropic-messages.ts')).anthropicMessagesAdapter,
  'openai-responses': async () => (await import('./openai-responses.ts')).openAiResponsesAdapter,
  'gemini-content': async () => (await import('./gemini-content.ts')).geminiContentAdapter,
  'ollama-chat': async () => (await import('./ollama-chat.ts')).ollamaChatAdapter,
  'chat-completions': async () => (await import('./chat-completions.ts')).chatCompletionsAdapter,
};

type ProviderOperation<T> = (adapter: ProviderAdapter, connection: ProviderConnection) => Promise<T>;

/**
 * Runs `operation` against a provider and throws only `ConductorError`s. Each SDK wraps, truncates or
 * swallows errors differently, so error responses and idle timeouts are detected below the SDK, in `fetch`.
 */
export function withProviderConnection<T>(
  endpoint: ModelEndpoint,
  signal: AbortSignal,
  operation: ProviderOperation<T>,
): Promise<T> {
  if (!endpoint.withAccessToken) return runWithIdleTimeout(endpoint, signal, operation);
  return endpoint.withAccessToken((accessToken) =>
    runWithIdleTimeout(endpoint, signal, (adapter, connection) =>
      operation(adapter, { ...connection, accessToken }),
    ),
  );
}

async function runWithIdleTimeout<T>(
  endpoint: ModelEndpoint,
  signal: AbortSignal,
  operation: ProviderOperation<T>,
): Promise<T> {
  const { label, protocol } = VENDORS[endpoint.provider];
  const adapter = await ADAPTER_LOADERS[protocol]();
  const controller = new AbortController();
  const idleTimer = setTimeout(() => {
    controller.abort(
      new ConductorError(
        'outcome-unknown',
        `${label} sent nothing for ${endpoint.idleTimeoutMs / 1000} seconds.`,
      ),
    );
  }, endpoint.idleTimeoutMs);
  const combinedSignal = AbortSignal.any([signal, controller.signal]);

  async function fetchWithIdleTimeout(...[input, init]: Parameters<typeof fetch>): Promise<Response> {
    try {
      const response = await fetch(input, { ...init, signal: combinedSignal });
      await assertSuccessResponse(endpoint, response);
      const timerResetStream = new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, stream) {
          idleTimer.refresh();
          stream.enqueue(chunk);
        },
      });
      return new Response(response.body?.pipeThrough(timerResetStream), response);
    } catch (error) {
      controller.abort(error);
      throw error;
    }
  }

  try {
    return await operation(adapter, { ...endpoint, fetch: fetchWithIdleTimeout });
  } catch (error) {
    if (signal.aborted) throw new ConductorError('outcome-unknown', `The request to ${label} was stopped.`);
    throw normalizeError(endpoint, controller.signal.reason ?? error);
  } finally {
    clearTimeout(idleTimer);
    controller.abort();
  }
}

async function assertSuccessResponse(endpoint: ModelEndpoint, response: Response): Promise<void> {
  const { ok, status, headers } = response;
  const isHtml = headers.get('content-type')?.startsWith('text/html');
  if (ok && isHtml) throw classifyProviderError(endpoint, { status: 404, body: 'it sent a web page' });
  if (ok) return;
  const text = await response.text();
  const body = isHtml || !text ? response.statusText : parseJsonOrText(text);
  throw classifyProviderError(endpoint, { status, headers, body });
}

function normalizeError(endpoint: ModelEndpoint, error: unknown): ConductorError {
  if (error instanceof ConductorError) return error;
  const { label, isLocal } = VENDORS[endpoint.provider];
  const { code, message } = toConductorError(error);
  if (code === 'connection-failed') {
    const hint = isLocal ? 'Check that it is running.' : undefined;
    return new ConductorError(code, `${label} cannot be reached at ${endpoint.baseUrl}.`, {
      hint,
      cause: error,
    });
  }
  if (code === 'outcome-unknown') return new ConductorError(code, `${label}: ${message}`, { cause: error });
  if (error instanceof TypeError && error.cause instanceof Error) {
    return new ConductorError(
      'connection-failed',
      `${label} cannot be reached at ${endpoint.baseUrl} (${error.cause.message}).`,
    );
  }
  const errorBody = error instanceof Error && 'error' in error ? error.error : undefined;
  return classifyProviderError(endpoint, { body: errorBody ?? message });
}
