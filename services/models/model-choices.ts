import { join } from 'node:path';
import { z } from 'zod';
import type { ProviderName } from '../../domain/models/model.ts';
import type { ModelSelection } from '../../domain/models/model-inspector.ts';
import { parseConfigText, readConfigText } from '../../infrastructure/config/config-file.ts';
import { readState, writeState } from '../../store/state.ts';
import type { AppContext } from '../app-context.ts';

const savedChoiceSchema = z
  .object({ model: z.string(), base_url: z.string(), context_tokens: z.int() })
  .partial();

/** Returns the model settings last used with `provider`, so that switching back needs no prompts. */
export function getLastModelChoice(
  { db }: AppContext,
  provider: ProviderName,
): Promise<Partial<ModelSelection> | undefined> {
  return readState(db, `model:${provider}`, savedChoiceSchema);
}

/** Updates `ai` in one write, so that no request combines one provider's key with another's base URL. */
export async function savePrimaryModel(
  { db, config }: AppContext,
  choice: ModelSelection,
  previousChoice?: ModelSelection,
): Promise<void> {
  if (previousChoice) await writeState(db, `model:${previousChoice.provider}`, previousChoice);
  const file = join(config.homeDirectory, 'config.json');
  const { ai } = parseConfigText(readConfigText(file), file);
  const { provider, model, base_url, context_tokens } = choice;
  config.set('ai', { ...(ai as object | undefined), provider, model, base_url, context_tokens });
}

export function saveFallbackModel({ config }: AppContext, choice: ModelSelection): void {
  const otherFallbacks = config
    .getSettings()
    .ai.fallbacks.filter(
      ({ provider, model, base_url }) =>
        provider !== choice.provider || model !== choice.model || base_url !== choice.base_url,
    );
  config.set('ai.fallbacks', [...otherFallbacks, choice]);
}
