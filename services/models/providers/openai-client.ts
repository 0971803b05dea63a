import OpenAI from 'openai';
import type { Attachment, TokenUsage } from '../../../domain/models/model.ts';
import type { ProviderConnection } from './adapter.ts';

/**
 * Replaces the headers for other providers: by default the SDK sends OpenAI keys and custom headers from the
 * environment to any base URL.
 */
export function createOpenAiClient({ provider, apiKey, baseUrl, fetch }: ProviderConnection): OpenAI {
  const headers = {
    accept: 'application/json',
    'content-type': 'application/json',
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
  };
  return new OpenAI({
    baseURL: baseUrl,
    apiKey: apiKey ?? 'none',
    adminAPIKey: null,
    fetch: provider === 'openai' ? fetch : (input, init) => fetch(input, { ...init, headers }),
    maxRetries: 0,
    logLevel: 'off',
  });
}

export function toDataUrl({ mediaType, base64 }: Attachment): string {
  return `data:${mediaType};base64,${base64}`;
}

interface CacheTokenCounts {
  readonly cached_tokens?: number;
  readonly cache_write_tokens?: number;
}

/** Both OpenAI protocols include cached tokens in `promptTokens`. */
export function toTokenUsage(promptTokens = 0, outputTokens = 0, cache?: CacheTokenCounts): TokenUsage {
  const cacheRead = cache?.cached_tokens ?? 0;
  const cacheWrite = cache?.cache_write_tokens ?? 0;
  return {
    input: Math.max(0, promptTokens - cacheRead - cacheWrite),
    cacheRead,
    cacheWrite,
    output: outputTokens,
  };
}
