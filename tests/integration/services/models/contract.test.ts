import { describe, expect, test } from 'vitest';
import { PROVIDER_NAMES } from '../../../../domain/models/model.ts';
import { createModelInspector } from '../../../../services/models/model-inspector.ts';
import { createModel } from '../../../../services/models/providers/create-model.ts';
import { listConfiguredEndpoints } from '../../../../services/models/providers/endpoint.ts';
import type { ScriptedResponse } from '../../../fakes/model.ts';
import {
  createModelHarness,
  createToolDefinition,
  createUserMessage,
  generateTestResponse,
  toStoredAssistantMessage,
} from '../../../support/model-harness.ts';

const CALLS = [
  { name: 'weather', input: { city: 'Zürich' } },
  { name: 'weather', input: { city: '東京' } },
];

describe.each(PROVIDER_NAMES)('%s', (provider) => {
  const createScriptedHarness = (script: ScriptedResponse) =>
    createModelHarness({ provider, respond: () => script });

  test('streams text and counts cached tokens separately', async () => {
    const cached = provider === 'ollama' ? 0 : 900;
    const { model, fake } = await createScriptedHarness({
      text: 'Grüezi 👋 there',
      usage: { prompt: 1000, cached, output: 7 },
    });
    const deltas: string[] = [];
    const reply = await generateTestResponse(model, {}, (delta) => deltas.push(delta));
    expect(deltas).toEqual(['Grüezi ', '👋 ', 'there']);
    expect(reply).toMatchObject({ text: 'Grüezi 👋 there', calls: [], stop: 'done' });
    expect(reply.usage).toEqual({ input: 1000 - cached, cacheRead: cached, cacheWrite: 0, output: 7 });
    expect(fake.requests).toMatchObject([
      { system: 'Be brief.', tools: ['weather'], messages: [{ text: 'Hi' }] },
    ]);
  });

  test('makes parallel calls, and replays them with their results and reasoning', async () => {
    const { model, fake } = await createScriptedHarness({ text: 'Looking.', calls: CALLS });
    const reply = await generateTestResponse(model);
    expect(reply.calls).toEqual(CALLS);
    await generateTestResponse(model, {
      messages: [createUserMessage('Hi'), toStoredAssistantMessage(reply)],
    });
    expect(fake.requests[1]?.replayedReasoningCount).toBe(1);
    expect(fake.requests[1]?.messages).toEqual([
      { role: 'user', text: 'Hi' },
      { role: 'assistant', text: 'Looking.', calls: CALLS },
      { role: 'tool', text: 'weather ran' },
      { role: 'tool', text: 'weather ran' },
    ]);
  });

  test('continues when the tools or the window change, and replays the steps made since', async () => {
    const { model, fake } = await createScriptedHarness({ calls: CALLS });
    const tools = [createToolDefinition('weather'), createToolDefinition('news')];
    const messages = [
      createUserMessage('Hi'),
      toStoredAssistantMessage(await generateTestResponse(model)),
      createUserMessage('More'),
    ];
    messages.push(toStoredAssistantMessage(await generateTestResponse(model, { messages, tools })));
    messages.push(toStoredAssistantMessage(await generateTestResponse(model, { messages, tools })));
    await generateTestResponse(model, { messages: messages.slice(2), tools });
    expect(fake.requests.map((request) => request.replayedReasoningCount)).toEqual(
      provider === 'claude' ? [0, 0, 1, 0] : [0, 1, 2, 2],
    );
  });

  test.each([
    ['outage', 'outcome-unknown'],
    ['cut', 'outcome-unknown'],
    ['empty', 'failed'],
    ['stream-error', 'outcome-unknown'],
    ['rate-limit', 'rate-limited'],
    ['quota', 'quota'],
    ['overflow', 'context-overflow'],
    ['bad-key', 'configuration'],
    ['no-model', 'configuration'],
  ] as const)('reports %s as %s after one request', async (fail, code) => {
    const { model, fake } = await createScriptedHarness({ fail });
    const retryAfterMs = fail === 'rate-limit' && provider !== 'ollama' ? 1000 : undefined;
    await expect(generateTestResponse(model)).rejects.toMatchObject({
      name: 'ConductorError',
      code,
      retryAfterMs,
    });
    expect(fake.requests).toHaveLength(1);
  });

  test('reports a refused connection', async () => {
    const { model, fake } = await createScriptedHarness({});
    fake.close();
    await expect(generateTestResponse(model)).rejects.toMatchObject({ code: 'connection-failed' });
  });

  test('stops streaming when the signal is aborted', async () => {
    const { model } = await createScriptedHarness({ fail: 'stall' });
    const abortController = new AbortController();
    await expect(
      generateTestResponse(model, {}, () => abortController.abort(), abortController.signal),
    ).rejects.toThrow('was stopped');
  });

  test('times out on an idle stream', async () => {
    const { context } = await createScriptedHarness({ fail: 'stall' });
    const [endpoint] = await listConfiguredEndpoints(context);
    const message = expect.stringContaining('sent nothing');
    await expect(
      generateTestResponse(createModel({ ...endpoint!, idleTimeoutMs: 100 })),
    ).rejects.toMatchObject({
      code: 'outcome-unknown',
      message,
    });
  });

  test('sends supported attachments, and a placeholder for the others', async () => {
    const { model, fake } = await createScriptedHarness({ text: 'Seen.' });
    const createAttachment = (mediaType: string, size = 8) => ({
      name: 'file',
      mediaType,
      base64: 'A'.repeat(size),
    });
    const files = [
      createAttachment('image/png'),
      createAttachment('application/pdf'),
      createAttachment('image/tiff'),
      createAttachment('image/jpeg', 6 * 2 ** 20),
    ];
    await generateTestResponse(model, { messages: [createUserMessage('Look', ...files)] });
    const { text, attachments } = fake.requests[0]!.messages[0]!;
    const supportsPdf = provider !== 'ollama' && provider !== 'compatible';
    expect(attachments).toEqual(supportsPdf ? ['image/png', 'application/pdf'] : ['image/png']);
    expect(text.match(/was left out/g)).toHaveLength(supportsPdf ? 2 : 3);
  });

  test('adapts unsupported tool names and schemas, and reports calls under the original names', async () => {
    const longName = `my.server/${'x'.repeat(70)}`;
    const tools = [
      createToolDefinition(longName, { properties: { tags: { type: 'array' } } }),
      createToolDefinition('odd', {
        properties: { 'filter[id]': { type: 'string' } },
        required: ['filter[id]'],
      }),
      createToolDefinition('either', {
        anyOf: [{ properties: { a: { const: 'x' } } }, { properties: { b: { type: ['number', 'null'] } } }],
      }),
      ...Array.from({ length: 150 }, (_, index) => createToolDefinition(`tool_${index}`)),
    ];
    const { model, fake } = await createModelHarness({
      provider,
      respond: (request) => ({ calls: [{ name: request.tools[0]!, input: {} }] }),
    });
    const reply = await generateTestResponse(model, { tools });
    expect(reply.calls).toEqual([{ name: longName, input: {} }]);
    expect(JSON.stringify(fake.requests[0]!.body)).toContain('filter[id]');
    await generateTestResponse(model, {
      tools,
      messages: [createUserMessage('Hi'), { ...toStoredAssistantMessage(reply), providerData: undefined }],
    });
  });

  test('lists the available models', async () => {
    const { context, fake } = await createModelHarness({
      provider,
      respond: () => ({}),
      models: ['one', 'two'],
    });
    expect(
      await createModelInspector(context).listModels({ provider, base_url: `${fake.url}/` }, fake.key),
    ).toEqual(['one', 'two']);
  });

  test('runs no call of a step that hit the output limit', async () => {
    const { model } = await createScriptedHarness({ text: 'So far', calls: CALLS, stop: 'length' });
    expect(await generateTestResponse(model)).toMatchObject({ text: 'So far', calls: [], stop: 'length' });
  });
});

const CACHED = { cache_control: { type: 'ephemeral' } };

test.each([
  ['claude', 'claude-x', { ...CACHED, system: [{ text: 'Be brief.', ...CACHED }] }, 2],
  ['openrouter', 'anthropic/claude-x', CACHED, 1],
  ['openrouter', 'openai/gpt-x', {}, 0],
  ['openai', 'gpt-x', { prompt_cache_key: 'chat-1' }, 0],
  ['compatible', 'claude-x', {}, 0],
] as const)(
  '%s gets its provider-specific cache fields for %s',
  async (provider, id, expectedFields, breakpointCount) => {
    const { model, fake } = await createModelHarness({
      provider,
      models: [id],
      respond: () => ({ text: 'Hi.' }),
    });
    await generateTestResponse(model);
    const { body } = fake.requests[0]!;
    expect(body).toMatchObject(expectedFields);
    expect(JSON.stringify(body).match(/cache_control/g) ?? []).toHaveLength(breakpointCount);
  },
);
