import { createHash } from 'node:crypto';
import type { ModelMessage, ModelRequest } from '../../../domain/models/model.ts';
import type { ModelEndpoint } from './adapter.ts';

/**
 * Keeps a step's provider data only if `endpoint` would accept it, and returns the `source` id for the next
 * step. Reasoning is valid for one model and one account. Claude's is also bound to the preceding input, so
 * its `source` is a running digest: a changed prompt, tool list or window invalidates the steps after the
 * change, while steps generated since then stay valid.
 */
export function selectReplays(
  endpoint: ModelEndpoint,
  request: ModelRequest,
): { request: ModelRequest; source: string } {
  const { provider, model, baseUrl, apiKey } = endpoint;
  const isPrefixBound = provider === 'claude' || model.includes('claude');
  const digest = createHash('sha256').update(JSON.stringify([model, baseUrl, apiKey]));
  const getSourceId = (): string => `${provider}:${digest.copy().digest('hex').slice(0, 16)}`;
  if (isPrefixBound) digest.update(JSON.stringify([request.system, request.tools]));

  const messages = request.messages.map((message): ModelMessage => {
    const hasDifferentSource =
      message.role === 'assistant' &&
      message.providerData?.source !== formatReplayTag(getSourceId(), message.calls);
    const filteredMessage = hasDifferentSource ? { ...message, providerData: undefined } : message;
    if (isPrefixBound) digest.update(serializeForDigest(filteredMessage));
    return filteredMessage;
  });
  return { request: { ...request, messages }, source: getSourceId() };
}

/** Digests are stored with the steps, so this JSON is a stored format, including its key names and order. */
function serializeForDigest(message: ModelMessage): string {
  if (message.role === 'user') return JSON.stringify(message);
  const { role, text, calls, providerData } = message;
  return JSON.stringify({ role, text, calls, native: providerData });
}

/**
 * Includes the call count: calls are paired with results by index, so a step that lost a call is not
 * replayed.
 */
export function formatReplayTag(source: string, calls: readonly unknown[]): string {
  return `${source}:${calls.length}`;
}
