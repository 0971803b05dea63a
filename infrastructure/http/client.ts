import type { z } from 'zod';
import {
  ConductorError,
  httpStatusToErrorCode,
  parseRetryAfter,
  toConductorError,
} from '../../domain/errors.ts';
import type { HttpClient, HttpRequestOptions } from '../../domain/http/http-client.ts';
import { getNextRedirectHop, type RedirectHop } from './redirects.ts';

const TIMEOUT_MS = 30_000;
const MAX_RESPONSE_BYTES = 25 * 1024 * 1024;
const CERTIFICATE_ERROR_PATTERN = /CERT|UNABLE_TO_VERIFY/;

/** Sends one request without following redirects. */
export type HttpTransport = (url: URL, init: RequestInit) => Promise<Response>;

/** Creates the HTTP client for plugins. `signal` aborts all of its requests. */
export function createHttpClient(signal: AbortSignal, sendRequest: HttpTransport = fetch): HttpClient {
  async function fetchWithLimits(...[input, init]: Parameters<typeof fetch>): Promise<Response> {
    const initialRequest = new Request(input, init);
    const { method, headers, redirect } = initialRequest;
    if (!headers.has('user-agent')) headers.set('user-agent', 'durable-conductor');
    const body = initialRequest.body ? await initialRequest.arrayBuffer() : undefined;
    let currentRequest: RedirectHop = { url: new URL(initialRequest.url), method, headers, body };
    let hasResponse = false;

    const timeoutController = new AbortController();
    const timer = setTimeout(() => {
      timeoutController.abort(
        new ConductorError(
          'outcome-unknown',
          `${currentRequest.url.host} took more than ${TIMEOUT_MS / 1000} s.`,
        ),
      );
    }, TIMEOUT_MS);
    const requestSignal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    const combinedSignal = AbortSignal.any([
      signal,
      timeoutController.signal,
      ...(requestSignal ? [requestSignal] : []),
    ]);
    try {
      for (let redirectCount = 0; ; redirectCount++) {
        const { url, ...requestInit } = currentRequest;
        const response = await sendRequest(url, {
          ...requestInit,
          redirect: 'manual',
          signal: combinedSignal,
        });
        hasResponse = true;
        const nextRequest =
          redirect === 'follow' && getNextRedirectHop(currentRequest, response, redirectCount);
        // This status belongs to the redirect target, so it does not mean that the original write was
        // rejected.
        if (currentRequest.method !== method && response.status >= 400) {
          throw new ConductorError(
            'outcome-unknown',
            `${url.host} answered ${response.status} after a redirect.`,
          );
        }
        if (!nextRequest) return await bufferResponse(response, url, redirectCount > 0);
        await response.body?.cancel();
        currentRequest = nextRequest;
      }
    } catch (error) {
      const requestError = classifyFetchError(error, currentRequest.url.host);
      // A write that received any response, including a redirect, may have been applied.
      const isOutcomeUnknown = hasResponse && method !== 'GET' && method !== 'HEAD';
      throw isOutcomeUnknown
        ? new ConductorError('outcome-unknown', requestError.message, {
            hint: requestError.hint,
            cause: error,
          })
        : requestError;
    } finally {
      clearTimeout(timer);
      // Releases any unread response body.
      timeoutController.abort();
    }
  }

  async function fetchOrThrow(address: string, options: HttpRequestOptions = {}): Promise<Response> {
    const url = new URL(address);
    for (const [name, value] of Object.entries(options.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const hasJson = options.json !== undefined;
    const response = await fetchWithLimits(url, {
      method: options.method ?? (hasJson || options.body ? 'POST' : 'GET'),
      headers: { ...(hasJson && { 'content-type': 'application/json' }), ...options.headers },
      body: hasJson ? JSON.stringify(options.json) : options.body,
      redirect: options.redirect,
    });
    if (response.status < 400) return response;
    const serviceError = await options.parseErrorResponse?.(response.clone());
    if (serviceError) throw serviceError;
    const detail = (await response.text()).replace(/\s+/g, ' ').slice(0, 300);
    throw new ConductorError(
      httpStatusToErrorCode(response.status),
      `${url.host} answered ${response.status}: ${detail}`,
      {
        retryAfterMs: parseRetryAfter(response.headers.get('retry-after')),
      },
    );
  }

  async function fetchJson<T>(
    address: string,
    schema: z.ZodType<T>,
    options?: HttpRequestOptions,
  ): Promise<T> {
    const response = await fetchOrThrow(address, options);
    const parsed = schema.safeParse(await response.json().catch(() => undefined));
    if (parsed.success) return parsed.data;
    // The service accepted the request, so a write must not be reported as rejected.
    throw new ConductorError(
      'outcome-unknown',
      `${new URL(address).host} sent a reply in an unexpected form.`,
      {
        cause: parsed.error,
      },
    );
  }

  return { fetch: fetchWithLimits, request: fetchOrThrow, json: fetchJson };
}

function classifyFetchError(error: unknown, host: string): ConductorError {
  if (error instanceof ConductorError) return error;
  const { code, message, hint } = toConductorError(error);
  if (code !== 'failed') return new ConductorError(code, `${host}: ${message}`, { hint, cause: error });
  // The message from `fetch` is only "fetch failed"; the detail is in `cause`.
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : undefined;
  const isCertificateError = cause && 'code' in cause && CERTIFICATE_ERROR_PATTERN.test(String(cause.code));
  // A certificate error occurs before the request is sent. After any other error, the outcome is unknown.
  return new ConductorError(
    isCertificateError ? 'failed' : 'outcome-unknown',
    `${host}: ${cause?.message ?? message}`,
    {
      cause: error,
    },
  );
}

async function bufferResponse(response: Response, url: URL, redirected: boolean): Promise<Response> {
  const { status, statusText, headers } = response;
  // Some sites return a status, such as 999, that the `Response` constructor rejects.
  const copy = new Response(await readBodyWithLimit(response, url.host), {
    status: Math.min(status, 599),
    statusText,
    headers,
  });
  return Object.defineProperties(copy, {
    url: { value: url.href },
    redirected: { value: redirected },
    status: { value: status },
  });
}

async function readBodyWithLimit(response: Response, host: string): Promise<Buffer | null> {
  if (!response.body) return null;
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of response.body) {
    byteCount += chunk.length;
    if (byteCount > MAX_RESPONSE_BYTES)
      throw new ConductorError('failed', `${host} sent more than ${MAX_RESPONSE_BYTES / 2 ** 20} MB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
