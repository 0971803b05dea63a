import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import {
  getMcpServerSettingPath,
  MCP_SERVER_NAME_PATTERN,
  type McpServerConfig,
  mcpServerConfigSchema,
  mergeMcpServerSecrets,
} from '../../../domain/tools/mcp-server-config.ts';
import type { PluginLoader, PluginLoadResult } from '../../../domain/tools/plugin.ts';
import type { AppContext } from '../../app-context.ts';
import { createMcpPlugin } from './mcp-plugin.ts';
import { McpServerConnection } from './server-connection.ts';

/** Maximum time that a server's first tool discovery may delay loading the other plugins. */
const INITIAL_DISCOVERY_TIMEOUT_MS = 5000;

/** Validates an MCP server's `name` and `definition`. */
export function parseMcpServerDefinition(name: string, definition: unknown): McpServerConfig {
  if (!MCP_SERVER_NAME_PATTERN.test(name)) {
    throw new ConductorError(
      'invalid',
      `The name "${name}" must be a letter and then up to 31 letters, digits, _ and -.`,
    );
  }
  const parsed = mcpServerConfigSchema.safeParse(definition);
  if (!parsed.success)
    throw new ConductorError('invalid', `The server ${name} is not valid: ${z.prettifyError(parsed.error)}`);
  if (!parsed.data.command === !parsed.data.url) {
    throw new ConductorError('invalid', `The server ${name} needs either a \`command\` or a \`url\`.`);
  }
  return parsed.data;
}

/**
 * Plugin source with one plugin per entry of `mcp.servers`. Loading starts a server only if `discoverTools` is set
 * and the server has no cached tools.
 */
export function createMcpPluginSource(context: AppContext, { discoverTools = false } = {}): PluginLoader {
  const connections = new Map<string, McpServerConnection>();

  function closeConnection(name: string): void {
    void connections.get(name)?.close();
    connections.delete(name);
  }

  async function loadServer(name: string, publicDefinition: unknown): Promise<PluginLoadResult> {
    const secret = await context.secrets.get(getMcpServerSettingPath(name));
    const definition = mergeMcpServerSecrets(
      parseMcpServerDefinition(name, publicDefinition),
      mcpServerConfigSchema.parse(JSON.parse(secret ?? '{}')),
    );
    const isDisabled = context.config.getSettings().plugins.disabled.includes(name);
    if (isDisabled || JSON.stringify(connections.get(name)?.definition) !== JSON.stringify(definition))
      closeConnection(name);
    const server =
      connections.get(name) ?? new McpServerConnection(context.config.homeDirectory, name, definition);
    if (discoverTools && !isDisabled && !connections.has(name) && !server.getCachedToolList()?.tools.length) {
      const timeoutMs = server.getCachedToolList() ? 0 : INITIAL_DISCOVERY_TIMEOUT_MS;
      // A failure is cached with the tool list, where `status` reads it.
      await Promise.race([
        server.discoverTools().catch(() => {}),
        sleep(timeoutMs, undefined, { ref: false }),
      ]);
    }
    if (!isDisabled) connections.set(name, server);
    const pluginSet = await createMcpPlugin(server);
    return isDisabled ? { ...pluginSet, errors: [] } : pluginSet;
  }

  return async () => {
    const { servers } = context.config.getSettings().mcp;
    for (const name of connections.keys()) if (!Object.hasOwn(servers, name)) closeConnection(name);
    const pluginSets = await Promise.all(
      Object.entries(servers).map(([name, publicDefinition]) =>
        loadServer(name, publicDefinition).catch((error: unknown) => {
          closeConnection(name);
          return {
            plugins: [],
            errors: [{ plugin: name, reason: toConductorError(error).messageWithHint }],
          };
        }),
      ),
    );
    return {
      plugins: pluginSets.flatMap((pluginSet) => pluginSet.plugins),
      errors: pluginSets.flatMap((pluginSet) => pluginSet.errors),
    };
  };
}
