import type { ProviderName } from '../../../domain/models/model.ts';

/** Each protocol has an adapter in the file of the same name. */
export type WireProtocol =
  'anthropic-messages' | 'openai-responses' | 'gemini-content' | 'ollama-chat' | 'chat-completions';

interface Vendor {
  readonly label: string;
  readonly protocol: WireProtocol;
  readonly baseUrl?: string;
  /** The vendor's environment variable that overrides `baseUrl`. */
  readonly baseUrlVariable?: string;
  /**
   * Converts the path of a configured URL, without trailing slashes, to the base path that the SDK expects.
   */
  readonly normalizeBasePath: (path: string) => string;
  /** Absent if the API key is optional. */
  readonly key?: { readonly variable: string; readonly page: string };
  readonly defaultModel?: string;
  readonly fastModel?: string;
  readonly contextTokens: number;
  readonly attachmentMediaTypes: RegExp;
  readonly supportsTranscription?: boolean;
  /** Whether the server may be self-hosted on slow hardware. */
  readonly isLocal?: boolean;
}

const IMAGE_OR_PDF_PATTERN = /^(image\/(png|jpeg|gif|webp)|application\/pdf)$/;

function normalizeOpenAiPath(path: string, root = '/v1'): string {
  return root.startsWith(path) ? root : path.replace(/\/(chat\/completions|responses|models)$/, '');
}

export const VENDORS: Readonly<Record<ProviderName, Vendor>> = {
  claude: {
    label: 'Claude',
    attachmentMediaTypes: IMAGE_OR_PDF_PATTERN,
    protocol: 'anthropic-messages',
    baseUrl: 'https://api.anthropic.com',
    baseUrlVariable: 'ANTHROPIC_BASE_URL',
    normalizeBasePath: (path) => path.replace(/\/v1(\/messages)?$/, ''),
    key: { variable: 'ANTHROPIC_API_KEY', page: 'https://platform.claude.com/settings/keys' },
    defaultModel: 'claude-sonnet-5-6',
    fastModel: 'claude-haiku-5-5',
    contextTokens: 200_000,
  },
  openai: {
    label: 'OpenAI',
    attachmentMediaTypes: IMAGE_OR_PDF_PATTERN,
    supportsTranscription: true,
    protocol: 'openai-responses',
    baseUrl: 'https://api.openai.com/v1',
    baseUrlVariable: 'OPENAI_BASE_URL',
    normalizeBasePath: normalizeOpenAiPath,
    key: { variable: 'OPENAI_API_KEY', page: 'https://platform.openai.com/api-keys' },
    defaultModel: 'gpt-6.1-terra',
    fastModel: 'gpt-6-luna',
    contextTokens: 200_000,
  },
  gemini: {
    label: 'Gemini',
    attachmentMediaTypes: /^(image\/(png|jpeg|webp|heic|heif)|application\/pdf)$/,
    supportsTranscription: true,
    protocol: 'gemini-content',
    baseUrl: 'https://generativelanguage.googleapis.com',
    baseUrlVariable: 'GOOGLE_GEMINI_BASE_URL',
    normalizeBasePath: (path) => path.replace(/\/v1(beta)?(\/openai|\/models)?$/, ''),
    key: { variable: 'GEMINI_API_KEY', page: 'https://aistudio.google.com/apikey' },
    defaultModel: 'gemini-flash-latest',
    fastModel: 'gemini-flash-lite-latest',
    contextTokens: 1_000_000,
  },
  ollama: {
    label: 'Ollama',
    attachmentMediaTypes: /^image\/(png|jpeg|webp)$/,
    protocol: 'ollama-chat',
    baseUrl: 'http://127.0.0.1:11434',
    baseUrlVariable: 'OLLAMA_HOST',
    normalizeBasePath: (path) => path.replace(/\/(v1|api|api\/chat)$/, ''),
    defaultModel: 'qwen3',
    contextTokens: 32_768,
    isLocal: true,
  },
  openrouter: {
    label: 'OpenRouter',
    attachmentMediaTypes: IMAGE_OR_PDF_PATTERN,
    protocol: 'chat-completions',
    baseUrl: 'https://openrouter.ai/api/v1',
    normalizeBasePath: (path) => normalizeOpenAiPath(path, '/api/v1'),
    key: { variable: 'OPENROUTER_API_KEY', page: 'https://openrouter.ai/settings/keys' },
    defaultModel: 'anthropic/claude-sonnet-5.6',
    fastModel: 'anthropic/claude-haiku-5.5',
    contextTokens: 128_000,
  },
  compatible: {
    label: 'The model server',
    attachmentMediaTypes: /^image\/(png|jpeg|gif|webp)$/,
    protocol: 'chat-completions',
    normalizeBasePath: normalizeOpenAiPath,
    contextTokens: 32_768,
    isLocal: true,
  },
};
