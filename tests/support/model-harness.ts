import { expect, onTestFinished } from 'vitest';
import type {
  AssistantMessage,
  Attachment,
  Model,
  ModelRequest,
  ModelResponse,
  ToolDefinition,
  UserMessage,
} from '../../domain/models/model.ts';
import { listConfiguredModels } from '../../services/models/configured-models.ts';
import { type FakeModelOptions, startFakeModel } from '../fakes/model.ts';
import { createTempContext, type TempContextOptions } from './temp-context.ts';

export const createToolDefinition = (
  name: string,
  schema: object = { properties: { city: { type: 'string' } } },
): ToolDefinition => ({
  name,
  description: `Does ${name}.`,
  schema: { type: 'object', ...schema },
});

export const createUserMessage = (text: string, ...attachments: Attachment[]): UserMessage => ({
  role: 'user',
  text,
  attachments,
});

let callCount = 0;

/** Converts a response to an assistant message with call results, after a JSON round trip as in the store. */
export function toStoredAssistantMessage({
  text,
  calls: requestedCalls,
  providerData,
}: ModelResponse): AssistantMessage {
  const completedCalls = requestedCalls.map((call) => ({
    ...call,
    id: `c${++callCount}`,
    result: `${call.name} ran`,
    failed: false,
  }));
  return JSON.parse(JSON.stringify({ role: 'assistant', text, calls: completedCalls, providerData }));
}

export function generateTestResponse(
  model: Model,
  request: Partial<ModelRequest> = {},
  onText = (_: string) => {},
  signal?: AbortSignal,
) {
  return model.generateResponse(
    {
      system: 'Be brief.',
      tools: [createToolDefinition('weather')],
      messages: [createUserMessage('Hi')],
      cacheKey: 'chat-1',
      ...request,
    },
    { signal: signal ?? new AbortController().signal, onText },
  );
}

/** Starts a fake model server that fails the test if it rejected any request. */
export async function startStrictFakeModel(options: FakeModelOptions) {
  const fake = await startFakeModel(options);
  onTestFinished(() => {
    fake.close();
    expect(fake.violations).toEqual([]);
  });
  return fake;
}

export async function createModelHarness(
  options: FakeModelOptions,
  { env, config }: TempContextOptions = {},
) {
  const fake = await startStrictFakeModel(options);
  const context = await createTempContext({ config, env: { ...fake.env, ...env } });
  return { fake, context, model: (await listConfiguredModels(context))[0]! };
}
