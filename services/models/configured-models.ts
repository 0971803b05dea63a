import type { Attachment, Model, ProviderName } from '../../domain/models/model.ts';
import type { AppContext } from '../app-context.ts';
import { createModel } from './providers/create-model.ts';
import { listConfiguredEndpoints, validateEndpoint } from './providers/endpoint.ts';
import { withProviderConnection } from './providers/provider-connection.ts';
import { VENDORS } from './providers/vendors.ts';

/** Lists the currently configured primary model, then the fallbacks. Each vendor's SDK loads on first use. */
export async function listConfiguredModels(context: AppContext): Promise<readonly Model[]> {
  return (await listConfiguredEndpoints(context)).map(createModel);
}

/** Describes the primary model, with any configuration error that is detectable without a request. */
export async function describePrimaryModel(
  context: AppContext,
): Promise<{ provider: ProviderName; model: string; problem?: string } | undefined> {
  const [primaryEndpoint] = await listConfiguredEndpoints(context);
  if (!primaryEndpoint) return undefined;
  const errorMessage = validateEndpoint(primaryEndpoint)?.messageWithHint;
  return {
    provider: primaryEndpoint.provider,
    model: primaryEndpoint.model,
    ...(errorMessage && { problem: errorMessage }),
  };
}

/**
 * Returns the primary provider's low-cost model for routing and summaries, or the primary model if it has
 * none.
 */
export async function getFastModel(context: AppContext): Promise<Model | undefined> {
  const [endpoint] = await listConfiguredEndpoints(context);
  if (!endpoint) return undefined;
  const { fastModel: model, baseUrl } = VENDORS[endpoint.provider];
  // A gateway at a custom base URL may not serve the fast model.
  return createModel(model && endpoint.baseUrl === baseUrl ? { ...endpoint, model } : endpoint);
}

/**
 * Transcribes `audio` with the first capable provider that succeeds. Returns `undefined` if none is
 * configured.
 */
export async function transcribeAudio(
  context: AppContext,
  audio: Attachment,
  signal: AbortSignal,
): Promise<string | undefined> {
  const errors: unknown[] = [];
  for (const endpoint of await listConfiguredEndpoints(context)) {
    if (!VENDORS[endpoint.provider].supportsTranscription || validateEndpoint(endpoint)) continue;
    try {
      return await withProviderConnection(endpoint, signal, async (adapter, connection) =>
        (await adapter.transcribeAudio?.(connection, audio))?.trim(),
      );
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
  return undefined;
}
