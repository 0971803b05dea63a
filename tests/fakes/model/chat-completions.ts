import {
  assertArraysHaveItems,
  assertOnlyKeys,
  assertPlainObjectRoot,
  assertRule,
  assertUnique,
  createVendorId,
  formatSseEvent,
  getBearerToken,
  IMAGE_TYPE_PATTERN,
  type Protocol,
  type ProviderErrorKind,
  type RecordedMessage,
  splitInHalf,
  TOOL_NAME_PATTERN,
} from './protocol.ts';

const createError = (status: number, code: string | null, message: string, headers = {}) => ({
  status,
  headers,
  json: { error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', code } },
});

export const openAiErrors = {
  createBadRequest: (message: string) => createError(400, null, message),
  createErrorResponse: (errorKind: ProviderErrorKind) =>
    ({
      outage: createError(503, null, 'The server is overloaded.'),
      'rate-limit': createError(429, 'rate_limit_exceeded', 'Rate limit reached for requests.', {
        'retry-after': '1',
      }),
      quota: createError(429, 'insufficient_quota', 'You exceeded your current quota.'),
      overflow: createError(
        400,
        'context_length_exceeded',
        'Your input exceeds the context window of this model.',
      ),
      'bad-key': createError(401, 'invalid_api_key', 'Incorrect API key provided.'),
      'no-model': createError(
        404,
        'model_not_found',
        'The model does not exist or you do not have access to it.',
      ),
    })[errorKind],
};

/** Validates function definitions by the rules common to both OpenAI protocols, and returns their names. */
export function parseFunctionNames(functions: any[] | undefined): string[] {
  assertRule(
    !functions || (functions.length > 0 && functions.length <= 128),
    'tools must hold 1 to 128 entries',
  );
  const names = (functions ?? []).map(({ name, parameters }) => {
    assertRule(TOOL_NAME_PATTERN.test(name), 'function name does not match its pattern');
    assertPlainObjectRoot(parameters);
    assertArraysHaveItems(parameters);
    return name;
  });
  assertUnique(names, 'Function names');
  return names;
}

export function parseMediaType(url: string, allowedPattern = IMAGE_TYPE_PATTERN) {
  const type = /^data:([^;]+);base64,/.exec(url)?.[1] ?? '';
  assertRule(allowedPattern.test(type), 'Unsupported image or file type');
  return type;
}

function parseUserMessage({ content }: any, acceptsFiles: boolean): RecordedMessage {
  assertRule(content?.length > 0, 'user content must not be empty');
  if (typeof content === 'string') return { role: 'user', text: content };
  const attachments = content.flatMap((part: any) => {
    if (part.type === 'image_url') return parseMediaType(part.image_url.url);
    if (part.type === 'file' && acceptsFiles)
      return parseMediaType(part.file.file_data, /^application\/pdf$/);
    assertRule(part.type === 'text', `Unknown content part ${part.type}`);
    return [];
  });
  return { role: 'user', text: content.map((part: any) => part.text ?? '').join(''), attachments };
}

export function parseChatMessages(messages: any[], acceptsFiles: boolean): RecordedMessage[] {
  let pendingCallIds: string[] = [];
  const parsedMessages = messages.flatMap((message, index): RecordedMessage[] => {
    if (message.role === 'tool') {
      assertRule(
        pendingCallIds.includes(message.tool_call_id),
        'A tool message must answer a preceding tool call',
      );
      assertRule(typeof message.content === 'string', 'tool content must be a string');
      pendingCallIds = pendingCallIds.filter((id) => id !== message.tool_call_id);
      return [{ role: 'tool', text: message.content }];
    }
    assertRule(pendingCallIds.length === 0, 'tool_calls must be followed by a tool message for each id');
    if (message.role === 'user') return [parseUserMessage(message, acceptsFiles)];
    if (message.role === 'system' && index === 0) return [];
    assertRule(message.role === 'assistant', `Unexpected role ${message.role}`);
    assertRule(
      message.tool_calls ? message.tool_calls.length > 0 : message.content,
      'assistant message is empty',
    );
    const calls = message.tool_calls?.map(({ id, function: { name, arguments: text } }: any) => {
      assertRule(
        id.length <= 40 && TOOL_NAME_PATTERN.test(name),
        'tool call id is too long, or its name is not valid',
      );
      pendingCallIds.push(id);
      return { name, input: JSON.parse(text) };
    });
    assertUnique(pendingCallIds, 'Tool call ids');
    return [{ role: 'assistant', text: message.content ?? '', ...(calls && { calls }) }];
  });
  assertRule(pendingCallIds.length === 0, 'tool_calls must be followed by a tool message for each id');
  assertRule(
    parsedMessages.length > 0 && parsedMessages.at(-1)?.role !== 'assistant',
    'The last message must be from a user or a tool',
  );
  return parsedMessages;
}

export const formatChatChunk = (delta: object, finish_reason: string | null = null) =>
  formatSseEvent({
    id: 'chatcmpl-1',
    object: 'chat.completion.chunk',
    choices: [{ index: 0, delta, finish_reason }],
  });

export const getSystemPrompt = (body: any) =>
  body.messages[0]?.role === 'system' ? body.messages[0].content : '';

export const chatCompletions: Protocol = {
  ...openAiErrors,
  basePath: '/v1',
  chatPathPattern: /^\/v1\/chat\/completions$/,
  contentType: 'text/event-stream',
  getApiKey: getBearerToken,
  closingFrameCount: 3,
  errorFrame: formatSseEvent({ error: { code: 502, message: 'Provider disconnected' } }),

  parseRequest({ body }) {
    assertOnlyKeys(body, 'model messages tools tool_choice stream stream_options max_tokens');
    for (const message of body.messages)
      assertOnlyKeys(message, 'role content tool_calls tool_call_id reasoning_content');
    const messagesWithReasoning = body.messages.filter((message: any) => message.reasoning_content);
    for (const message of messagesWithReasoning)
      assertRule(message.reasoning_content === 'Let me see.', 'reasoning_content was changed');
    return {
      model: body.model,
      system: getSystemPrompt(body),
      tools: parseFunctionNames(body.tools?.map((tool: any) => tool.function)),
      messages: parseChatMessages(body.messages, false),
      replayedReasoningCount: messagesWithReasoning.length,
    };
  },

  createFrames({ textChunks, calls, stop, usage }, { body }) {
    const finishReasons = {
      done: calls.length > 0 ? 'tool_calls' : 'stop',
      length: 'length',
      refusal: 'content_filter',
    };
    const tokenCounts = {
      prompt_tokens: usage.prompt,
      completion_tokens: usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
    };
    return [
      formatChatChunk({ role: 'assistant', content: null, reasoning_content: 'Let me see.' }),
      ...textChunks.map((content) => formatChatChunk({ content })),
      ...calls.flatMap(({ name, input }, index) => [
        formatChatChunk({
          tool_calls: [
            { index, id: createVendorId('call_'), type: 'function', function: { name, arguments: '' } },
          ],
        }),
        ...splitInHalf(JSON.stringify(input)).map((part) =>
          formatChatChunk({ tool_calls: [{ index, function: { arguments: part } }] }),
        ),
      ]),
      formatChatChunk({}, finishReasons[stop]),
      formatSseEvent({ choices: [], usage: body.stream_options?.include_usage ? tokenCounts : null }),
      'data: [DONE]\n\n',
    ];
  },

  handleOtherRequest: ({ path }, models) =>
    path === '/v1/models' ? { json: { object: 'list', data: models.map((id) => ({ id })) } } : undefined,
};
