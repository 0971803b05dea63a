import { expect, onTestFinished, test, vi } from 'vitest';
import {
  describePrimaryModel,
  getFastModel,
  listConfiguredModels,
} from '../../../../services/models/configured-models.ts';
import {
  getApiKeySecretName,
  listConfiguredEndpoints,
  resolveEndpoint,
} from '../../../../services/models/providers/endpoint.ts';
import { readOAuthGrant, saveOAuthGrant } from '../../../../services/oauth/grants.ts';
import { GEMINI_SCOPES } from '../../../../services/oauth/providers.ts';
import { createOAuthTokenProvider } from '../../../../services/oauth/token-provider.ts';
import { startFakeOAuth } from '../../../fakes/oauth.ts';
import {
  createModelHarness,
  generateTestResponse,
  startStrictFakeModel,
} from '../../../support/model-harness.ts';
import { createTempContext } from '../../../support/temp-context.ts';

test.each([
  ['claude', 'http://h.test/v1/', 'http://h.test'],
  ['compatible', 'http://h.test:1234', 'http://h.test:1234/v1'],
  ['compatible', 'http://h.test/openai/v1/chat/completions', 'http://h.test/openai/v1'],
  ['openrouter', 'http://h.test/api/', 'http://h.test/api/v1'],
  ['gemini', 'http://h.test/v1beta', 'http://h.test'],
  ['ollama', 'http://h.test:11434/v1', 'http://h.test:11434'],
])('%s normalizes the base URL %s', async (provider, base_url, baseUrl) => {
  const context = await createTempContext({ config: { ai: { provider, base_url } } });
  expect(await listConfiguredEndpoints(context)).toMatchObject([{ baseUrl }]);
});

test("a vendor's key selects the provider, and the primary's key is not used for a fallback", async () => {
  expect(await describePrimaryModel(await createTempContext())).toBeUndefined();
  const inferred = await createTempContext({ env: { ANTHROPIC_API_KEY: 'vendor-key' } });
  expect(await describePrimaryModel(inferred)).toEqual({ provider: 'claude', model: 'claude-sonnet-5-6' });
  expect((await getFastModel(inferred))?.id).toBe('claude-haiku-5-5');

  const config = { ai: { provider: 'claude', fallbacks: [{ provider: 'openai' }] } };
  const [, fallback] = await listConfiguredEndpoints(
    await createTempContext({ config, env: { CONDUCTOR_API_KEY: 'primary' } }),
  );
  expect(fallback?.apiKey).toBeUndefined();
});

test('a missing key and a retired model each produce a hint', async () => {
  const options = { provider: 'claude' as const, respond: () => ({}), models: ['new'] };
  const keyless = await createModelHarness(options, { env: { CONDUCTOR_API_KEY: '' } });
  await expect(generateTestResponse(keyless.model)).rejects.toMatchObject({
    code: 'configuration',
    hint: expect.stringContaining('ANTHROPIC_API_KEY'),
  });
  const retired = await createModelHarness(options, { env: { CONDUCTOR_MODEL: 'claude-3-opus' } });
  await expect(generateTestResponse(retired.model)).rejects.toMatchObject({
    code: 'configuration',
    hint: expect.stringContaining('claude-sonnet-5-6'),
  });
});

test('Gemini uses the Google sign-in once it has the scopes', async () => {
  const google = await startFakeOAuth('google');
  onTestFinished(google.close);
  const fake = await startStrictFakeModel({
    provider: 'gemini',
    isAuthorized: google.isAuthorized,
    respond: () => ({ text: 'Hello.' }),
  });
  const context = await createTempContext({ env: { ...google.env, ...fake.env, CONDUCTOR_API_KEY: '' } });
  await createOAuthTokenProvider(context).withToken('google', async () => {});
  const grant = (await readOAuthGrant(context, 'google'))!;
  await saveOAuthGrant(context, 'google', { ...grant, scopes: [] });
  expect((await describePrimaryModel(context))?.problem).toContain('no API key');
  await saveOAuthGrant(context, 'google', { ...grant, scopes: [...GEMINI_SCOPES] });
  expect((await generateTestResponse((await listConfiguredModels(context))[0]!)).text).toBe('Hello.');
  expect(fake.requests[0]?.headers['x-goog-api-key']).toBeUndefined();
  const usesOAuth = async (base_url?: string) =>
    Boolean((await resolveEndpoint(context, { provider: 'gemini', base_url })).withAccessToken);
  expect([await usesOAuth(), await usesOAuth('https://gateway.test')]).toEqual([true, false]);
});

test('CONDUCTOR_API_KEY is not used after a switch to another provider', async () => {
  const context = await createTempContext({
    config: { ai: { provider: 'claude' } },
    env: { CONDUCTOR_API_KEY: 'for-claude' },
  });
  const listApiKeys = async () => (await listConfiguredEndpoints(context)).map(({ apiKey }) => apiKey);
  expect(await listApiKeys()).toEqual(['for-claude']);
  context.config.set('ai.provider', 'openai');
  expect(await listApiKeys()).toEqual([undefined]);
});

test('a key is used only for the endpoint that it was configured for', async () => {
  const context = await createTempContext({
    env: { CONDUCTOR_API_KEY: 'for-whom', ANTHROPIC_API_KEY: 'claude', CONDUCTOR_COMPATIBLE_API_KEY: 'any' },
  });
  expect(await listConfiguredEndpoints(context)).toMatchObject([{ provider: 'claude', apiKey: 'claude' }]);
  expect(
    (await resolveEndpoint(context, { provider: 'compatible', base_url: 'h.test' })).apiKey,
  ).toBeUndefined();

  const defaultEndpoint = { provider: 'openai' } as const;
  const gateway = { ...defaultEndpoint, base_url: 'https://gateway.test' };
  await context.secrets.set(getApiKeySecretName(await resolveEndpoint(context, defaultEndpoint)), 'own');
  await context.secrets.set(getApiKeySecretName(await resolveEndpoint(context, gateway)), 'gateway');
  expect((await resolveEndpoint(context, defaultEndpoint)).apiKey).toBe('own');
  expect((await resolveEndpoint(context, gateway)).apiKey).toBe('gateway');
});

test("OpenAI's environment variables are not sent to other servers", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ['OPENAI_API_KEY', 'OPENAI_ORG_ID', 'OPENAI_PROJECT_ID']) vi.stubEnv(name, 'canary');
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-gateway-key: canary');
  const { model, fake } = await createModelHarness({ respond: () => ({ text: 'Hi.' }) });
  await generateTestResponse(model);
  expect(JSON.stringify(fake.requests[0]!.headers)).not.toContain('canary');
});
