import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { getHomeDirectory } from '../../infrastructure/config/environment.ts';
import { isLoopbackUrl, LOOPBACK_ADDRESS, listRunningHttpServers } from '../mcp/http-server-record.ts';

export interface StdioTransportOptions {
  transport: 'stdio';
  /** Defaults to this package's `conductor` executable. */
  command?: string;
  /** Defaults to `['mcp', 'start']`. */
  args?: string[];
  /** Added to this process's environment. */
  env?: Record<string, string | undefined>;
}

export interface HttpTransportOptions {
  transport: 'http';
  url: string;
  /** Optional for a local server that uses the same home directory as this process. */
  token?: string;
}

export type ConductorClientOptions = StdioTransportOptions | HttpTransportOptions;

export function createClientTransport(
  options: Partial<StdioTransportOptions> | HttpTransportOptions,
): Promise<Transport> {
  return options.transport === 'http' ? createHttpTransport(options) : createStdioTransport(options);
}

async function createStdioTransport({
  command,
  args = ['mcp', 'start'],
  env,
}: Partial<StdioTransportOptions>): Promise<Transport> {
  const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
  const packageDirectory = dirname(createRequire(import.meta.url).resolve('durable-conductor/package.json'));
  return new StdioClientTransport({
    command: command ?? process.execPath,
    args: command ? args : [join(packageDirectory, 'dist', 'workers', 'conductor.js'), ...args],
    env: { ...process.env, ...env } as Record<string, string>,
  });
}

async function createHttpTransport({ url, token }: HttpTransportOptions): Promise<Transport> {
  const { StreamableHTTPClientTransport } = await import(
    '@modelcontextprotocol/sdk/client/streamableHttp.js'
  );
  const serverUrl = new URL(url);
  const localServer = isLoopbackUrl(url)
    ? listRunningHttpServers(getHomeDirectory(process.env)).find(
        ({ port }) => String(port) === serverUrl.port,
      )
    : undefined;
  // Send the token only to the server's bind address: `localhost` may resolve to another process on ::1.
  if (localServer && !token) serverUrl.hostname = LOOPBACK_ADDRESS;
  const bearerToken = token ?? localServer?.token;
  const headers = bearerToken ? { authorization: `Bearer ${bearerToken}` } : undefined;
  return new StreamableHTTPClientTransport(serverUrl, { requestInit: { headers } });
}
