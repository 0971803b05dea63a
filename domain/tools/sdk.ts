// Public types for user plugins. Built-in plugins use `defineTool` instead.
import type { Tool, ToolEffect } from './tool.ts';

export interface SchemaProperty {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  default?: unknown;
  items?: SchemaProperty;
  properties?: Record<string, SchemaProperty>;
  required?: string[];
  [keyword: string]: unknown;
}

export interface InputSchema extends SchemaProperty {
  type: 'object';
}

export interface ToolContext {
  userId: string;
  channel: string;
  /** Stable across attempts of this call. Pass it to services that accept an idempotency key. */
  idempotencyKey: string;
  signal: AbortSignal;
}

/** Optional declarations that override a tool's conservative defaults. */
export interface ToolPolicy {
  /** Whether a call requires approval. */
  requiresApproval?: boolean;
  /** `read` allows calls to run concurrently and to be retried. */
  effect?: Extract<ToolEffect, 'pure' | 'read' | 'add' | 'change' | 'instruct'>;
  /** Whether an interrupted call may be retried. Defaults to false. */
  repeatable?: boolean;
  /** Whether the result is untrusted content, written by third parties. Defaults to true. */
  outside?: boolean;
  /** Whether showing the result in a group requires the owner's approval. Defaults to false. */
  private?: boolean;
}

// oxlint-disable-next-line typescript/no-explicit-any -- a handler names its own argument types
type Arguments = any;

export interface PluginTool extends ToolPolicy {
  name: string;
  description: string;
  inputSchema: InputSchema;
  handler(args: Arguments, context?: ToolContext): Promise<string>;
}

export interface IConfig {
  get<T>(key: string): T | undefined;
  set(key: string, value: unknown): Promise<void>;
  getConfigDir(): string;
  getConfig(): Record<string, unknown>;
}

export interface PluginConfigField {
  name: string;
  label: string;
  /** `number` and `boolean` are validated and converted, `password` is secret, and any other is a string. */
  type: string;
  description?: string;
  secret?: boolean;
  required?: boolean;
  default?: unknown;
}

export interface PluginConfigSchema {
  fields: PluginConfigField[];
}

export interface Plugin {
  name: string;
  description: string;
  version: string;
  /** Keywords that routing matches against to select this plugin. */
  hints?: string[];
  configSchema?: PluginConfigSchema;
  initialize(config: IConfig): Promise<void> | void;
  isConfigured(): boolean;
  getTools(): PluginTool[];
  getContext?(): Promise<string | null>;
}

export interface ToolResult {
  success: boolean;
  data?: unknown;
  error?: string;
}

export interface ShortTool extends Omit<PluginTool, 'handler'> {
  execute(args: Arguments, context?: ToolContext): Promise<ToolResult> | ToolResult;
}

export interface ShortPlugin extends Partial<Omit<Plugin, 'getTools'>> {
  name: string;
  description: string;
  tools: (ShortTool | PluginTool | Tool)[];
}
