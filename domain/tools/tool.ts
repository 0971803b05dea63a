import type { LookupFunction } from 'node:net';
import { z } from 'zod';
import type { Audience, TurnKind } from '../conversations/turn.ts';
import type { HttpClient } from '../http/http-client.ts';
import type { Person } from '../person.ts';

/** A tool's side effect class, which is the main input to the policy. */
export type ToolEffect =
  /** A fast function of its arguments, with no I/O. */
  | 'pure'
  | 'read'
  /** Adds to data that only the caller can access, or is equally harmless, such as playing music. */
  | 'add'
  /** Reversibly modifies or removes the caller's data. */
  | 'change'
  /** Stores text that a later run follows as instructions, such as a memory or a scheduled prompt. */
  | 'instruct'
  | RiskyEffect;

export type RiskyEffect = 'reach' | 'spend' | 'deploy' | 'destroy' | 'execute' | 'secure' | 'declared';

/** The run and conversation that issued a call. */
export interface CallOrigin {
  readonly kind: TurnKind;
  readonly turnId: string;
  /** The conversation that receives the result, if any. */
  readonly conversationId: string | null;
  readonly channel: string;
  readonly audience: Audience;
}

/** The context available to a plugin outside a tool call, in `checkCredentials` and `observe`. */
export interface PluginContext {
  /** For URLs from the settings. */
  readonly http: HttpClient;
  /** For URLs chosen by the model. Rejects private addresses, including on every redirect. */
  readonly publicHttp: HttpClient;
  /** Rejects a private `host`. Sockets must connect through the returned `lookup` function. */
  validateHost(host: string, port: number): Promise<LookupFunction>;
  readonly signal: AbortSignal;
  readonly caller: Person;
  /** Returns a setting or secret of this plugin. Throws a `configuration` error if it is unset. */
  getSetting(name: string): Promise<string>;
  getOptionalSetting(name: string): Promise<string | undefined>;
  /** Stores a setting or secret of this plugin. Throws a `configuration` error if the environment overrides it. */
  saveSetting(name: string, value: string): Promise<void>;
}

export interface ToolContext extends PluginContext {
  readonly origin: CallOrigin;
  /** Unique to this call, and stable across its attempts. */
  readonly idempotencyKey: string;
  /** When the call was proposed, in epoch milliseconds. A lower bound for `findExistingResult` searches. */
  readonly proposedAt: number;
  /** Whether the request contained untrusted content. Data that the tool stores should carry this flag. */
  readonly hasUntrustedInput: boolean;
  /** Marks this call's result as untrusted, for tools whose results are trusted by default. */
  markUntrusted(): void;
  /** Runs `operation` and stores its JSON result under `stepName`. Later attempts get the stored result. */
  runStepOnce<T>(stepName: string, operation: () => Promise<T>): Promise<T>;
  /** Returns the result that `runStepOnce` stored for `stepName`, if the step completed. */
  getStepResult(stepName: string): unknown;
}

/** Text, or an object that is serialized to JSON for the model. */
export type ToolOutput = string | object;

export type JsonSchema = Readonly<Record<string, unknown>>;

export interface Tool<Input = unknown, Args = Input> {
  readonly name: string;
  /** Alternative names that are accepted in calls but never advertised to the model. */
  readonly aliases?: readonly string[];
  readonly description: string;
  readonly input: z.ZodType<Input>;
  /** Overrides the JSON Schema derived from `input`. */
  readonly jsonSchema?: JsonSchema;
  /** The strongest effect that any call can have. */
  readonly effect: ToolEffect;
  /** Set for a read of the store or the local machine that usually completes in milliseconds. */
  readonly runsAsLocalActivity?: boolean;
  /** Whether a write is safe to retry: it is idempotent, or the service honours `idempotencyKey`. */
  readonly repeatable?: boolean;
  /** Whether it accesses private data. Defaults to true unless the plugin is public. */
  readonly private?: boolean;
  /** Whether its result is untrusted content, written by someone other than the caller. */
  readonly outside?: boolean;
  /** Whether its result is a secret, which is shown to the caller and omitted from traces. */
  readonly sensitive?: boolean;
  /** Names of arguments to mask on cards and in traces, and to erase when the turn ends. */
  readonly secretArgs?: readonly string[];
  /** The run kinds that may use it. Defaults to all. */
  readonly allowedRunKinds?: readonly TurnKind[];
  /** Timeout per attempt. Defaults to one minute. */
  readonly timeoutMs?: number;
  /**
   * Resolves `input` to the final arguments without writing. The result is stored as JSON and never changes.
   */
  prepare?(input: Input, context: ToolContext): Args | Promise<Args>;
  /** Returns the effect of a specific call, which may be weaker than `effect`. */
  getEffect?(args: Args): ToolEffect;
  /** Returns the model-chosen URLs or hosts that the call will contact. */
  getTargets?(args: Args): readonly string[];
  /** Returns a human-readable summary of the call for the approval card. */
  describe?(args: Args): string;
  run(args: Args, context: ToolContext): ToolOutput | Promise<ToolOutput>;
  /**
   * Queries the service for the result of an interrupted write. `undefined` does not prove that it failed.
   */
  findExistingResult?(args: Args, context: ToolContext): Promise<ToolOutput | undefined>;
}

/** Infers the argument types of `prepare` and `run` from `input`. */
export function defineTool<Input, Args = Input>(tool: Tool<Input, Args>): Tool {
  return tool;
}

export const TOOL_NAME_PATTERN = /^[a-zA-Z_][\w-]{0,63}$/;

export function isWriteEffect(effect: ToolEffect): boolean {
  return effect !== 'pure' && effect !== 'read';
}

export function canRunAsLocalActivity({ effect, runsAsLocalActivity = false }: Tool): boolean {
  return effect === 'pure' || (effect === 'read' && runsAsLocalActivity);
}

const jsonSchemaCache = new WeakMap<Tool, JsonSchema>();

/** Returns the tool's input as JSON Schema, without redundant keywords that cost tokens in every request. */
export function getToolJsonSchema(tool: Tool): JsonSchema {
  const existingSchema = tool.jsonSchema ?? jsonSchemaCache.get(tool);
  if (existingSchema) return existingSchema;
  const { $schema: _, ...schema } = z.toJSONSchema(tool.input, {
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.minLength === 1) delete jsonSchema.minLength;
      if (jsonSchema.format) delete jsonSchema.pattern;
    },
  });
  jsonSchemaCache.set(tool, schema);
  return schema;
}

export const MASKED_VALUE = '[hidden]';

/** Returns `args` with the values of `tool.secretArgs` masked, for cards and traces. */
export function maskSecretArgs(tool: Pick<Tool, 'secretArgs'>, args: object): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => [
      name,
      tool.secretArgs?.includes(name) ? MASKED_VALUE : value,
    ]),
  );
}
