import {
  assertOnlyKeys,
  assertPlainObjectRoot,
  assertRule,
  assertUnique,
  computeSignature,
  createVendorId,
  formatSseEvent,
  getBearerToken,
  IMAGE_TYPE_PATTERN,
  isObject,
  type Protocol,
  type RecordedMessage,
  splitInHalf,
  TOOL_NAME_PATTERN,
} from './protocol.ts';

const createErrorBody = (type: string, message: string) => ({ type: 'error', error: { type, message } });
const createError = (status: number, type: string, message: string, headers = {}) => ({
  status,
  headers,
  json: createErrorBody(type, message),
});
const toBlocks = (content: any): any[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;
const getBlocksByType = (message: any, type: string) =>
  toBlocks(message?.content ?? []).filter((block) => block.type === type);
const extractText = (content: any) =>
  toBlocks(content ?? [])
    .map((block) => block.text ?? '')
    .join('');

/** A thinking block's signature covers the system prompt, the tools and the first `messageCount` messages. */
const computeThinkingSignature = (body: any, messageCount: number) =>
  computeSignature(body.system, body.tools, body.messages.slice(0, messageCount));

function validateBlock(block: any) {
  if (block.type === 'text')
    assertRule(block.text.trim(), 'text content blocks must contain non-whitespace text');
  if (block.type === 'tool_result')
    assertRule(!block.is_error || block.content, 'content cannot be empty if is_error');
  if (block.type === 'document')
    assertRule(block.source.media_type === 'application/pdf', 'document must be a PDF');
  if (block.type === 'image') {
    assertRule(IMAGE_TYPE_PATTERN.test(block.source.media_type), 'image.source.media_type is not supported');
    assertRule(block.source.data.length <= 5 * 2 ** 20, 'image exceeds 5 MB maximum');
  }
  if (block.type === 'tool_use') {
    assertRule(
      /^[\w-]+$/.test(block.id) && TOOL_NAME_PATTERN.test(block.name),
      'tool_use id or name does not match its pattern',
    );
    assertRule(isObject(block.input), 'tool_use.input must be a dictionary');
  }
}

function parseMessage(body: any, index: number): RecordedMessage[] {
  const message = body.messages[index];
  const blocks = toBlocks(message.content);
  assertRule(blocks.length > 0, 'messages must have non-empty content');
  blocks.forEach(validateBlock);
  const results = getBlocksByType(message, 'tool_result');
  const toolUseIds = getBlocksByType(body.messages[index - 1], 'tool_use').map((block) => block.id);
  const leadingResultIds = blocks.slice(0, results.length).map((block) => block.tool_use_id);
  assertRule(
    toolUseIds.toSorted().join() === leadingResultIds.toSorted().join(),
    'each tool_use needs one tool_result, first in the next message',
  );
  const text = extractText(blocks);
  if (message.role === 'assistant') {
    assertRule(
      blocks.at(-1).type !== 'thinking',
      'The final block in an assistant message cannot be thinking',
    );
    for (const block of getBlocksByType(message, 'thinking')) {
      assertRule(
        block.signature === computeThinkingSignature(body, index),
        'This thinking block is bound to a different conversation',
      );
    }
    const calls = getBlocksByType(message, 'tool_use').map(({ name, input }) => ({ name, input }));
    return [{ role: 'assistant', text, ...(calls.length > 0 && { calls }) }];
  }
  const attachments = blocks.flatMap((block) => block.source?.media_type ?? []);
  const messages: RecordedMessage[] = results.map((block) => ({
    role: 'tool',
    text: extractText(block.content),
  }));
  if (blocks.length > results.length)
    messages.push({ role: 'user', text, ...(attachments.length > 0 && { attachments }) });
  return messages;
}

export const anthropic: Protocol = {
  basePath: '',
  chatPathPattern: /^\/v1\/messages$/,
  contentType: 'text/event-stream',
  getApiKey: getBearerToken,
  closingFrameCount: 2,
  errorFrame: formatSseEvent(createErrorBody('overloaded_error', 'Overloaded'), true),

  parseRequest({ body, headers, raw }) {
    assertOnlyKeys(
      body,
      'model max_tokens messages system tools tool_choice stream cache_control thinking output_config metadata',
    );
    assertRule(
      headers['anthropic-version'] && body.max_tokens > 0,
      'anthropic-version and max_tokens are required',
    );
    assertRule(
      !/(?<!\\)\\ud[89a-f]/.test(raw.toString()),
      'The request body is not valid JSON: lone surrogate',
    );
    assertRule(body.messages[0]?.role === 'user', 'The first message must use the user role');
    assertRule(body.messages.at(-1).role === 'user', 'This model does not support assistant prefill');
    const tools: any[] = body.tools ?? [];
    for (const tool of tools) {
      assertRule(TOOL_NAME_PATTERN.test(tool.name), 'tool name does not match its pattern');
      assertPlainObjectRoot(tool.input_schema);
      for (const key of Object.keys(tool.input_schema.properties ?? {}))
        assertRule(/^[a-zA-Z0-9_.-]{1,64}$/.test(key), 'Property keys should match their pattern');
    }
    toBlocks(body.system ?? []).forEach(validateBlock);
    const listBlocksByType = (type: string) =>
      body.messages.flatMap((message: any) => getBlocksByType(message, type));
    assertUnique(
      tools.map((tool) => tool.name),
      'Tool names',
    );
    assertUnique(
      listBlocksByType('tool_use').map((block: any) => block.id),
      'tool_use ids',
    );
    return {
      model: body.model,
      system: extractText(body.system),
      tools: tools.map((tool) => tool.name),
      messages: body.messages.flatMap((_: unknown, index: number) => parseMessage(body, index)),
      replayedReasoningCount: listBlocksByType('thinking').length,
    };
  },

  createFrames({ textChunks, calls, stop, usage }, { body }) {
    const blocks: [object, object[]][] = calls.map(({ name, input }) => [
      { type: 'tool_use', id: createVendorId('toolu_'), name, input: {} },
      splitInHalf(JSON.stringify(input)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    ]);
    if (textChunks.length > 0)
      blocks.unshift([{ type: 'text', text: '' }, textChunks.map((text) => ({ type: 'text_delta', text }))]);
    blocks.unshift([
      { type: 'thinking', thinking: '', signature: '' },
      [{ type: 'signature_delta', signature: computeThinkingSignature(body, body.messages.length) }],
    ]);
    const stopReasons = {
      done: calls.length > 0 ? 'tool_use' : 'end_turn',
      length: 'max_tokens',
      refusal: 'refusal',
    };
    const tokenCounts = {
      input_tokens: usage.prompt - usage.cached,
      cache_read_input_tokens: usage.cached,
      output_tokens: 1,
    };
    const message = {
      id: createVendorId('msg_'),
      type: 'message',
      role: 'assistant',
      model: body.model,
      content: [],
    };
    return [
      { type: 'message_start', message: { ...message, stop_reason: null, usage: tokenCounts } },
      ...blocks.flatMap(([content_block, deltas], index) => [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      {
        type: 'message_delta',
        delta: { stop_reason: stopReasons[stop] },
        usage: { output_tokens: usage.output },
      },
      { type: 'message_stop' },
    ].map((event) => formatSseEvent(event, true));
  },

  createBadRequest: (message) => createError(400, 'invalid_request_error', message),
  createErrorResponse: (errorKind) =>
    ({
      outage: createError(529, 'overloaded_error', 'Overloaded'),
      'rate-limit': createError(429, 'rate_limit_error', 'This request would exceed your rate limit.', {
        'retry-after': '1',
      }),
      quota: createError(
        400,
        'invalid_request_error',
        'Your credit balance is too low to access the Anthropic API.',
      ),
      overflow: createError(
        400,
        'invalid_request_error',
        'prompt is too long: 210000 tokens > 200000 maximum',
      ),
      'bad-key': createError(401, 'authentication_error', 'invalid bearer token'),
      'no-model': createError(404, 'not_found_error', 'model: unknown'),
    })[errorKind],

  handleOtherRequest({ path }, models) {
    if (path !== '/v1/models') return undefined;
    const data = [
      ...models.map((id) => ({ id, lifecycle: 'active' })),
      { id: 'claude-opus-4-5', lifecycle: 'deprecated', deprecated_at: '2026-11-22T00:00:00Z' },
    ];
    return { json: { data, has_more: false } };
  },
};
