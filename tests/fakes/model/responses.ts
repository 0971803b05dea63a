import { openAiErrors, parseFunctionNames, parseMediaType } from './chat-completions.ts';
import {
  assertOnlyKeys,
  assertRule,
  assertUnique,
  computeSignature,
  createVendorId,
  formatSseEvent,
  getBearerToken,
  type Protocol,
  type RecordedMessage,
  TOOL_NAME_PATTERN,
} from './protocol.ts';

function parseMessage({ role, content, id, phase }: any): RecordedMessage {
  assertRule(!id || phase, 'A replayed message must keep its phase');
  if (typeof content === 'string') return { role, text: content };
  const attachments = content.flatMap((part: any) => {
    if (part.type === 'input_image') return parseMediaType(part.image_url);
    if (part.type === 'input_file') return parseMediaType(part.file_data, /^application\/pdf$/);
    assertRule(
      part.type === (role === 'user' ? 'input_text' : 'output_text'),
      `Invalid content type ${part.type}`,
    );
    return [];
  });
  return {
    role,
    text: content.map((part: any) => part.text ?? '').join(''),
    ...(attachments.length > 0 && { attachments }),
  };
}

function parseInput({ input, model }: any): RecordedMessage[] {
  const messages: RecordedMessage[] = [];
  const pendingCallIds = new Set<string>();
  for (const [index, item] of input.entries()) {
    if (item.type === 'reasoning') {
      assertRule(
        item.encrypted_content === computeSignature(item.id, model),
        'The encrypted content could not be verified',
      );
      assertRule(input[index + 1]?.id, 'A reasoning item was provided without its required following item');
    } else if (item.type === 'function_call') {
      assertRule(item.call_id.length <= 64 && TOOL_NAME_PATTERN.test(item.name), 'Invalid call_id or name');
      pendingCallIds.add(item.call_id);
      if (messages.at(-1)?.role !== 'assistant') messages.push({ role: 'assistant', text: '' });
      const step = messages.at(-1)!;
      step.calls = [...(step.calls ?? []), { name: item.name, input: JSON.parse(item.arguments) }];
    } else if (item.type === 'function_call_output') {
      assertRule(pendingCallIds.delete(item.call_id), 'No tool call found for function call output');
      messages.push({ role: 'tool', text: item.output });
    } else messages.push(parseMessage(item));
  }
  assertRule(pendingCallIds.size === 0, 'No tool output found for function call');
  assertUnique(
    input.flatMap((item: any) => item.id ?? []),
    'Item ids',
  );
  return messages;
}

export const responses: Protocol = {
  ...openAiErrors,
  basePath: '/v1',
  chatPathPattern: /^\/v1\/responses$/,
  contentType: 'text/event-stream',
  getApiKey: getBearerToken,
  closingFrameCount: 1,
  errorFrame: formatSseEvent(
    { type: 'response.failed', response: { error: { code: 'server_error', message: 'It broke.' } } },
    true,
  ),

  parseRequest({ body }) {
    assertOnlyKeys(
      body,
      'model input instructions tools stream store include prompt_cache_key max_output_tokens',
    );
    assertRule((body.prompt_cache_key ?? '').length <= 64, 'prompt_cache_key is too long');
    for (const tool of body.tools ?? [])
      assertRule(tool.strict === false, 'The schema is not valid in strict mode');
    return {
      model: body.model,
      system: body.instructions ?? '',
      tools: parseFunctionNames(body.tools),
      messages: parseInput(body),
      replayedReasoningCount: body.input.filter((item: any) => item.type === 'reasoning').length,
    };
  },

  createFrames({ textChunks, calls, stop, usage }, { body }) {
    const id = createVendorId('rs_');
    const content = [{ type: 'output_text', text: textChunks.join(''), annotations: [] }];
    const output = [
      {
        type: 'reasoning',
        id,
        summary: [],
        encrypted_content: body.include ? computeSignature(id, body.model) : null,
      },
      ...(textChunks.length > 0
        ? [{ type: 'message', id: createVendorId('msg_'), role: 'assistant', phase: 'final_answer', content }]
        : []),
      ...calls.map(({ name, input }) => ({
        type: 'function_call',
        id: createVendorId('fc_'),
        call_id: createVendorId('call_'),
        name,
        arguments: JSON.stringify(input),
      })),
    ];
    const status = stop === 'done' ? 'completed' : 'incomplete';
    const reason = stop === 'length' ? 'max_output_tokens' : 'content_filter';
    const tokenCounts = {
      input_tokens: usage.prompt,
      output_tokens: usage.output,
      input_tokens_details: { cached_tokens: usage.cached },
    };
    return [
      { type: 'response.created', response: { status: 'in_progress', output: [] } },
      ...textChunks.map((delta) => ({ type: 'response.output_text.delta', output_index: 1, delta })),
      ...output.map((item, output_index) => ({ type: 'response.output_item.done', output_index, item })),
      {
        type: `response.${status}`,
        response: {
          status,
          output,
          usage: tokenCounts,
          incomplete_details: stop === 'done' ? null : { reason },
        },
      },
    ].map((event) => formatSseEvent(event, true));
  },

  handleOtherRequest({ path, raw }, models) {
    if (path === '/v1/audio/transcriptions') {
      const isSupportedFormat = /filename="\w+\.(flac|mp3|mp4|mpeg|mpga|m4a|ogg|wav|webm)"/.test(
        raw.toString('latin1'),
      );
      return isSupportedFormat
        ? { json: { text: 'Spoken words.' } }
        : openAiErrors.createBadRequest('Unsupported file format');
    }
    const data = [
      ...models.map((id) => ({ id, created: 1 })),
      { id: 'whisper-1' },
      { id: 'gpt-4o', shutdown_date: '2027-01-14' },
    ];
    return path === '/v1/models' ? { json: { object: 'list', data } } : undefined;
  },
};
