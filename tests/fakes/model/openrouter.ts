import {
  chatCompletions,
  formatChatChunk,
  getSystemPrompt,
  parseChatMessages,
  parseFunctionNames,
} from './chat-completions.ts';
import { assertOnlyKeys, assertRule, computeSignature, type Protocol, visitSchemas } from './protocol.ts';

const GEMINI_KEYWORDS =
  'anyOf default description enum example format items maxItems maxLength maxProperties maximum minItems minLength minProperties minimum nullable pattern properties propertyOrdering required title type';

const createError = (code: number, message: string, headers = {}) => ({
  status: code,
  headers,
  json: { error: { code, message } },
});
const formatReasoningChunk = (fields: object) =>
  formatChatChunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });

function validateGeminiSchema(schema: any) {
  assertOnlyKeys(schema, GEMINI_KEYWORDS);
  assertRule(typeof schema.type === 'string' || schema.anyOf, 'A schema must have one type');
  assertRule(
    (schema.enum ?? []).every((value: unknown) => typeof value === 'string'),
    'enum holds only strings',
  );
  for (const name of schema.required ?? [])
    assertRule(schema.properties?.[name], 'A required property is not defined');
}

export const openRouter: Protocol = {
  ...chatCompletions,
  basePath: '/api/v1',
  chatPathPattern: /^\/api\/v1\/chat\/completions$/,

  parseRequest({ body }) {
    assertOnlyKeys(body, 'model messages tools stream stream_options max_tokens cache_control');
    const functions = body.tools?.map((tool: any) => tool.function);
    if (body.model.includes('gemini'))
      for (const { parameters } of functions ?? []) visitSchemas(parameters, validateGeminiSchema);
    const details = body.messages.flatMap((message: any) => message.reasoning_details ?? []);
    for (const { text, signature } of details)
      assertRule(signature === computeSignature(text, body.model), 'Invalid signature in thinking block');
    return {
      model: body.model,
      system: getSystemPrompt(body),
      tools: parseFunctionNames(functions),
      messages: parseChatMessages(body.messages, true),
      replayedReasoningCount: details.length,
    };
  },

  createFrames: (step, request) => [
    ': OPENROUTER PROCESSING\n\n',
    formatReasoningChunk({ text: 'Let me ' }),
    formatReasoningChunk({ text: 'see.' }),
    formatReasoningChunk({ signature: computeSignature('Let me see.', request.body.model) }),
    ...chatCompletions.createFrames(step, request).slice(1),
  ],

  createBadRequest: (message) => createError(400, message),
  createErrorResponse: (errorKind) =>
    ({
      outage: { ...createError(502, 'Provider returned error'), status: 200 },
      'rate-limit': createError(429, 'Rate limit exceeded', { 'retry-after': '1' }),
      quota: createError(402, 'This request requires more credits.'),
      overflow: createError(400, "This endpoint's maximum context length is 128000 tokens."),
      'bad-key': createError(401, 'No auth credentials found'),
      'no-model': createError(400, 'unknown is not a valid model ID'),
    })[errorKind],

  handleOtherRequest({ path }, models) {
    const data = [
      ...models.map((id) => ({ id, supported_parameters: ['tools'] })),
      { id: 'plain', supported_parameters: [] },
    ];
    return path === '/api/v1/models' ? { json: { data } } : undefined;
  },
};
