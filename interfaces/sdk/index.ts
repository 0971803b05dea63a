// `durable-conductor/sdk`. Nothing here may import Temporal, the store or a plugin.
export { z } from 'zod';
export type {
  IConfig,
  InputSchema,
  Plugin,
  PluginConfigField,
  PluginConfigSchema,
  PluginTool,
  SchemaProperty,
  ShortPlugin,
  ShortTool,
  ToolContext,
  ToolPolicy,
  ToolResult,
} from '../../domain/tools/sdk.ts';
export { defineTool } from '../../domain/tools/tool.ts';
export { ConductorClient, type MCPCallResult, type MCPTool } from './client.ts';
export type { ConductorClientOptions, HttpTransportOptions, StdioTransportOptions } from './transport.ts';
