import { setTimeout as delay } from 'node:timers/promises';
import type { ProviderName } from '../../domain/models/model.ts';
import { type FakeResponse, type ReceivedRequest, startLoopbackServer } from './loopback.ts';
import { anthropic } from './model/anthropic.ts';
import { chatCompletions } from './model/chat-completions.ts';
import { gemini } from './model/gemini.ts';
import { ollama } from './model/ollama.ts';
import { openRouter } from './model/openrouter.ts';
import type {
  ModelToolCall,
  ParsedModelRequest,
  Protocol,
  ProviderErrorKind,
  ResponseStep,
} from './model/protocol.ts';
import { responses } from './model/responses.ts';

/** A model request in protocol-independent form. */
export interface RecordedRequest extends ParsedModelRequest {
  bytes: number;
  body: any;
  headers: ReceivedRequest['headers'];
}

export interface ScriptedResponse {
  text?: string;
  calls?: ModelToolCall[];
  chunkDelayMs?: number;
  stop?: ResponseStep['stop'];
  usage?: ResponseStep['usage'];
  /** `cut` ends the stream early, `stall` never ends it, and `stream-error` ends it with an error frame. */
  fail?: ProviderErrorKind | 'cut' | 'empty' | 'stall' | 'stream-error';
  /** Responds with status 400 and this message, without recording a violation. */
  reject?: string;
}

export interface FakeModelOptions {
  provider?: ProviderName;
  respond: (request: RecordedRequest) => ScriptedResponse | Promise<ScriptedResponse>;
  /** The models to list and serve. If omitted, any model is served. */
  models?: string[];
  /** Authorizes a request that has no API key, such as one with an OAuth access token. */
  isAuthorized?: (request: ReceivedRequest) => boolean;
}

const PROTOCOLS: Record<ProviderName, Protocol> = {
  claude: anthropic,
  openai: responses,
  gemini,
  ollama,
  openrouter: openRouter,
  compatible: chatCompletions,
};

/**
 * Starts a model provider that implements the vendor's protocol and rejects the requests that the vendor
 * rejects.
 */
export async function startFakeModel({
  provider = 'compatible',
  respond,
  models,
  isAuthorized,
}: FakeModelOptions) {
  const protocol = PROTOCOLS[provider];
  const key = `test-key-for-${provider}`;
  const requests: RecordedRequest[] = [];
  const violations: string[] = [];

  async function handleRequest(request: ReceivedRequest): Promise<FakeResponse> {
    const providedKey = protocol.getApiKey(request);
    const isAnonymousAllowed = !providedKey && (provider === 'ollama' || provider === 'compatible');
    if (providedKey !== key && !isAnonymousAllowed && !isAuthorized?.(request))
      return protocol.createErrorResponse('bad-key');
    if (!protocol.chatPathPattern.test(request.path)) {
      return (
        protocol.handleOtherRequest(request, models ?? ['test-model']) ?? {
          status: 404,
          body: '404 page not found',
        }
      );
    }
    let recordedRequest: RecordedRequest;
    try {
      recordedRequest = {
        ...protocol.parseRequest(request),
        bytes: request.raw.length,
        body: request.body,
        headers: request.headers,
      };
    } catch (error) {
      violations.push((error as Error).message);
      return protocol.createBadRequest((error as Error).message);
    }
    if (models && !models.includes(recordedRequest.model)) return protocol.createErrorResponse('no-model');
    requests.push(recordedRequest);
    return streamResponse(protocol, request, await respond(recordedRequest));
  }

  const { url: origin, close } = await startLoopbackServer(handleRequest);
  const url = origin + protocol.basePath;
  const env = {
    CONDUCTOR_PROVIDER: provider as string,
    CONDUCTOR_MODEL: models?.[0] ?? 'test-model',
    CONDUCTOR_BASE_URL: url,
    CONDUCTOR_API_KEY: key,
  };
  return { url, key, env, requests, violations, close };
}

async function streamResponse(
  protocol: Protocol,
  request: ReceivedRequest,
  script: ScriptedResponse,
): Promise<FakeResponse> {
  const { fail, calls = [], stop = 'done', chunkDelayMs } = script;
  if (script.reject) return protocol.createBadRequest(script.reject);
  const isIncompleteStream = fail === 'cut' || fail === 'stall' || fail === 'stream-error';
  if (fail && fail !== 'empty' && !isIncompleteStream) return protocol.createErrorResponse(fail);
  const textChunks = (script.text ?? (isIncompleteStream ? 'Half an ans' : '')).match(/\S+\s*|\s+/g) ?? [];
  const output = fail === 'empty' ? 0 : 1 + textChunks.length + 10 * calls.length;
  const usage = script.usage ?? { prompt: Math.ceil(request.raw.length / 4), cached: 0, output };
  const frames = protocol.createFrames({ textChunks, calls, stop, usage }, request);
  const { response } = request;
  response.writeHead(200, { 'content-type': protocol.contentType });
  for (const frame of isIncompleteStream ? frames.slice(0, -protocol.closingFrameCount) : frames) {
    if (response.destroyed) break;
    response.write(frame);
    if (chunkDelayMs) await delay(chunkDelayMs);
  }
  if (fail !== 'stall') response.end(fail === 'stream-error' ? protocol.errorFrame : undefined);
  return 'handled';
}
