// The package's Node entry would read any image string that names a file.
import { type ChatRequest, type ChatResponse, type Message, Ollama, type ToolCall } from 'ollama/browser';
import type { ModelMessage } from '../../../domain/models/model.ts';
import type { ProviderAdapter, ProviderConnection } from './adapter.ts';

export const ollamaChatAdapter: ProviderAdapter = {
  async generateResponse(connection, { system, tools, messages }, onText) {
    const request: ChatRequest & { stream: true; truncate: boolean } = {
      model: connection.model,
      stream: true,
      // By default, Ollama uses a small context window and silently truncates the input.
      options: { num_ctx: connection.contextTokens },
      truncate: false,
      tools: tools.map(({ name, description, schema }) => ({
        type: 'function',
        function: { name, description, parameters: schema },
      })),
      messages: [
        ...(system ? [{ role: 'system', content: system }] : []),
        ...messages.flatMap(toWireMessages),
      ],
    };
    const calls: ToolCall[] = [];
    let text = '';
    let thinking = '';
    let lastChunk: ChatResponse | undefined;
    for await (lastChunk of await createClient(connection).chat(request)) {
      const delta: Partial<Message> = { ...lastChunk.message };
      text += delta.content ?? '';
      thinking += delta.thinking ?? '';
      calls.push(...(delta.tool_calls ?? []));
      onText(delta.content ?? '');
    }
    return {
      text,
      calls: calls.map((call) => ({ name: call.function.name, input: call.function.arguments ?? {} })),
      stop: lastChunk?.done_reason === 'length' ? 'length' : 'done',
      usage: {
        input: lastChunk?.prompt_eval_count ?? 0,
        cacheRead: 0,
        cacheWrite: 0,
        output: lastChunk?.eval_count ?? 0,
      },
      replay: thinking && calls.length > 0 ? thinking : undefined,
    };
  },

  async listModels(connection) {
    const { models } = await createClient(connection).list();
    return models.map(({ name }) => name).filter((name) => !name.includes('embed'));
  },
};

function createClient({ baseUrl, apiKey, fetch }: ProviderConnection): Ollama {
  return new Ollama({ host: baseUrl, fetch, headers: apiKey ? { Authorization: `Bearer ${apiKey}` } : {} });
}

function toWireMessages(message: ModelMessage): Message[] {
  if (message.role === 'user') {
    const images = message.attachments.map(({ base64 }) => base64);
    return [{ role: 'user', content: message.text, ...(images.length > 0 && { images }) }];
  }
  const { text, calls, providerData } = message;
  const toolCalls = calls.map(({ name, input }) => ({ function: { name, arguments: input } }));
  return [
    {
      role: 'assistant',
      content: text,
      thinking: providerData?.data as string | undefined,
      ...(toolCalls.length > 0 && { tool_calls: toolCalls }),
    },
    ...calls.map(({ name, result }) => ({ role: 'tool', tool_name: name, content: result })),
  ];
}
