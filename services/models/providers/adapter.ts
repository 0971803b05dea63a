import type { Attachment, ModelRequest, ModelResponse, ProviderName } from '../../../domain/models/model.ts';

/** A model, its base URL and its credentials. */
export interface ModelEndpoint {
  readonly provider: ProviderName;
  readonly model: string;
  readonly baseUrl: string;
  readonly apiKey: string | undefined;
  /** Runs `request` with the owner's OAuth access token. Set when OAuth replaces `apiKey`. */
  readonly withAccessToken?: <T>(request: (accessToken: string) => Promise<T>) => Promise<T>;
  readonly contextTokens: number;
  /** The maximum time without data from the server. */
  readonly idleTimeoutMs: number;
}

/** An endpoint with a `fetch` that applies cancellation and classifies error responses. */
export interface ProviderConnection extends ModelEndpoint {
  readonly fetch: typeof fetch;
  readonly accessToken?: string;
}

export interface ProviderResponse extends Omit<ModelResponse, 'providerData' | 'stop'> {
  /** Absent when the stream ended before its closing event. */
  readonly stop: ModelResponse['stop'] | undefined;
  /**
   * Provider-specific data that is stored with the step, and passed back only to an endpoint that accepts it.
   */
  readonly replay?: unknown;
}

/** Implements one wire protocol. `request` is already adapted to the endpoint's limits. */
export interface ProviderAdapter {
  /** Output that is not text, such as reasoning or a call, is reported to `onText` as ''. */
  generateResponse(
    connection: ProviderConnection,
    request: ModelRequest,
    onText: (delta: string) => void,
  ): Promise<ProviderResponse>;
  /** Returns the ids of the available chat models. */
  listModels(connection: ProviderConnection): Promise<string[]>;
  transcribeAudio?(connection: ProviderConnection, audio: Attachment): Promise<string>;
}

/** The value that Gemini accepts instead of a thought signature on a call made by another model. */
export const PLACEHOLDER_THOUGHT_SIGNATURE = 'skip_thought_signature_validator';

/** Returns invalid JSON as text, so that argument validation can report it to the model. */
export function parseJsonOrText(text: string): unknown {
  try {
    return JSON.parse(text.trim() || '{}');
  } catch {
    return text;
  }
}
