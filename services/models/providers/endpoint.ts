import { ConductorError } from '../../../domain/errors.ts';
import { PROVIDER_NAMES, type ProviderName } from '../../../domain/models/model.ts';
import type { ModelInspector, ModelSelection } from '../../../domain/models/model-inspector.ts';
import type { ModelSettings } from '../../../domain/settings/settings.ts';
import type { AppContext } from '../../app-context.ts';
import { readOAuthGrant } from '../../oauth/grants.ts';
import { GEMINI_SCOPES } from '../../oauth/providers.ts';
import type { ModelEndpoint } from './adapter.ts';
import { VENDORS } from './vendors.ts';

/**
 * Lists the primary model choice, then the fallbacks. CONDUCTOR_API_KEY applies only to the primary
 * configured at startup, not to one selected later.
 */
export async function listConfiguredChoices(
  context: AppContext,
): ReturnType<ModelInspector['getFailoverChain']> {
  const {
    fallbacks,
    provider: configuredProvider,
    model,
    base_url,
    context_tokens,
  } = context.config.getSettings().ai;
  const provider = configuredProvider ?? (await inferProvider(context, { base_url }));
  const { initialSettings, env } = context.config;
  const isPrimaryUnchanged =
    initialSettings.ai.provider === configuredProvider && initialSettings.ai.base_url === base_url;
  // CONDUCTOR_API_KEY is not sent to a provider inferred from a stored key, since it may belong to another.
  const apiKey =
    (isPrimaryUnchanged && (configuredProvider ?? base_url) && env.CONDUCTOR_API_KEY?.trim()) || undefined;
  return [
    ...(provider ? [{ selection: { provider, model, base_url, context_tokens }, apiKey }] : []),
    ...fallbacks.map((selection) => ({ selection })),
  ];
}

export async function listConfiguredEndpoints(context: AppContext): Promise<ModelEndpoint[]> {
  return Promise.all(
    (await listConfiguredChoices(context)).map(({ selection, apiKey }) =>
      resolveEndpoint(context, selection, apiKey),
    ),
  );
}

/** A `base_url` without a provider implies `compatible`, so that no vendor's API key is sent to that URL. */
async function inferProvider(
  { secrets }: AppContext,
  choice: ModelSettings,
): Promise<ProviderName | undefined> {
  if (choice.base_url) return 'compatible';
  for (const provider of PROVIDER_NAMES) {
    if (VENDORS[provider].key && (await secrets.get(`${provider}.apiKey`))) return provider;
  }
  return undefined;
}

export async function resolveEndpoint(
  context: AppContext,
  choice: ModelSelection,
  explicitApiKey?: string,
): Promise<ModelEndpoint> {
  const { provider } = choice;
  const vendor = VENDORS[provider];
  const envBaseUrl = vendor.baseUrlVariable && context.config.env[vendor.baseUrlVariable]?.trim();
  const baseUrl = normalizeBaseUrl(provider, choice.base_url || envBaseUrl || vendor.baseUrl || '');
  const apiKey =
    explicitApiKey ??
    (await context.secrets.get(getApiKeySecretName({ provider, baseUrl }))) ??
    (provider === 'compatible' ? undefined : await context.secrets.get(`${provider}.apiKey`));
  return {
    provider,
    model: choice.model?.trim() || vendor.defaultModel || '',
    baseUrl,
    apiKey,
    withAccessToken:
      provider === 'gemini' && !apiKey && isTrustedForOAuth(baseUrl)
        ? await createGoogleTokenRunner(context)
        : undefined,
    contextTokens: choice.context_tokens ?? vendor.contextTokens,
    idleTimeoutMs: vendor.isLocal ? 300_000 : 180_000,
  };
}

/**
 * The key for a non-default `baseUrl` is stored under its host, so that it does not overwrite another key.
 */
export function getApiKeySecretName({
  provider,
  baseUrl,
}: Pick<ModelEndpoint, 'provider' | 'baseUrl'>): string {
  return baseUrl !== VENDORS[provider].baseUrl && URL.canParse(baseUrl)
    ? `${provider}.${new URL(baseUrl).host}.apiKey`
    : `${provider}.apiKey`;
}

/**
 * The token also grants access to the owner's mail and files, so only Google and loopback hosts receive it.
 */
function isTrustedForOAuth(baseUrl: string): boolean {
  return (
    baseUrl === VENDORS.gemini.baseUrl || /^https?:\/\/(127\.0\.0\.1|localhost)(:\d+)?(\/|$)/.test(baseUrl)
  );
}

async function createGoogleTokenRunner(context: AppContext): Promise<ModelEndpoint['withAccessToken']> {
  const grant = await readOAuthGrant(context, 'google');
  if (!GEMINI_SCOPES.every((scope) => grant?.scopes?.includes(scope))) return undefined;
  const { createOAuthTokenProvider } = await import('../../oauth/token-provider.ts');
  return (request) => createOAuthTokenProvider(context).withToken('google', request);
}

/** Returns '' if `rawUrl` is not a valid URL. */
function normalizeBaseUrl(provider: ProviderName, rawUrl: string): string {
  const lacksScheme = !rawUrl.includes('://');
  const address = lacksScheme ? `http://${rawUrl}` : rawUrl;
  if (!URL.canParse(address)) return '';
  const url = new URL(address);
  if (lacksScheme && provider === 'ollama') url.port ||= '11434';
  return url.origin + VENDORS[provider].normalizeBasePath(url.pathname.replace(/\/+$/, ''));
}

/** Returns the endpoint's configuration error, if one is detectable without a request. */
export function validateEndpoint({
  provider,
  model,
  baseUrl,
  apiKey,
  withAccessToken,
}: ModelEndpoint): ConductorError | undefined {
  const { label, key } = VENDORS[provider];
  const createMissingSettingError = (settingLabel: string, variableName: string): ConductorError =>
    new ConductorError('configuration', `${label} has no ${settingLabel}.`, {
      hint: `Run \`conductor ai setup\`, or set ${variableName}.`,
    });
  if (!baseUrl.startsWith('http')) return createMissingSettingError('valid address', 'CONDUCTOR_BASE_URL');
  if (key && !apiKey && !withAccessToken) return createMissingSettingError('API key', key.variable);
  return model ? undefined : createMissingSettingError('model chosen', 'CONDUCTOR_MODEL');
}
