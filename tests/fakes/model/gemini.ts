import {
  assertArraysHaveItems,
  assertOnlyKeys,
  assertPlainObjectRoot,
  assertRule,
  assertUnique,
  computeSignature,
  formatSseEvent,
  isObject,
  type Protocol,
  type RecordedMessage,
} from './protocol.ts';

const createError = (code: number, status: string, message: string, details: object[] = []) => ({
  status: code,
  json: { error: { code, status, message, details } },
});
const createQuotaError = (quotaId: string, ...extraDetails: object[]) =>
  createError(429, 'RESOURCE_EXHAUSTED', 'You exceeded your current quota.', [
    { violations: [{ quotaId }] },
    ...extraDetails,
  ]);
const parseModelName = (path: string) => /models\/([^:]+)/.exec(path)![1]!;
const extractText = (parts: any[] = []) => parts.map((part) => part.text ?? '').join('');
const getPartFields = (content: any, field: string): any[] =>
  content?.parts.flatMap((part: any) => part[field] ?? []) ?? [];
const createCandidateResponse = (parts: object[], extraFields = {}) => ({
  candidates: [{ content: { role: 'model', parts }, ...extraFields }],
});

function parseContent(contents: any[], index: number, model: string): RecordedMessage[] {
  const content = contents[index];
  const { role, parts } = content;
  assertRule(parts?.length > 0, 'contents.parts must not be empty');
  for (const part of parts) {
    assertRule(part.text !== '' || part.thoughtSignature, 'A part must have one initialized field');
    assertRule(
      [undefined, computeSignature(model), 'skip_thought_signature_validator'].includes(
        part.thoughtSignature,
      ),
      'Corrupted thought signature',
    );
  }
  const results = getPartFields(content, 'functionResponse');
  const joinNames = (list: any[]) => list.map(({ name }) => name).join();
  assertRule(
    joinNames(getPartFields(contents[index - 1], 'functionCall')) === joinNames(results),
    'Function responses must match the function calls just before',
  );
  if (results.length > 0)
    return results.map(({ response }) => ({ role: 'tool', text: response.output ?? response.error }));
  if (role === 'user') {
    const attachments = getPartFields(content, 'inlineData').map(({ mimeType }) => mimeType);
    for (const type of attachments)
      assertRule(/^(image\/(png|jpeg|webp|hei[cf])|application\/pdf)$/.test(type), 'Unsupported MIME type');
    return [{ role, text: extractText(parts), ...(attachments.length > 0 && { attachments }) }];
  }
  const calls = getPartFields(content, 'functionCall').map(({ name, args }) => ({ name, input: args }));
  if (calls.length === 0) return [{ role: 'assistant', text: extractText(parts) }];
  assertRule(
    calls.every(({ input }) => isObject(input)),
    'args must be an object',
  );
  assertRule(
    parts.find((part: any) => part.functionCall).thoughtSignature,
    'Function call is missing a thought_signature',
  );
  assertRule(
    contents[index - 1]?.role === 'user',
    'A function call turn must follow a user or function response turn',
  );
  return [{ role: 'assistant', text: extractText(parts), calls }];
}

export const gemini: Protocol = {
  basePath: '',
  chatPathPattern: /^\/v1beta\/models\/[^:]+:streamGenerateContent$/,
  contentType: 'text/event-stream',
  getApiKey: ({ headers }) => headers['x-goog-api-key'] as string | undefined,
  closingFrameCount: 1,
  errorFrame: formatSseEvent(createError(503, 'UNAVAILABLE', 'The model is overloaded.').json),

  parseRequest({ body, path }) {
    assertOnlyKeys(body, 'contents systemInstruction tools toolConfig generationConfig');
    assertRule(body.contents.at(-1).role === 'user', 'The last turn must be from the user');
    const model = parseModelName(path);
    const tools = (body.tools?.[0].functionDeclarations ?? []).map(({ name, parametersJsonSchema }: any) => {
      assertRule(/^[a-zA-Z_][\w.:-]{0,127}$/.test(name), 'Invalid function name');
      assertPlainObjectRoot(parametersJsonSchema);
      assertArraysHaveItems(parametersJsonSchema);
      return name;
    });
    assertUnique(tools, 'Function names');
    return {
      model,
      system: extractText(body.systemInstruction?.parts),
      tools,
      messages: body.contents.flatMap((_: unknown, index: number) =>
        parseContent(body.contents, index, model),
      ),
      replayedReasoningCount: body.contents.filter((content: any) =>
        getPartFields(content, 'thoughtSignature').includes(computeSignature(model)),
      ).length,
    };
  },

  createFrames({ textChunks, calls, stop, usage }, { path }) {
    const [first = { text: '' }, ...rest] = calls.map(({ name, input }) => ({
      functionCall: { name, args: input },
    }));
    const finishReason = { done: 'STOP', length: 'MAX_TOKENS', refusal: 'SAFETY' }[stop];
    const thoughtTokenCount = usage.output >> 1;
    const usageMetadata = {
      promptTokenCount: usage.prompt,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output - thoughtTokenCount,
      thoughtsTokenCount: thoughtTokenCount,
    };
    return [
      ...textChunks.map((text) => createCandidateResponse([{ text }])),
      createCandidateResponse([
        { ...first, thoughtSignature: computeSignature(parseModelName(path)) },
        ...rest,
      ]),
      { ...createCandidateResponse([{ text: '' }], { finishReason }), usageMetadata },
    ].map((chunk) => formatSseEvent(chunk));
  },

  createBadRequest: (message) => createError(400, 'INVALID_ARGUMENT', message),
  createErrorResponse: (errorKind) =>
    ({
      outage: createError(503, 'UNAVAILABLE', 'The model is overloaded.'),
      'rate-limit': createQuotaError('GenerateRequestsPerMinutePerProjectPerModel', { retryDelay: '1s' }),
      quota: createQuotaError('GenerateRequestsPerDayPerProjectPerModel'),
      overflow: createError(
        400,
        'INVALID_ARGUMENT',
        'The input token count (1200000) exceeds the maximum number of tokens allowed.',
      ),
      'bad-key': createError(400, 'INVALID_ARGUMENT', 'API key not valid. Please pass a valid API key.'),
      'no-model': createError(404, 'NOT_FOUND', 'models/unknown is not found for API version v1beta.'),
    })[errorKind],

  handleOtherRequest({ path, body }, models) {
    if (
      path.endsWith(':generateContent') &&
      getPartFields(body.contents[0], 'inlineData')[0]?.mimeType.startsWith('audio/')
    ) {
      return { json: createCandidateResponse([{ text: 'Spoken words.\n' }], { finishReason: 'STOP' }) };
    }
    const createModelEntry = (name: string, method = 'generateContent') => ({
      name: `models/${name}`,
      supportedGenerationMethods: [method],
    });
    return path === '/v1beta/models'
      ? {
          json: {
            models: [
              ...models.map((name) => createModelEntry(name)),
              createModelEntry('embedder', 'embedContent'),
            ],
          },
        }
      : undefined;
  },
};
