import { z } from 'zod';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import type { PluginTool, ShortTool } from '../../../domain/tools/sdk.ts';
import {
  getToolJsonSchema,
  TOOL_NAME_PATTERN,
  type Tool,
  type ToolOutput,
} from '../../../domain/tools/tool.ts';
import { createInputParser } from '../json-schema-input.ts';
import { runWithTimeout } from './timeouts.ts';

const HANDLER_TIMEOUT_MS = 60_000;

/** Old field names, which are rejected because ignoring one could remove a restriction from the tool. */
const RENAMED_TOOL_FIELDS = {
  runs: 'allowedRunKinds',
  targets: 'getTargets',
  effectOf: 'getEffect',
  lookUp: 'findExistingResult',
  quick: 'runsAsLocalActivity',
} satisfies Record<string, keyof Tool>;

const toolMetadataSchema = z.object({
  name: z.string().regex(TOOL_NAME_PATTERN, 'must be up to 64 letters, digits, _ and -'),
  description: z.string().default(''),
  effect: z.enum(['pure', 'read', 'add', 'change', 'instruct']).default('add'),
  requiresApproval: z.boolean().optional(),
  repeatable: z.boolean().optional(),
  private: z.boolean().default(false),
  outside: z.boolean().default(true),
});

/**
 * Converts a user plugin's tool to the internal `Tool` type, with conservative defaults. Throws if `tool` is
 * invalid.
 */
export async function adaptPluginTool(tool: PluginTool | ShortTool | Tool): Promise<Tool> {
  const isTypedTool = 'run' in tool;
  const parsed = toolMetadataSchema.safeParse({ ...tool, ...(isTypedTool && { effect: undefined }) });
  if (!parsed.success) {
    throw new ConductorError(
      'invalid',
      `The tool "${tool.name}" is not valid: ${z.prettifyError(parsed.error)}`,
    );
  }
  const { requiresApproval, effect, ...metadata } = parsed.data;
  if (isTypedTool) {
    assertNoRenamedFields(tool);
    const jsonSchema = getToolJsonSchema(tool);
    if (jsonSchema.type !== 'object')
      throw new ConductorError('invalid', `The input of ${tool.name} must be an object.`);
    return {
      ...tool,
      ...metadata,
      jsonSchema,
      effect: requiresApproval ? 'declared' : (tool.effect ?? effect),
    };
  }
  if (('handler' in tool ? typeof tool.handler : typeof tool.execute) !== 'function') {
    throw new ConductorError('invalid', `The tool ${tool.name} has no \`handler\` or \`execute\` function.`);
  }
  return {
    ...metadata,
    input: await createInputParser(tool.name, tool.inputSchema),
    jsonSchema: tool.inputSchema,
    effect: requiresApproval ? 'declared' : effect,
    run: (args, { caller, origin, idempotencyKey, signal }) =>
      runWithTimeout(tool.name, HANDLER_TIMEOUT_MS, async () => {
        const context = { userId: caller.id, channel: origin.channel, idempotencyKey, signal };
        if ('handler' in tool) return toResultText(await tool.handler(args, context));
        const result = await tool.execute(args, context);
        if (result?.success !== false) return toResultText(result?.success ? result.data : result);
        throw new ConductorError(
          'failed',
          toResultText(result.error ?? result.data ?? `${tool.name} failed.`),
        );
      }).catch((error: unknown): ToolOutput => {
        throw toHandlerError(error);
      }),
  };
}

function assertNoRenamedFields(tool: Tool): void {
  for (const [oldName, newName] of Object.entries(RENAMED_TOOL_FIELDS)) {
    if (oldName in tool)
      throw new ConductorError(
        'invalid',
        `Rename \`${oldName}\` of the tool ${tool.name} to \`${newName}\`.`,
      );
  }
}

/**
 * A handler may make several requests, so a connection failure does not rule out side effects: the outcome is
 * unknown.
 */
function toHandlerError(error: unknown): unknown {
  const conductorError = toConductorError(error);
  return conductorError.code === 'connection-failed'
    ? new ConductorError('outcome-unknown', conductorError.message, { cause: error })
    : conductorError;
}

function toResultText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? 'Done.');
}
