import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ElicitRequestSchema, type ElicitResult } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';
import { EXECUTABLE_PATH } from './processes.ts';
import { createTempDirectory } from './temp-context.ts';

type ElicitationHandler = (message: string, signal: AbortSignal) => ElicitResult | Promise<ElicitResult>;

/** A transport that spawns `conductor mcp start`. */
export function createStdioTransport(env: Record<string, string>) {
  const { XDG_CACHE_HOME, CONDUCTOR_TEMPORAL_BIN } = process.env;
  return new StdioClientTransport({
    command: process.execPath,
    args: [EXECUTABLE_PATH, 'mcp', 'start'],
    env: { XDG_CACHE_HOME, CONDUCTOR_TEMPORAL_BIN, ...env } as Record<string, string>,
    stderr: 'ignore',
  });
}

/** Connects the official MCP client. With `onElicit`, it declares the elicitation capability. */
export async function connectMcpClient(transport: Transport, onElicit?: ElicitationHandler) {
  const client = new Client(
    { name: 'test', version: '1.0.0' },
    { capabilities: onElicit && { elicitation: {} } },
  );
  if (onElicit)
    client.setRequestHandler(ElicitRequestSchema, ({ params }, { signal }) =>
      onElicit(params.message, signal),
    );
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(transport);
  onTestFinished(() => client.close());

  async function callTool(name: string, args: Record<string, unknown> = {}, options?: RequestOptions) {
    const result: any = await client.callTool({ name, arguments: args }, undefined, options);
    const { status, handle } = result.structuredContent ?? {};
    return { text: result.content[0].text as string, isError: result.isError ?? false, status, handle };
  }
  return {
    client,
    callTool,
    errors,
    listToolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
  };
}

/** Returns the stdio definition of the fake external MCP server, and accessors for its log. */
export function defineStdioServer(env: Record<string, string> = {}) {
  const logPath = join(createTempDirectory(), 'log');
  const readLogEntries = () =>
    readFileSync(logPath, { encoding: 'utf8', flag: 'a+' })
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const scriptPath = fileURLToPath(new URL('../fakes/mcp-server.mjs', import.meta.url));
  return {
    definition: { command: process.execPath, args: [scriptPath], env: { LOG: logPath, ...env } },
    /** The process ids of the server and its child, for each start. */
    listPids: (): number[] => readLogEntries().flatMap((entry) => entry.started ?? []),
    listCalls: (): string[] => readLogEntries().flatMap((entry) => entry.called ?? []),
  };
}
