import { autocomplete, isCancel, password, select, text } from '@clack/prompts';
import { ConductorError } from '../../../domain/errors.ts';
import { PROVIDER_NAMES, type ProviderName } from '../../../domain/models/model.ts';
import { sanitizeForTerminal } from '../output.ts';

const PROVIDER_LABELS: Readonly<Record<ProviderName, string>> = {
  claude: 'Claude',
  openai: 'OpenAI',
  gemini: 'Gemini',
  ollama: 'Ollama, on this machine',
  openrouter: 'OpenRouter',
  compatible: 'Another Chat Completions server, such as LM Studio or vLLM',
};

async function awaitPrompt<T extends string>(prompt: Promise<T | symbol>): Promise<T> {
  const value = await prompt;
  if (isCancel(value)) throw new ConductorError('failed', 'Cancelled. Nothing was changed.');
  return value as T;
}

export function promptForProvider(initialValue: ProviderName | undefined): Promise<ProviderName> {
  const options = PROVIDER_NAMES.map((value) => ({ value, label: PROVIDER_LABELS[value] }));
  return awaitPrompt<ProviderName>(select({ message: 'Which provider?', options, initialValue }));
}

export function promptForBaseUrl(initialValue: string): Promise<string> {
  return awaitPrompt(
    text({
      message: "The server's address",
      placeholder: 'http://localhost:1234/v1',
      initialValue,
      validate: (input = '') =>
        /^\s*https?:\/\/\S/.test(input) ? undefined : 'Start with http:// or https://.',
    }),
  );
}

export function promptForApiKey(hint: string): Promise<string> {
  return awaitPrompt(password({ message: `API key (${hint})` }));
}

export function promptForModel(modelIds: readonly string[], defaultModel: string): Promise<string> {
  const message = 'Which model?';
  if (modelIds.length === 0) {
    return awaitPrompt(
      text({
        message,
        initialValue: defaultModel,
        validate: (input) => (input?.trim() ? undefined : 'Type its id.'),
      }),
    );
  }
  const sortedIds = modelIds.toSorted((a, b) => Number(b === defaultModel) - Number(a === defaultModel));
  const options = sortedIds.map((value) => ({ value, label: sanitizeForTerminal(value) }));
  return awaitPrompt(
    autocomplete({
      message,
      options,
      maxItems: 10,
      validate: (value) => (value ? undefined : 'Pick one from the list.'),
    }),
  );
}
