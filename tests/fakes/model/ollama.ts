import { getSystemPrompt } from './chat-completions.ts';
import {
  assertOnlyKeys,
  assertRule,
  getBearerToken,
  isObject,
  type Protocol,
  type RecordedMessage,
} from './protocol.ts';

const createError = (status: number, message: string) => ({ status, json: { error: message } });
const formatJsonLine = (value: object) => `${JSON.stringify(value)}\n`;
const formatChunk = (message: object, extraFields = {}) =>
  formatJsonLine({ message: { role: 'assistant', content: '', ...message }, done: false, ...extraFields });

function parseMessage({ role, content, images, tool_calls }: any): RecordedMessage {
  assertRule(typeof content === 'string', 'content must be a string');
  const calls = tool_calls?.map(({ function: { name, arguments: input } }: any) => {
    assertRule(isObject(input), 'arguments must be an object');
    return { name, input };
  });
  // The protocol has no media type field.
  const attachments = images?.map((image: string) => {
    assertRule(!image.startsWith('data:'), 'illegal base64 data');
    return 'image/png';
  });
  return { role, text: content, ...(calls && { calls }), ...(attachments && { attachments }) };
}

export const ollama: Protocol = {
  basePath: '',
  chatPathPattern: /^\/api\/chat$/,
  contentType: 'application/x-ndjson',
  getApiKey: getBearerToken,
  closingFrameCount: 1,
  errorFrame: formatJsonLine({ error: 'an error was encountered while running the model' }),

  parseRequest({ body }) {
    assertOnlyKeys(body, 'model messages tools stream options truncate think keep_alive');
    // Ollama accepts a request without these options, but then silently truncates the prompt.
    assertRule(
      body.options?.num_ctx > 0 && body.truncate === false,
      'The context size is left to the default',
    );
    return {
      model: body.model,
      system: getSystemPrompt(body),
      tools: (body.tools ?? []).map((tool: any) => tool.function.name),
      messages: body.messages.filter(({ role }: any) => role !== 'system').map(parseMessage),
      replayedReasoningCount: body.messages.filter(({ thinking }: any) => thinking === 'Let me see.').length,
    };
  },

  createFrames: ({ textChunks, calls, stop, usage }) => [
    formatChunk({ thinking: 'Let me see.' }),
    ...textChunks.map((content) => formatChunk({ content })),
    ...calls.map(({ name, input }) =>
      formatChunk({ tool_calls: [{ function: { name, arguments: input } }] }),
    ),
    formatChunk(
      {},
      {
        done: true,
        done_reason: stop === 'length' ? stop : 'stop',
        prompt_eval_count: usage.prompt,
        eval_count: usage.output,
      },
    ),
  ],

  createBadRequest: (message) => createError(400, message),
  createErrorResponse: (errorKind) =>
    ({
      outage: createError(503, 'server busy, please try again'),
      'rate-limit': createError(429, 'too many requests'),
      quota: createError(429, 'you have reached your weekly usage limit'),
      overflow: createError(400, 'the input length exceeds the context length'),
      'bad-key': createError(401, 'unauthorized'),
      'no-model': createError(404, "model 'unknown' not found"),
    })[errorKind],

  handleOtherRequest: ({ path }, models) =>
    path === '/api/tags'
      ? { json: { models: [...models, 'nomic-embed-text'].map((name) => ({ name })) } }
      : undefined,
};
