import type { ModelSettings } from '../settings/settings.ts';
import type { ProviderName } from './model.ts';

export type ModelSelection = ModelSettings & { readonly provider: ProviderName };

/** A `ModelSelection` with the provider's defaults applied. */
interface ResolvedModelSelection {
  /** Empty if the provider has no default model. */
  readonly model: string;
  readonly baseUrl: string;
  /** The name of the secret that stores the API key. */
  readonly keyName: string;
  readonly hasKey: boolean;
  /** The page that issues API keys. Absent if the key is optional. */
  readonly apiKeyUrl: string | undefined;
}

/** Inspects and tests a model before it is configured. `apiKey` overrides the stored key. */
export interface ModelInspector {
  /** Returns the primary model, then the fallbacks. `apiKey` is the primary's key from the environment. */
  getFailoverChain(): Promise<readonly { readonly selection: ModelSelection; readonly apiKey?: string }[]>;
  inspect(selection: ModelSelection): Promise<ResolvedModelSelection>;
  listModels(selection: ModelSelection, apiKey?: string): Promise<readonly string[]>;
  /** Sends one minimal request that asks for a tool call. */
  probe(selection: ModelSelection, apiKey?: string): Promise<{ readonly calledTool: boolean }>;
}
