import { z } from 'zod';

export const MAX_PLAN_STEPS = 12;
const MAX_TOOLS_PER_STEP = 20;

const stepSchema = z.object({
  id: z.string().regex(/^[\w-]{1,32}$/),
  task: z.string().min(1).max(4000),
  agent: z.string().default(''),
  tools: z.array(z.string()).max(MAX_TOOLS_PER_STEP).default([]),
  dependsOn: z.array(z.string()).default([]),
});

const planSchema = z.object({ steps: z.array(stepSchema).min(1).max(MAX_PLAN_STEPS) });

const reviewSchema = z.object({
  achieved: z.boolean(),
  report: z.string().min(1),
  /** Guidance for a re-plan, if one could succeed. */
  retry: z.string().nullish(),
});

export type PlannedStep = z.infer<typeof stepSchema>;
export type MissionReview = z.infer<typeof reviewSchema>;

export type ParseResult<T> = { readonly value: T; readonly error?: undefined } | { readonly error: string };

/** Parses the outermost braces of `reply`, because models wrap JSON in code fences and prose. */
function parseJsonReply<T>(reply: string, schema: z.ZodType<T>): ParseResult<T> {
  let json: unknown;
  try {
    json = JSON.parse(reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1));
  } catch {
    return { error: 'The reply is not one JSON object.' };
  }
  const { data, error } = schema.safeParse(json);
  return error ? { error: z.prettifyError(error) } : { value: data };
}

export function parseReview(reply: string): ParseResult<MissionReview> {
  return parseJsonReply(reply, reviewSchema);
}

/** Validates a plan and returns its steps in topological order. */
export function parsePlan(reply: string, availableTools: ReadonlySet<string>): ParseResult<PlannedStep[]> {
  const parsed = parseJsonReply(reply, planSchema);
  if (parsed.error !== undefined) return parsed;
  const { steps } = parsed.value;
  const ids = new Set(steps.map(({ id }) => id));
  if (ids.size < steps.length) return { error: 'Two steps have the same id.' };
  for (const { id, dependsOn, tools } of steps) {
    const missingStepId = dependsOn.find((dependencyId) => !ids.has(dependencyId));
    if (missingStepId) return { error: `Step ${id} depends on ${missingStepId}, which is not a step.` };
    const unknownTool = tools.find((tool) => !availableTools.has(tool));
    if (unknownTool) return { error: `Step ${id} asks for ${unknownTool}, which is not an available tool.` };
  }

  const sortedSteps = new Map<string, PlannedStep>();
  while (sortedSteps.size < steps.length) {
    const readySteps = steps.filter(
      ({ id, dependsOn }) =>
        !sortedSteps.has(id) && dependsOn.every((dependencyId) => sortedSteps.has(dependencyId)),
    );
    if (readySteps.length === 0) return { error: 'The steps depend on each other in a circle.' };
    for (const step of readySteps) sortedSteps.set(step.id, step);
  }
  return { value: [...sortedSteps.values()] };
}
