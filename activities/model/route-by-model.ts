import { z } from 'zod';
import { toConductorError } from '../../domain/errors.ts';
import type { Persona } from '../../domain/routing/personas.ts';
import type { RouteRequest } from '../../domain/routing/router.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { type AuxiliaryRequest, callFastModel } from '../../services/models/usage-tracking.ts';
import type { ActivityContext } from '../activity-context.ts';

/** Short, because the user is waiting and local routing is available as a fallback. */
const ROUTING_TIMEOUT_MS = 5000;
const MAX_TEXT_LENGTH = 2000;

const classificationSchema = z.object({
  persona: z.string().optional(),
  plugins: z.array(z.string()).default([]),
});

/** Uses the fast model to select the persona and plugins for a message. Returns `undefined` on failure. */
export async function routeByModel(
  context: ActivityContext,
  { usageOwner, text, signal }: Pick<AuxiliaryRequest, 'usageOwner' | 'text' | 'signal'>,
  personas: readonly Persona[],
  plugins: readonly Plugin[],
): Promise<RouteRequest['preselected']> {
  const system = [
    'Classify the message; do not answer it. Reply with JSON alone: {"persona": id, "plugins": [every plugin that it needs]}.',
    'Personas:',
    ...personas.map(({ id, role }) => `${id}: ${role}`),
    'Plugins:',
    ...plugins.map(({ name, description }) => `${name}: ${description.slice(0, 120)}`),
  ].join('\n');
  try {
    const model = await context.getFastModel();
    if (!model) return undefined;
    const reply = await callFastModel(context, model, {
      usageOwner,
      purpose: 'routing',
      system,
      text: text.slice(0, MAX_TEXT_LENGTH).toWellFormed(),
      signal: AbortSignal.any([signal, AbortSignal.timeout(ROUTING_TIMEOUT_MS)]),
    });
    return classificationSchema.parse(JSON.parse(/\{.*\}/s.exec(reply.text)?.[0] ?? ''));
  } catch (error) {
    signal.throwIfAborted();
    context.log.warn(
      { turnId: usageOwner.id, kind: toConductorError(error).code },
      'Model routing failed; using local routing',
    );
    return undefined;
  }
}
