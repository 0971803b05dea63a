import { setTimeout as sleep } from 'node:timers/promises';
import { type FakeResponse, type ReceivedRequest, startLoopbackServer } from '../fakes/loopback.ts';

/** The phases of a request: `arrived` at the proxy, `acted` on by the fake, `answered` to the client. */
export const PHASES = ['arrived', 'acted', 'answered'] as const;
export type Phase = (typeof PHASES)[number];

/** `lost`, `429` and `500` are injected before the fake handles the request, and the others after. */
export const NETWORK_FAULTS = ['lost', '429', '500', '500 after acting', 'dropped', 'cut'] as const;
export type NetworkFault = (typeof NETWORK_FAULTS)[number];

export interface FaultInjector {
  pickFault(): NetworkFault | undefined;
  /** Whether to pause the model's stream after its first word, so that the product sends a draft. */
  shouldDelay(): boolean;
  /** The proxy blocks the request until the returned promise resolves. */
  onBoundary(kind: string, phase: Phase): Promise<void>;
}

/** Longer than the delay after which the product sends a draft. */
const STREAM_DELAY_MS = 1800;

/** Builds an error response that the model, Telegram and Slack clients can all parse. */
function createErrorReply(status: number): FakeResponse {
  const json = { ok: false, error_code: status, description: 'Not now', parameters: { retry_after: 1 } };
  return { status, json, headers: status === 429 ? { 'retry-after': '1' } : {} };
}

/**
 * Starts a proxy to `origin` that injects network faults and reports step boundaries. `classifyRequest`
 * returns the request's kind, and gets `responseBody` after the `arrived` phase. If it returns `undefined`,
 * that phase is not a step boundary.
 */
export function startFaultProxy(
  origin: string,
  faultInjector: FaultInjector,
  classifyRequest: (request: ReceivedRequest, responseBody?: string) => string | undefined,
) {
  return startLoopbackServer(async (request): Promise<FakeResponse> => {
    const { response } = request;
    const disconnect = new AbortController();
    response.on('close', () => disconnect.abort());
    async function notifyBoundary(phase: Phase, responseBody?: string) {
      const kind = classifyRequest(request, responseBody);
      if (kind) await faultInjector.onBoundary(kind, phase);
    }

    await notifyBoundary('arrived');
    const fault = faultInjector.pickFault();
    if (fault === 'lost' || disconnect.signal.aborted) return 'drop';
    if (fault === '429' || fault === '500') return createErrorReply(Number(fault));

    const upstream = await forwardRequest(origin, request, disconnect.signal).catch(() => undefined);
    if (!upstream) return 'drop';
    const { status, headers, text } = upstream;
    await notifyBoundary('acted', text);
    if (fault === 'dropped') return 'drop';
    if (fault === '500 after acting') return createErrorReply(500);

    response.writeHead(status, headers);
    if (fault === 'cut') {
      response.write(text.slice(0, text.length >> 1), () => response.destroy());
      return 'handled';
    }
    const firstWordIndex = text.indexOf('"Report "');
    const splitIndex =
      firstWordIndex >= 0 && faultInjector.shouldDelay() ? text.indexOf('\n\n', firstWordIndex) + 2 : 0;
    if (splitIndex > 0) {
      response.write(text.slice(0, splitIndex));
      await sleep(STREAM_DELAY_MS);
    }
    response.end(text.slice(splitIndex), () => void notifyBoundary('answered', text));
    return 'handled';
  });
}

async function forwardRequest(
  origin: string,
  { url, method, headers, raw }: ReceivedRequest,
  signal: AbortSignal,
) {
  const forwardedHeaders = ['authorization', 'content-type'].flatMap((name) =>
    headers[name] ? [[name, String(headers[name])] as [string, string]] : [],
  );
  const upstream = await fetch(origin + url, {
    method,
    headers: forwardedHeaders,
    body: raw.length ? raw : null,
    signal,
  });
  const contentType = upstream.headers.get('content-type') ?? 'text/plain';
  return { status: upstream.status, headers: { 'content-type': contentType }, text: await upstream.text() };
}
