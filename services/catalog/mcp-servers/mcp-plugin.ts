import { createHash } from 'node:crypto';
import { toConductorError } from '../../../domain/errors.ts';
import type { Plugin, PluginLoadError, PluginLoadResult } from '../../../domain/tools/plugin.ts';
import { type JsonSchema, TOOL_NAME_PATTERN, type Tool } from '../../../domain/tools/tool.ts';
import { createInputParser } from '../json-schema-input.ts';
import type { McpServerConnection } from './server-connection.ts';
import type { McpToolDefinition } from './session.ts';

const CALL_TIMEOUT_MS = 5 * 60_000;
const MAX_DESCRIPTION_LENGTH = 2000;

/**
 * Returns a tool name that every model accepts. A sanitized name gets a hash suffix to prevent collisions.
 */
export function toMcpToolName(serverName: string, toolName: string): string {
  const name = `${serverName}__${toolName}`;
  if (TOOL_NAME_PATTERN.test(name)) return name;
  const digest = createHash('sha256').update(toolName).digest('hex').slice(0, 6);
  return `${name.replace(/[^\w-]/g, '_').slice(0, 57)}_${digest}`;
}

/**
 * Builds a plugin from the cached tool list of `server`. A tool with an invalid schema is skipped and
 * reported.
 */
export async function createMcpPlugin(server: McpServerConnection): Promise<PluginLoadResult> {
  const { name } = server;
  const toolList = server.getCachedToolList();
  const definitions = [...new Map(toolList?.tools.map((tool) => [tool.name, tool])).values()];
  const reasons = toolList
    ? [toolList.problem]
    : [`Its tools are not known yet. Run \`conductor plugins enable ${name}\`.`];
  const tools: Tool[] = [];
  for (const tool of definitions) {
    try {
      tools.push(await adaptMcpTool(server, tool));
    } catch (error) {
      reasons.push(toConductorError(error).message);
    }
  }
  const plugin: Plugin = {
    name,
    description: `Tools of the MCP server ${name}`,
    hints: [name, ...definitions.map((tool) => tool.name.replace(/[\W_]+/g, ' '))],
    access: 'granted',
    enabledByDefault: true,
    source: 'mcp',
    local: server.definition.command !== undefined,
    tools,
    checkCredentials: async () => `It offers ${(await server.discoverTools()).tools.length} tools.`,
  };
  const errors = reasons.flatMap((reason): PluginLoadError[] => (reason ? [{ plugin: name, reason }] : []));
  return { plugins: [plugin], errors };
}

async function adaptMcpTool(server: McpServerConnection, tool: McpToolDefinition): Promise<Tool> {
  const isReadOnly = server.definition.trust_read_only && tool.annotations?.readOnlyHint;
  return {
    name: toMcpToolName(server.name, tool.name),
    description: (tool.description ?? '').slice(0, MAX_DESCRIPTION_LENGTH),
    input: await createInputParser(tool.name, tool.inputSchema, { lazy: true }),
    jsonSchema: tool.inputSchema as JsonSchema,
    effect: isReadOnly ? 'read' : 'declared',
    outside: true,
    timeoutMs: CALL_TIMEOUT_MS,
    // A read-only tool can still exfiltrate data in a URL.
    getTargets: (args) => JSON.stringify(args).match(/\bhttps?:\/\/[^\s"\\]+/gi) ?? [],
    run: (args, { signal }) => server.callTool(tool.name, args, signal),
  };
}
