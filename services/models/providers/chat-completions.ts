import type OpenAI from 'openai';
import type { AssistantMessage, Attachment, ModelMessage } from '../../../domain/models/model.ts';
import { PLACEHOLDER_THOUGHT_SIGNATURE, type ProviderAdapter } from './adapter.ts';
import { accumulateChatStream, type ChatReplay } from './chat-stream.ts';
import { createOpenAiClient, toDataUrl } from './openai-client.ts';

type Message = OpenAI.ChatCompletionMessageParam;

const PLACEHOLDER_EXTRA_CONTENT = { google: { thought_signature: PLACEHOLDER_THOUGHT_SIGNATURE } };

/** The adapter for OpenRouter and any other server that implements the Chat Completions API. */
export const chatCompletionsAdapter: ProviderAdapter = {
  async generateResponse(connection, { system, tools, messages }, onText) {
    const { provider, model } = connection;
    const needsCacheControl = provider === 'openrouter' && model.includes('claude');
    const { data: stream, response } = await createOpenAiClient(connection)
      .chat.completions.create({
        model,
        stream: true,
        stream_options: { include_usage: true },
        ...(needsCacheControl && { cache_control: { type: 'ephemeral' } }),
        ...(tools.length > 0 && {
          tools: tools.map(({ name, description, schema }) => ({
            type: 'function' as const,
            function: { name, description, parameters: schema },
          })),
        }),
        messages: [
          ...(system ? [{ role: 'system' as const, content: system }] : []),
          ...messages.flatMap((message) => toWireMessages(message, model)),
        ],
      })
      .withResponse();
    // Some servers return a non-streaming JSON body, which may be an error despite status 200.
    const isJsonResponse = response.headers.get('content-type')?.startsWith('application/json');
    return accumulateChatStream(connection, isJsonResponse ? [await response.json()] : stream, onText);
  },

  async listModels(connection) {
    const client = createOpenAiClient(connection);
    const { data } = await client.models.list();
    const models: readonly { id: string; supported_parameters?: string[] }[] = data;
    return models
      .filter((model) => model.supported_parameters?.includes('tools') ?? true)
      .map(({ id }) => id);
  },
};

function toWireMessages(message: ModelMessage, model: string): Message[] {
  if (message.role === 'assistant') return toAssistantWireMessages(message, model);
  const { text, attachments } = message;
  if (attachments.length === 0) return [{ role: 'user', content: text }];
  return [{ role: 'user', content: [{ type: 'text', text }, ...attachments.map(toAttachmentPart)] }];
}

function toAssistantWireMessages({ text, calls, providerData }: AssistantMessage, model: string): Message[] {
  const replay = providerData?.data as ChatReplay | undefined;
  const needsPlaceholderSignature = !replay && model.includes('gemini');
  const toolCalls = calls.map(({ id, name, input }, index) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: JSON.stringify(input) },
    ...(needsPlaceholderSignature && index === 0 && { extra_content: PLACEHOLDER_EXTRA_CONTENT }),
    ...replay?.calls[index],
  }));
  return [
    {
      role: 'assistant',
      content: text || null,
      ...(calls.length > 0 && { tool_calls: toolCalls }),
      ...replay?.fields,
    },
    ...calls.map(
      ({ id, result }, index): Message => ({
        role: 'tool',
        tool_call_id: toolCalls[index]?.id ?? id,
        content: result,
      }),
    ),
  ];
}

function toAttachmentPart(attachment: Attachment): OpenAI.ChatCompletionContentPart {
  return attachment.mediaType === 'application/pdf'
    ? { type: 'file', file: { filename: attachment.name, file_data: toDataUrl(attachment) } }
    : { type: 'image_url', image_url: { url: toDataUrl(attachment) } };
}
