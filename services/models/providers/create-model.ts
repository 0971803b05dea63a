import { ConductorError } from '../../../domain/errors.ts';
import type { Model, ModelRequest, ModelResponse, StreamOptions } from '../../../domain/models/model.ts';
import { adaptRequest, toWireToolName } from './adapt-request.ts';
import type { ModelEndpoint } from './adapter.ts';
import { validateEndpoint } from './endpoint.ts';
import { withProviderConnection } from './provider-connection.ts';
import { formatReplayTag, selectReplays } from './replay.ts';
import { VENDORS } from './vendors.ts';

export function createModel(endpoint: ModelEndpoint): Model {
  return {
    provider: endpoint.provider,
    id: endpoint.model,
    contextTokens: endpoint.contextTokens,
    async generateResponse(request, streaming) {
      const error = validateEndpoint(endpoint);
      if (error) throw error;
      return sendRequest(endpoint, request, streaming);
    },
  };
}

function sendRequest(
  endpoint: ModelEndpoint,
  originalRequest: ModelRequest,
  streaming: StreamOptions,
): Promise<ModelResponse> {
  const { label } = VENDORS[endpoint.provider];
  const { request, source } = selectReplays(endpoint, adaptRequest(endpoint, originalRequest));
  return withProviderConnection(endpoint, streaming.signal, async (adapter, connection) => {
    const { text, calls, stop, usage, replay } = await adapter.generateResponse(
      connection,
      request,
      (delta) => {
        streaming.onOutput?.();
        if (delta) streaming.onText(delta);
      },
    );
    if (stop) streaming.onOutput?.();
    if (!stop) throw new ConductorError('outcome-unknown', `${label} broke off in the middle of its answer.`);
    // The arguments of an incomplete step may be truncated, so its calls are discarded.
    if (stop !== 'done') return { text, calls: [], stop, usage };
    if (!text.trim() && calls.length === 0)
      throw new ConductorError('failed', `${label} sent an empty answer.`);
    const providerData =
      replay === undefined ? undefined : { source: formatReplayTag(source, calls), data: replay };
    const toolNamesByWireName = new Map(
      originalRequest.tools.map(({ name }) => [toWireToolName(name), name]),
    );
    return {
      text,
      calls: calls.map(({ name, input }) => ({ name: toolNamesByWireName.get(name) ?? name, input })),
      stop,
      usage,
      providerData,
    };
  });
}
