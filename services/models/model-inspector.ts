import { ConductorError } from '../../domain/errors.ts';
import type { ModelInspector } from '../../domain/models/model-inspector.ts';
import type { AppContext } from '../app-context.ts';
import { createModel } from './providers/create-model.ts';
import {
  getApiKeySecretName,
  listConfiguredChoices,
  resolveEndpoint,
  validateEndpoint,
} from './providers/endpoint.ts';
import { withProviderConnection } from './providers/provider-connection.ts';
import { VENDORS } from './providers/vendors.ts';

const LIST_TIMEOUT_MS = 20_000;
const PROBE_TOOL = {
  name: 'confirm',
  description: 'Confirms that tools work.',
  schema: { type: 'object', properties: { ok: { type: 'boolean' } } },
};

export function createModelInspector(context: AppContext): ModelInspector {
  return {
    getFailoverChain: () => listConfiguredChoices(context),

    async inspect(choice) {
      const endpoint = await resolveEndpoint(context, choice);
      const { model, baseUrl, apiKey, withAccessToken } = endpoint;
      const apiKeyUrl = VENDORS[choice.provider].key?.page;
      return {
        model,
        baseUrl,
        apiKeyUrl,
        keyName: getApiKeySecretName(endpoint),
        hasKey: Boolean(apiKey ?? withAccessToken),
      };
    },

    async listModels(choice, apiKey) {
      const endpoint = await resolveEndpoint(context, { ...choice, model: 'any model' }, apiKey);
      const error = validateEndpoint(endpoint);
      if (error) throw error;
      return withProviderConnection(endpoint, AbortSignal.timeout(LIST_TIMEOUT_MS), (adapter, connection) =>
        adapter.listModels(connection),
      );
    },

    async probe(choice, apiKey) {
      const text = 'Call the confirm tool.';
      const { calls, stop } = await createModel(
        await resolveEndpoint(context, choice, apiKey),
      ).generateResponse(
        {
          system: '',
          tools: [PROBE_TOOL],
          messages: [{ role: 'user', text, attachments: [] }],
          cacheKey: 'probe',
        },
        { signal: new AbortController().signal, onText() {} },
      );
      if (stop === 'refusal') throw new ConductorError('failed', 'The model declined the test request.');
      return { calledTool: calls.some(({ name }) => name === PROBE_TOOL.name) };
    },
  };
}
