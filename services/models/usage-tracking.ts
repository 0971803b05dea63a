import { ConductorError, toConductorError } from '../../domain/errors.ts';
import type {
  Model,
  ModelRequest,
  ModelResponse,
  StreamOptions,
  TokenUsage,
} from '../../domain/models/model.ts';
import type { ModelCall, UsageOwner } from '../../domain/models/usage.ts';
import type { AppContext } from '../app-context.ts';
import { getBudgetDenialReason, recordUsage } from './usage.ts';

const BYTES_PER_TOKEN = 4;

export interface TrackedResponse {
  readonly reply: ModelResponse;
  readonly call: ModelCall;
}

export interface UsageCallbacks extends Omit<StreamOptions, 'onOutput'> {
  /** Receives the estimated usage of an interrupted response, which is billed but reports no token counts. */
  onLost(call: ModelCall): Promise<void>;
}

/** Sends one request and returns the reply with its token usage and duration. */
export async function callWithUsageTracking(
  model: Model,
  request: ModelRequest,
  callbacks: UsageCallbacks,
): Promise<TrackedResponse> {
  const startedAt = Date.now();
  const toModelCall = (usage: TokenUsage): ModelCall => ({
    ...usage,
    startedAt,
    durationMs: Date.now() - startedAt,
    provider: model.provider,
    model: model.id,
  });
  const partialResponse = { started: false, text: '' };
  try {
    const reply = await model.generateResponse(request, {
      signal: callbacks.signal,
      onOutput() {
        partialResponse.started = true;
      },
      onText(delta) {
        partialResponse.text += delta;
        callbacks.onText(delta);
      },
    });
    return { reply, call: toModelCall(reply.usage) };
  } catch (error) {
    if (partialResponse.started)
      await callbacks.onLost(toModelCall(estimateUsage(request, partialResponse.text)));
    throw error;
  }
}

function estimateUsage(request: ModelRequest, outputText: string): TokenUsage {
  const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
  const inputText = JSON.stringify(request, (key, value) =>
    key === 'base64' || key === 'providerData' ? '' : value,
  );
  return {
    input: estimateTokens(inputText),
    cacheRead: 0,
    cacheWrite: 0,
    output: estimateTokens(outputText),
  };
}

export interface AuxiliaryRequest {
  readonly usageOwner: UsageOwner;
  /** A one-word label for the call in traces. */
  readonly purpose: string;
  readonly system: string;
  readonly text: string;
  readonly signal: AbortSignal;
}

/**
 * Sends one request without tools, separate from the turn's steps but within its budget. Throws a
 * `ConductorError`.
 */
export async function callAuxiliaryModel(
  { db, config }: AppContext,
  model: Model,
  auxiliaryRequest: AuxiliaryRequest,
): Promise<ModelResponse> {
  const { usageOwner, purpose, system, text, signal } = auxiliaryRequest;
  const budgetError = await getBudgetDenialReason(db, config.getSettings(), usageOwner);
  if (budgetError) throw new ConductorError('quota', budgetError);
  const messages = [{ role: 'user' as const, text, attachments: [] }];
  const request = { system, tools: [], messages, cacheKey: purpose };
  const recordCallUsage = (call: ModelCall): Promise<void> =>
    recordUsage(db, config.getSettings(), { usageOwner, call, purpose });
  const { reply, call } = await callWithUsageTracking(model, request, {
    signal,
    onText() {},
    onLost: recordCallUsage,
  });
  await recordCallUsage(call);
  return reply;
}

/** Calls `fastModel`, falling back to the primary model if it is retired or unavailable to the account. */
export async function callFastModel(
  context: AppContext & { getModels(): Promise<readonly Model[]> },
  fastModel: Model,
  auxiliaryRequest: AuxiliaryRequest,
): Promise<ModelResponse> {
  try {
    return await callAuxiliaryModel(context, fastModel, auxiliaryRequest);
  } catch (error) {
    const [primaryModel = fastModel] = await context.getModels();
    if (toConductorError(error).code !== 'configuration' || primaryModel.id === fastModel.id) throw error;
    return callAuxiliaryModel(context, primaryModel, auxiliaryRequest);
  }
}
