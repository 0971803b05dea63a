import Anthropic from '@anthropic-ai/sdk';
import type { AssistantMessage, Attachment, ModelMessage } from '../../../domain/models/model.ts';
import type { ProviderAdapter, ProviderConnection, ProviderResponse } from './adapter.ts';
import { classifyProviderError } from './classify-provider-error.ts';

type Block = Anthropic.ContentBlockParam;

const MAX_OUTPUT_TOKENS = 32_000;
const CACHE_CONTROL = { type: 'ephemeral' } as const;

export const anthropicMessagesAdapter: ProviderAdapter = {
  async generateResponse(connection, { system, tools, messages }, onText) {
    const stream = createClient(connection).messages.stream({
      model: connection.model,
      max_tokens: MAX_OUTPUT_TOKENS,
      // One cache breakpoint follows the last message. The other keeps the tools and system prompt cached
      // when the window moves.
      cache_control: CACHE_CONTROL,
      ...(system && { system: [{ type: 'text', text: system, cache_control: CACHE_CONTROL }] }),
      ...(tools.length > 0 && {
        tools: tools.map(({ name, description, schema }) => ({
          name,
          description,
          input_schema: { ...schema, type: 'object' as const },
        })),
      }),
      messages: messages.flatMap(toWireMessages),
    });
    stream.on('streamEvent', ({ type }) => {
      if (type === 'content_block_start') onText('');
    });
    const { content, stop_reason: reason, usage } = await stream.on('text', onText).finalMessage();
    if (reason === 'model_context_window_exceeded') throw classifyProviderError(connection, { body: reason });
    const blocks = content.flatMap(toBlockParams);
    const hasReplayableThinking = blocks.some(isThinkingBlock) && !isThinkingBlock(blocks.at(-1));
    return {
      text: content.map((block) => (block.type === 'text' ? block.text : '')).join(''),
      calls: blocks.filter((block) => block.type === 'tool_use').map(({ name, input }) => ({ name, input })),
      stop: toStopReason(reason),
      usage: {
        input: usage.input_tokens,
        cacheRead: usage.cache_read_input_tokens ?? 0,
        cacheWrite: usage.cache_creation_input_tokens ?? 0,
        output: usage.output_tokens,
      },
      replay: hasReplayableThinking ? blocks : undefined,
    };
  },

  async listModels(connection) {
    const { data } = await createClient(connection).models.list({ limit: 1000 });
    return data.filter(({ deprecated_at }) => !deprecated_at).map(({ id }) => id);
  },
};

function createClient({ apiKey, baseUrl, fetch }: ProviderConnection): Anthropic {
  return new Anthropic({ apiKey, authToken: null, baseURL: baseUrl, fetch, maxRetries: 0, logLevel: 'off' });
}

function toStopReason(reason: Anthropic.StopReason | null): ProviderResponse['stop'] {
  if (!reason) return undefined;
  if (reason === 'max_tokens') return 'length';
  return reason === 'refusal' ? 'refusal' : 'done';
}

function isThinkingBlock(block: Block | undefined): boolean {
  return block?.type === 'thinking' || block?.type === 'redacted_thinking';
}

function toBlockParams(block: Anthropic.ContentBlock): Block[] {
  switch (block.type) {
    case 'text':
      return toTextBlocks(block.text);
    case 'tool_use':
      return [{ type: 'tool_use', id: block.id, name: block.name, input: block.input }];
    case 'thinking':
    case 'redacted_thinking':
      return [block];
    default:
      return [];
  }
}

function toTextBlocks(text: string): Block[] {
  return text.trim() ? [{ type: 'text', text }] : [];
}

function toWireMessages(message: ModelMessage): Anthropic.MessageParam[] {
  if (message.role === 'user') {
    return [
      {
        role: 'user',
        content: [...message.attachments.map(toAttachmentBlock), ...toTextBlocks(message.text)],
      },
    ];
  }
  const content = (message.providerData?.data as Block[] | undefined) ?? toAssistantBlocks(message);
  const toolUses = content.filter((block) => block.type === 'tool_use');
  const results = message.calls.map(
    ({ id, result, failed }, index): Block => ({
      type: 'tool_result',
      tool_use_id: toolUses[index]?.id ?? id,
      content: result,
      ...(failed && { is_error: true }),
    }),
  );
  return [
    { role: 'assistant', content },
    ...(results.length > 0 ? [{ role: 'user' as const, content: results }] : []),
  ];
}

function toAssistantBlocks({ text, calls }: AssistantMessage): Block[] {
  return [
    ...toTextBlocks(text),
    ...calls.map(({ id, name, input }): Block => ({ type: 'tool_use', id, name, input })),
  ];
}

function toAttachmentBlock({ mediaType, base64: data }: Attachment): Block {
  if (mediaType === 'application/pdf') {
    return { type: 'document', source: { type: 'base64', media_type: mediaType, data } };
  }
  const imageMediaType = mediaType as Anthropic.Base64ImageSource['media_type'];
  return { type: 'image', source: { type: 'base64', media_type: imageMediaType, data } };
}
