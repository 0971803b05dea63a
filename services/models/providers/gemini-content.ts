import {
  type Content,
  type GenerateContentResponseUsageMetadata,
  GoogleGenAI,
  type Part,
} from '@google/genai';
import { ConductorError } from '../../../domain/errors.ts';
import type { AssistantMessage, Attachment, ModelMessage } from '../../../domain/models/model.ts';
import {
  PLACEHOLDER_THOUGHT_SIGNATURE,
  type ProviderAdapter,
  type ProviderConnection,
  type ProviderResponse,
} from './adapter.ts';

const NON_CHAT_MODEL_PATTERN = /tts|image|banana|live|audio|robotics|computer-use/;
const FAILURE_REASON_PATTERN = /MALFORMED|UNEXPECTED|TOO_MANY|MISSING|OTHER/;
const REFUSAL_REASON_PATTERN = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE/;

export const geminiContentAdapter: ProviderAdapter = {
  async generateResponse(connection, { system, tools, messages }, onText) {
    const functionDeclarations = tools.map(({ name, description, schema }) => ({
      name,
      description,
      parametersJsonSchema: schema,
    }));
    const stream = await createClient(connection).models.generateContentStream({
      model: connection.model,
      contents: messages.flatMap(toWireMessages),
      config: {
        systemInstruction: system || undefined,
        tools: tools.length > 0 ? [{ functionDeclarations }] : undefined,
      },
    });
    const parts: Part[] = [];
    let stop: ProviderResponse['stop'];
    let tokenCounts: GenerateContentResponseUsageMetadata = {};
    for await (const { candidates, usageMetadata, promptFeedback } of stream) {
      const { content, finishReason } = candidates?.[0] ?? {};
      onText('');
      for (const part of content?.parts ?? []) {
        onText(getVisibleText(part));
        appendPart(parts, part);
      }
      if (finishReason) stop = toStopReason(finishReason);
      if (promptFeedback?.blockReason) stop = 'refusal';
      tokenCounts = usageMetadata ?? tokenCounts;
    }
    const cacheRead = tokenCounts.cachedContentTokenCount ?? 0;
    return {
      text: parts.map(getVisibleText).join(''),
      calls: parts.flatMap(({ functionCall: call }) =>
        call ? [{ name: call.name ?? '', input: call.args ?? {} }] : [],
      ),
      stop,
      usage: {
        input: (tokenCounts.promptTokenCount ?? 0) - cacheRead,
        cacheRead,
        cacheWrite: 0,
        output: (tokenCounts.candidatesTokenCount ?? 0) + (tokenCounts.thoughtsTokenCount ?? 0),
      },
      replay: parts.some((part) => part.thoughtSignature) ? parts : undefined,
    };
  },

  async listModels(connection) {
    const { page } = await createClient(connection).models.list({ config: { pageSize: 1000 } });
    return page
      .filter(
        ({ name = '', supportedActions }) =>
          supportedActions?.includes('generateContent') && !NON_CHAT_MODEL_PATTERN.test(name),
      )
      .map(({ name = '' }) => name.replace('models/', ''));
  },

  async transcribeAudio(connection, audio) {
    const { text } = await createClient(connection).models.generateContent({
      model: connection.model,
      contents: [
        toInlinePart(audio),
        { text: 'Write down exactly what is said, in its own language, and nothing else.' },
      ],
    });
    return text ?? '';
  },
};

/**
 * Without an API key the SDK searches the machine for Google credentials, so OAuth passes a placeholder key.
 */
function createClient({ apiKey, accessToken, baseUrl, fetch: baseFetch }: ProviderConnection): GoogleGenAI {
  const fetchWithAccessToken: typeof fetch = (input, init) => {
    const headers = new Headers(init?.headers);
    headers.delete('x-goog-api-key');
    headers.set('authorization', `Bearer ${accessToken}`);
    return baseFetch(input, { ...init, headers });
  };
  return new GoogleGenAI({
    vertexai: false,
    apiKey: apiKey ?? 'signed-in',
    httpOptions: { baseUrl, apiVersion: 'v1beta', fetch: accessToken ? fetchWithAccessToken : baseFetch },
  });
}

function toStopReason(reason: string): ProviderResponse['stop'] {
  if (reason === 'MAX_TOKENS' || reason === 'CONTINUATION') return 'length';
  if (REFUSAL_REASON_PATTERN.test(reason)) return 'refusal';
  if (FAILURE_REASON_PATTERN.test(reason))
    throw new ConductorError('failed', `Gemini gave no usable answer (${reason}).`);
  return 'done';
}

const getVisibleText = (part: Part): string => (part.thought ? '' : (part.text ?? ''));

/** Concatenates consecutive text parts. A part with a thought signature is kept unchanged. */
function appendPart(parts: Part[], part: Part): void {
  const isPlainText = (candidate: Part): boolean =>
    candidate.text !== undefined && !candidate.thought && !candidate.thoughtSignature;
  const last = parts.at(-1);
  if (!isPlainText(part)) parts.push(part);
  else if (last && isPlainText(last)) last.text = getVisibleText(last) + getVisibleText(part);
  else if (part.text) parts.push({ text: part.text });
}

function toInlinePart({ mediaType, base64 }: Attachment): Part {
  return { inlineData: { mimeType: mediaType, data: base64 } };
}

function toWireMessages(message: ModelMessage): Content[] {
  if (message.role === 'user')
    return [{ role: 'user', parts: [...message.attachments.map(toInlinePart), { text: message.text }] }];
  const parts = (message.providerData?.data as Part[] | undefined) ?? toAssistantParts(message);
  const functionCalls = parts.flatMap((part) => part.functionCall ?? []);
  const results = message.calls.map(({ name, result, failed }, index) => ({
    functionResponse: {
      id: functionCalls[index]?.id,
      name: functionCalls[index]?.name ?? name,
      response: failed ? { error: result } : { output: result },
    },
  }));
  return [{ role: 'model', parts }, ...(results.length > 0 ? [{ role: 'user', parts: results }] : [])];
}

function toAssistantParts({ text, calls }: AssistantMessage): Part[] {
  return [
    ...(text ? [{ text }] : []),
    ...calls.map(({ name, input }, index) => ({
      functionCall: { name, args: input },
      ...(index === 0 && { thoughtSignature: PLACEHOLDER_THOUGHT_SIGNATURE }),
    })),
  ];
}
