import type OpenAI from 'openai';
import type { AssistantMessage, Attachment, ModelMessage } from '../../../domain/models/model.ts';
import { type ProviderAdapter, type ProviderResponse, parseJsonOrText } from './adapter.ts';
import { classifyProviderError } from './classify-provider-error.ts';
import { createOpenAiClient, toDataUrl, toTokenUsage } from './openai-client.ts';

type InputItem = OpenAI.Responses.ResponseInputItem;
type OutputItem = OpenAI.Responses.ResponseOutputItem;

/** The model list includes speech, image and embedding models, and has no field for the model type. */
const NON_CHAT_MODEL_PATTERN =
  /audio|realtime|transcribe|tts|whisper|image|dall-e|sora|embedding|moderation|search|instruct|babbage|davinci/;

export const openAiResponsesAdapter: ProviderAdapter = {
  async generateResponse(connection, { system, tools, messages, cacheKey }, onText) {
    const stream = await createOpenAiClient(connection).responses.create({
      model: connection.model,
      stream: true,
      // Nothing is stored server-side, so encrypted reasoning is resent with each request.
      store: false,
      ...(!connection.model.startsWith('gpt-4') && { include: ['reasoning.encrypted_content'] }),
      prompt_cache_key: cacheKey.slice(-64),
      instructions: system || undefined,
      ...(tools.length > 0 && {
        tools: tools.map(({ name, description, schema }) => ({
          type: 'function' as const,
          name,
          description,
          parameters: schema,
          strict: false,
        })),
      }),
      input: messages.flatMap(toWireItems),
    });
    const items: OutputItem[] = [];
    let text = '';
    let finalResponse: OpenAI.Responses.Response | undefined;
    for await (const event of stream) {
      if (event.type === 'error') throw classifyProviderError(connection, { body: event });
      if (event.type === 'response.failed')
        throw classifyProviderError(connection, { body: event.response.error });
      if (event.type === 'response.completed' || event.type === 'response.incomplete')
        finalResponse = event.response;
      if ('output_index' in event) onText('');
      if (event.type === 'response.output_item.done') items.push(event.item);
      if (event.type === 'response.output_text.delta' || event.type === 'response.refusal.delta') {
        text += event.delta;
        onText(event.delta);
      }
    }
    const usage = finalResponse?.usage;
    return {
      text,
      calls: items
        .filter((item) => item.type === 'function_call')
        .map((call) => ({ name: call.name, input: parseJsonOrText(call.arguments) })),
      stop: finalResponse && toStopReason(finalResponse),
      usage: toTokenUsage(usage?.input_tokens, usage?.output_tokens, usage?.input_tokens_details),
      replay: isReplayable(items) ? items : undefined,
    };
  },

  async listModels(connection) {
    const { data } = await createOpenAiClient(connection).models.list();
    return data
      .filter(
        (model) =>
          !NON_CHAT_MODEL_PATTERN.test(model.id) && !('shutdown_date' in model && model.shutdown_date),
      )
      .sort((a, b) => b.created - a.created)
      .map(({ id }) => id);
  },

  async transcribeAudio(connection, { mediaType, base64 }) {
    // The API infers the audio format from the file name.
    const subtype = /\/(?:x-)?(\w+)/.exec(mediaType)?.[1];
    const file = new File([Buffer.from(base64, 'base64')], `audio.${subtype}`, { type: mediaType });
    const { text } = await createOpenAiClient(connection).audio.transcriptions.create({
      model: 'gpt-4o-mini-transcribe',
      file,
    });
    return text;
  },
};

function toStopReason({
  status,
  incomplete_details: details,
}: OpenAI.Responses.Response): ProviderResponse['stop'] {
  if (status !== 'incomplete') return 'done';
  return details?.reason === 'content_filter' ? 'refusal' : 'length';
}

/** A reasoning item can be replayed only with its `encrypted_content` and the item that followed it. */
function isReplayable(items: readonly OutputItem[]): boolean {
  const hasAllReasoningContent = items.every((item) => item.type !== 'reasoning' || item.encrypted_content);
  return hasAllReasoningContent && items.length > 0 && items.at(-1)?.type !== 'reasoning';
}

function toWireItems(message: ModelMessage): InputItem[] {
  if (message.role === 'user') {
    return [
      {
        role: 'user',
        content: [{ type: 'input_text', text: message.text }, ...message.attachments.map(toAttachmentPart)],
      },
    ];
  }
  const items = (message.providerData?.data as InputItem[] | undefined) ?? toAssistantItems(message);
  const functionCalls = items.filter((item) => item.type === 'function_call');
  const outputs = message.calls.map(
    ({ id, result }, index): InputItem => ({
      type: 'function_call_output',
      call_id: functionCalls[index]?.call_id ?? id,
      output: result,
    }),
  );
  return [...items, ...outputs];
}

function toAssistantItems({ text, calls }: AssistantMessage): InputItem[] {
  return [
    ...(text ? [{ role: 'assistant' as const, content: text }] : []),
    ...calls.map(
      ({ id, name, input }): InputItem => ({
        type: 'function_call',
        call_id: id,
        name,
        arguments: JSON.stringify(input),
      }),
    ),
  ];
}

function toAttachmentPart(attachment: Attachment): OpenAI.Responses.ResponseInputContent {
  return attachment.mediaType === 'application/pdf'
    ? { type: 'input_file', filename: attachment.name, file_data: toDataUrl(attachment) }
    : { type: 'input_image', image_url: toDataUrl(attachment), detail: 'auto' };
}
