import { ConductorError } from '../../domain/errors.ts';
import type { ModelCaller, ModelResponse } from '../../domain/models/model.ts';
import type { AppContext } from '../app-context.ts';
import { listConfiguredModels } from './configured-models.ts';
import { callAuxiliaryModel } from './usage-tracking.ts';

function getReplyText(reply: ModelResponse): string {
  if (reply.stop === 'done') return reply.text;
  if (reply.stop === 'refusal') throw new ConductorError('denied', 'The model declined.');
  throw new ConductorError('context-overflow', "The model's answer was cut short.", {
    hint: 'Send the text in smaller parts.',
  });
}

/**
 * Creates a function that calls the primary model, then each fallback. If all fail, it throws the primary's
 * error.
 */
export function createModelCaller(context: AppContext): ModelCaller {
  return async (system, text, { signal, origin, caller }) => {
    const usageOwner = { id: origin.turnId, personId: caller.id, kind: origin.kind };
    const errors: unknown[] = [];
    for (const model of await listConfiguredModels(context)) {
      try {
        return getReplyText(
          await callAuxiliaryModel(context, model, { usageOwner, purpose: 'tool', system, text, signal }),
        );
      } catch (error) {
        signal.throwIfAborted();
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
    return undefined;
  };
}
