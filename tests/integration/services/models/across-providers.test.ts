import { LLMock } from '@copilotkit/aimock';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { type ModelMessage, PROVIDER_NAMES } from '../../../../domain/models/model.ts';
import { listConfiguredModels, transcribeAudio } from '../../../../services/models/configured-models.ts';
import {
  createModelHarness,
  createToolDefinition,
  createUserMessage,
  generateTestResponse,
  toStoredAssistantMessage,
} from '../../../support/model-harness.ts';
import { createTempContext } from '../../../support/temp-context.ts';

const CALLS = [
  { name: 'weather', input: { city: 'Oslo' } },
  { name: 'weather', input: { city: 'Lima' } },
];

test('a conversation with tool calls switches through every provider twice, also within a turn', async () => {
  const harnesses = await Promise.all(
    PROVIDER_NAMES.map((provider) =>
      createModelHarness({
        provider,
        respond: ({ messages }) => (messages.at(-1)?.role === 'tool' ? { text: 'Mild.' } : { calls: CALLS }),
      }),
    ),
  );
  const messages: ModelMessage[] = [];
  for (let turn = 0; turn < 12; turn++) {
    messages.push(createUserMessage(`Turn ${turn}`));
    for (const { model } of [harnesses[turn % 6]!, harnesses[(turn + 1) % 6]!])
      messages.push(toStoredAssistantMessage(await generateTestResponse(model, { messages })));
  }
  const lastRequest = harnesses[0]!.fake.requests.at(-1)!;
  expect(lastRequest.messages.filter(({ role }) => role === 'tool')).toHaveLength(24);
  expect(harnesses.map(({ fake }) => fake.requests.at(-1)!.replayedReasoningCount > 0)).not.toContain(false);
});

test.each(PROVIDER_NAMES)('%s makes a round trip through aimock', async (provider) => {
  const mock = new LLMock({ port: 0 });
  mock.on(
    { predicate: ({ messages }) => messages.some(({ role }) => role === 'tool') },
    { content: 'Mild in both cities today.' },
  );
  mock.onMessage('Hi', {
    toolCalls: CALLS.map(({ name, input }) => ({ name, arguments: JSON.stringify(input) })),
  });
  const url = await mock.start();
  onTestFinished(() => mock.stop());
  const env = {
    CONDUCTOR_PROVIDER: provider,
    CONDUCTOR_MODEL: 'test-model',
    CONDUCTOR_BASE_URL: url,
    CONDUCTOR_API_KEY: 'test-key',
  };
  const [model] = await listConfiguredModels(await createTempContext({ env }));
  const reply = await generateTestResponse(model!);
  expect(reply.calls).toEqual(CALLS);
  expect(
    (
      await generateTestResponse(model!, {
        messages: [createUserMessage('Hi'), toStoredAssistantMessage(reply)],
      })
    ).text,
  ).toBe('Mild in both cities today.');
  const { messages, tools } = mock.getLastRequest()!.body as any;
  expect(messages.slice(0, 2)).toMatchObject([{ role: 'system', content: 'Be brief.' }, { content: 'Hi' }]);
  expect(messages.flatMap((message: any) => message.tool_calls ?? [])).toHaveLength(2);
  expect(messages.slice(-2).map(({ role }: any) => role)).toEqual(['tool', 'tool']);
  expect(tools[0].function.name).toBe('weather');
});

test('any schema is accepted by Gemini through OpenRouter', async () => {
  const env = { CONDUCTOR_MODEL: 'google/gemini-3.8-flash' };
  const { model } = await createModelHarness(
    { provider: 'openrouter', respond: () => ({ text: 'Fine.' }) },
    { env },
  );
  const { schema } = fc.letrec<{ schema: object }>((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        {},
        { type: 'array' },
        { const: 1 },
        { enum: ['a', 2] },
        { type: ['array', 'null'] },
        { $ref: '#' },
        { $ref: '#/$defs/lost' },
        { type: 'string', format: 'uri' },
      ),
      fc.record({ type: fc.constant('array'), items: tie('schema') }),
      fc.record({
        properties: fc.dictionary(fc.constantFrom('a', 'const', 'type'), tie('schema')),
        required: fc.subarray(['a', 'b']),
      }),
      fc.dictionary(
        fc.constantFrom('anyOf', 'oneOf', 'allOf'),
        fc.array(tie('schema'), { minLength: 1, maxLength: 2 }),
        { maxKeys: 1 },
      ),
    ),
  }));
  const schemas = await fc.sample(schema, { seed: 4, numRuns: 128 });
  const tools = schemas.map((toolSchema, index) => createToolDefinition(`tool_${index}`, toolSchema));
  expect((await generateTestResponse(model, { tools })).text).toBe('Fine.');
});

test.each([
  ['openai', 'Spoken words.'],
  ['gemini', 'Spoken words.'],
  ['claude', undefined],
] as const)('%s transcribes a voice note as %s', async (provider, expectedText) => {
  const { context } = await createModelHarness({ provider, respond: () => ({}) });
  const audio = { name: 'voice.oga', mediaType: 'audio/ogg', base64: 'T2dnUw==' };
  expect(await transcribeAudio(context, audio, new AbortController().signal)).toBe(expectedText);
});
