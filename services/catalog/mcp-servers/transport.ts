import { homedir } from 'node:os';
import { delimiter, dirname } from 'node:path';
import type { Stream } from 'node:stream';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { getDefaultEnvironment, StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StdioServerTransport as PipeTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { McpServerConfig } from '../../../domain/tools/mcp-server-config.ts';
import { spawnWithWatchdog } from '../../../infrastructure/processes/process-watchdog.ts';

/** Time allowed for a server to shut down gracefully. */
export const MCP_SHUTDOWN_TIMEOUT_MS = 1000;

interface TransportHandle {
  readonly transport: Transport;
  readonly stderr?: Stream | null;
}

export function createMcpTransport(server: McpServerConfig): TransportHandle {
  return server.url ? createHttpTransport(new URL(server.url), server) : createStdioTransport(server);
}

function createHttpTransport(url: URL, { type, headers }: McpServerConfig): TransportHandle {
  const TransportClass = type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
  return { transport: new TransportClass(url, { requestInit: { headers } }) };
}

function createStdioTransport({
  command = '',
  args = [],
  cwd = homedir(),
  env: serverEnv,
}: McpServerConfig): TransportHandle {
  const defaultEnv = getDefaultEnvironment();
  // A hub that a desktop app started may have no `node` or `npx` on its PATH.
  const PATH = [defaultEnv.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter);
  const env = { ...defaultEnv, PATH, ...serverEnv };
  if (process.platform === 'win32') {
    const transport = new StdioClientTransport({ command, args, cwd, env, stderr: 'pipe' });
    return { transport, stderr: transport.stderr };
  }
  // The SDK's stdio transport kills only its direct child, and kills nothing if this process is killed.
  const child = spawnWithWatchdog(command, args, { cwd, env });
  const transport = new PipeTransport(child.stdout, child.stdin);
  const closePipes = transport.close.bind(transport);
  const closed = child.exited.then(closePipes);
  transport.close = async () => {
    child.stdin.end();
    const timer = setTimeout(() => child.kill(), MCP_SHUTDOWN_TIMEOUT_MS);
    await closed;
    clearTimeout(timer);
  };
  return { transport, stderr: child.stderr };
}
