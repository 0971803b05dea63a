import { text } from 'node:stream/consumers';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import type { ProviderName } from '../../../domain/models/model.ts';
import type { ModelInspector, ModelSelection } from '../../../domain/models/model-inspector.ts';
import {
  getLastModelChoice,
  saveFallbackModel,
  savePrimaryModel,
} from '../../../services/models/model-choices.ts';
import type { Cli } from '../cli.ts';
import {
  EXIT_CODES,
  formatTable,
  type OutputOptions,
  printResult,
  printToStderr,
  printToStdout,
} from '../output.ts';
import {
  promptForApiKey,
  promptForBaseUrl,
  promptForModel,
  promptForProvider,
} from '../terminal/model-prompts.ts';

export interface ModelSetupOptions {
  readonly provider?: ProviderName;
  readonly model?: string;
  readonly baseUrl?: string;
  readonly keyStdin?: boolean;
  readonly fallback?: boolean;
  readonly test?: boolean;
  /** Reuses a configured base URL and API key without prompting. */
  readonly switching?: boolean;
}

/**
 * Configures provider, API key and model, prompting for missing values. Saves nothing if the model probe
 * fails.
 */
export async function setUpModel(cli: Cli, options: ModelSetupOptions = {}): Promise<void> {
  const context = await cli.getContext();
  const access = await cli.host.getModelInspector(context);
  const chain = (await access.getFailoverChain()).map(({ selection }) => selection);
  const canPrompt = cli.isInteractive && !options.keyStdin;
  if (!options.fallback) assertModelNotSetByEnvironment(cli);
  if (!options.provider && !canPrompt) {
    throw new ConductorError('invalid', 'Name the provider, as in `conductor ai setup claude --key-stdin`.');
  }
  const provider = options.provider ?? (await promptForProvider(chain[0]?.provider));
  const previousChoice =
    chain.find((entry) => entry.provider === provider) ?? (await getLastModelChoice(context, provider));
  let choice: ModelSelection = {
    ...previousChoice,
    provider,
    base_url: options.baseUrl?.trim() ?? previousChoice?.base_url,
  };
  if (canPrompt && provider === 'compatible' && !options.baseUrl && !(options.switching && choice.base_url)) {
    choice = { ...choice, base_url: (await promptForBaseUrl(choice.base_url ?? '')).trim() };
  }

  const modelInfo = await access.inspect(choice);
  if (choice.base_url && modelInfo.baseUrl) choice = { ...choice, base_url: modelInfo.baseUrl };
  const stdinKey = options.keyStdin ? parseApiKey(await text(process.stdin)) : undefined;
  const { apiKey, modelIds } = canPrompt
    ? await promptForValidApiKey(access, choice, options)
    : { apiKey: stdinKey, modelIds: [] };
  const model =
    options.model ?? (canPrompt ? await promptForModel(modelIds, modelInfo.model) : modelInfo.model);
  if (!model)
    throw new ConductorError(
      'invalid',
      `Name the model too, as in \`conductor ai setup ${provider} MODEL\`.`,
    );
  choice = { ...choice, model: model.trim() };

  if (options.test !== false) {
    printToStderr(`Trying ${model}...`);
    const { calledTool } = await access.probe(choice, apiKey);
    if (!calledTool) printToStderr(NO_TOOL_CALL_MESSAGE);
  }
  if (apiKey) await context.secrets.set(modelInfo.keyName, apiKey);
  if (apiKey && (await context.secrets.get(modelInfo.keyName)) !== apiKey) {
    printToStderr('The key is stored, but another one in the environment is used in its place.');
  }
  if (options.fallback) saveFallbackModel(context, choice);
  else await savePrimaryModel(context, choice, chain[0]);
  printToStdout(
    options.fallback
      ? `Added ${provider} ${model} as a fallback.`
      : `Using ${provider} ${model} from the next message on.`,
  );
}

/**
 * Environment variables override config.json, and CONDUCTOR_API_KEY would be sent to the new primary
 * provider.
 */
function assertModelNotSetByEnvironment({ env }: Cli): void {
  const setVariables = ['PROVIDER', 'MODEL', 'BASE_URL', 'API_KEY']
    .map((name) => `CONDUCTOR_${name}`)
    .filter((name) => env[name]?.trim());
  if (setVariables.length === 0) return;
  throw new ConductorError(
    'configuration',
    `The model is set by the environment (${setVariables.join(', ')}).`,
    {
      hint: 'Change it there, or unset that first.',
    },
  );
}

/** Prompts until the provider accepts the key, validating it with a free request for the model list. */
async function promptForValidApiKey(
  access: ModelInspector,
  choice: ModelSelection,
  { switching, test }: ModelSetupOptions,
): Promise<{ apiKey?: string; modelIds: readonly string[] }> {
  const { hasKey, apiKeyUrl } = await access.inspect(choice);
  const hint = hasKey ? 'Enter keeps the present one' : apiKeyUrl ? `from ${apiKeyUrl}` : 'Enter for none';
  let shouldPrompt = choice.provider !== 'ollama' && !(switching && (hasKey || !apiKeyUrl));
  for (; ; shouldPrompt = true) {
    const input = shouldPrompt ? await promptForApiKey(hint) : '';
    let apiKey: string | undefined;
    try {
      apiKey = input.trim() ? parseApiKey(input) : undefined;
      return { apiKey, modelIds: test === false ? [] : await access.listModels(choice, apiKey) };
    } catch (error) {
      const { code, message } = toConductorError(error);
      if (code === 'connection-failed') throw error;
      printToStderr(message);
      // Some servers do not list models. The caller still probes the model.
      if (code !== 'configuration' || !/\bkey\b/.test(message)) return { apiKey, modelIds: [] };
    }
  }
}

/** Extracts the key from `input`, which may have quotes, a `Bearer` prefix or an .env assignment. */
function parseApiKey(input: string): string {
  const key = input
    .trim()
    .replace(/^(export )?[A-Z_]+_KEY=|^Bearer /, '')
    .replace(/^(['"])(.*)\1$/, '$2');
  if (/^[!-~]+$/.test(key)) return key;
  throw new ConductorError(
    'configuration',
    'That is not an API key: it is empty, or holds spaces or unusual characters.',
  );
}

const NO_TOOL_CALL_MESSAGE = 'It answered, but did not call the tool that it was asked to.';

export async function testModels(cli: Cli, options: OutputOptions): Promise<void> {
  const context = await cli.getContext();
  const access = await cli.host.getModelInspector(context);
  const chain = await access.getFailoverChain();
  if (chain.length === 0)
    throw new ConductorError('configuration', 'No model is set up yet.', {
      hint: 'Run `conductor ai setup`.',
    });

  const results = await Promise.all(
    chain.map(async ({ selection, apiKey }) => {
      const { model } = await access.inspect(selection);
      const outcome = await access.probe(selection, apiKey).then(
        ({ calledTool }) => ({
          ok: true,
          detail: calledTool ? 'It answers and calls tools.' : NO_TOOL_CALL_MESSAGE,
        }),
        (error) => ({ ok: false, detail: context.secrets.redact(toConductorError(error).messageWithHint) }),
      );
      return { provider: selection.provider, model, ...outcome };
    }),
  );
  printResult(options, results, () =>
    formatTable(
      results.map(({ provider, model, ok, detail }) => [ok ? 'ok' : 'FAILED', provider, model, detail]),
    ),
  );
  if (results.some(({ ok }) => !ok)) process.exitCode = EXIT_CODES.failed;
}
