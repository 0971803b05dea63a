import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  CallToolResultSchema,
  type ContentBlock,
  ErrorCode,
  McpError,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { ConductorError, httpStatusToErrorCode, toConductorError } from '../../../domain/errors.ts';
import type { McpServerConfig } from '../../../domain/tools/mcp-server-config.ts';
import { VERSION } from '../../../infrastructure/version.ts';
import { createMcpTransport, MCP_SHUTDOWN_TIMEOUT_MS } from './transport.ts';

const MAX_TOOL_COUNT = 2000;
/** Effectively disables the SDK's timeout. The tool executor's abort signal enforces the actual one. */
const SDK_TIMEOUT_MS = 24 * 60 * 60_000;

/** More lenient than the protocol's schema, so that one invalid tool does not invalidate the list. */
const toolDefinitionSchema = z.object({
  name: z.string(),
  description: z.string().nullish(),
  inputSchema: z.unknown().optional(),
  annotations: z.object({ readOnlyHint: z.boolean().optional() }).optional().catch(undefined),
});
const toolPageSchema = z.object({ tools: z.array(toolDefinitionSchema), nextCursor: z.string().nullish() });

export type McpToolDefinition = z.infer<typeof toolDefinitionSchema>;

export interface McpSession {
  listTools(signal: AbortSignal): Promise<McpToolDefinition[]>;
  callTool(name: string, args: unknown, signal: AbortSignal): Promise<string>;
  close(): Promise<void>;
}

export interface McpSessionEvents {
  onClose(): void;
  onToolsChanged(): void;
}

/** Spawns or connects to an external MCP server. */
export async function openMcpSession(
  server: McpServerConfig,
  events: McpSessionEvents,
  signal: AbortSignal,
): Promise<McpSession> {
  const client = await connectClient(server, signal).catch((error: unknown) => {
    // A server that supports only the legacy SSE transport rejects the initial POST.
    const isLegacyServer = error instanceof StreamableHTTPError && [400, 404, 405].includes(error.code ?? 0);
    if (!isLegacyServer) throw error;
    return connectClient({ ...server, type: 'sse' }, signal);
  });
  client.onclose = () => events.onClose();
  closeOnConnectionLoss(client);
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => events.onToolsChanged());
  return {
    listTools: (requestSignal) => listTools(client, requestSignal),
    callTool: (name, args, requestSignal) => callTool(client, name, args, requestSignal),
    async close() {
      const { transport } = client;
      client.onerror = undefined;
      if (transport instanceof StreamableHTTPClientTransport) {
        await Promise.race([
          transport.terminateSession().catch(() => {}),
          sleep(MCP_SHUTDOWN_TIMEOUT_MS, undefined, { ref: false }),
        ]);
      }
      await client.close();
    },
  };
}

/**
 * The HTTP transports report a broken stream but leave its requests pending. Closing the client rejects them.
 */
function closeOnConnectionLoss(client: Client): void {
  const { transport } = client;
  // A reconnected SSE stream is a new, uninitialized session.
  if (transport instanceof SSEClientTransport) client.onerror = () => void client.close();
  if (!(transport instanceof StreamableHTTPClientTransport)) return;
  let pendingPing: Promise<unknown> | undefined;
  client.onerror = () => {
    pendingPing ??= client
      .ping()
      .catch((error: unknown) => (error instanceof McpError ? undefined : client.close()))
      .finally(() => {
        pendingPing = undefined;
      });
  };
}

async function connectClient(server: McpServerConfig, signal: AbortSignal): Promise<Client> {
  const client = new Client({ name: 'conductor', version: VERSION });
  let stderrTail = '';
  const { transport, stderr } = createMcpTransport(server);
  stderr?.on('data', (chunk) => {
    stderrTail = `${stderrTail}${chunk}`.slice(-4000);
  });
  const closeClient = (): void => void client.close();
  signal.addEventListener('abort', closeClient);
  try {
    const aborted = new Promise<never>((_, reject) => signal.addEventListener('abort', reject));
    await Promise.race([client.connect(transport, { timeout: SDK_TIMEOUT_MS }), aborted]);
    return client;
  } catch (error) {
    await client.close();
    if (signal.aborted) throw new ConductorError('connection-failed', 'It did not answer in time.');
    throw stderrTail.trim()
      ? new ConductorError('connection-failed', `It exited, saying: ${stderrTail.trim()}`)
      : error;
  } finally {
    signal.removeEventListener('abort', closeClient);
  }
}

async function listTools(client: Client, signal: AbortSignal): Promise<McpToolDefinition[]> {
  const tools: McpToolDefinition[] = [];
  if (!client.getServerCapabilities()?.tools) return tools;
  let cursor: string | undefined;
  do {
    const page = await client.request({ method: 'tools/list', params: { cursor } }, toolPageSchema, {
      signal,
    });
    tools.push(...page.tools);
    if (tools.length > MAX_TOOL_COUNT)
      throw new ConductorError('invalid', `It lists more than ${MAX_TOOL_COUNT} tools.`);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return tools;
}

async function callTool(client: Client, name: string, args: unknown, signal: AbortSignal): Promise<string> {
  const request = { method: 'tools/call', params: { name, arguments: args } };
  const result = await client
    .request(request, CallToolResultSchema, { signal, timeout: SDK_TIMEOUT_MS })
    .catch(async (error: unknown) => {
      const callError = classifyMcpError(error);
      if (callError.code === 'connection-failed') await client.close();
      throw callError;
    });
  const text =
    result.content.map(formatContentBlock).join('\n') ||
    (JSON.stringify(result.structuredContent) ?? 'Done.');
  if (result.isError) throw new ConductorError('failed', text);
  return text;
}

/** The outcome of a call is unknown unless the server responded or the connection was never established. */
function classifyMcpError(error: unknown): ConductorError {
  const { code, message } = toConductorError(error);
  if (error instanceof StreamableHTTPError && (error.code ?? 0) >= 400) {
    // A restarted server rejects the old session id with 404 or 400.
    const isSessionExpired = error.code === 404 || error.code === 400;
    return new ConductorError(
      isSessionExpired ? 'connection-failed' : httpStatusToErrorCode(error.code ?? 0),
      message,
    );
  }
  const noResponseCodes: number[] = [ErrorCode.ConnectionClosed, ErrorCode.RequestTimeout];
  if (error instanceof McpError && !noResponseCodes.includes(error.code))
    return new ConductorError('failed', message);
  return new ConductorError(code === 'connection-failed' ? code : 'outcome-unknown', message);
}

function formatContentBlock(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return `${block.name}: ${block.uri}`;
  if (block.type !== 'resource') return `[${block.mimeType} ${block.type}, not shown]`;
  return 'text' in block.resource ? block.resource.text : `[${block.resource.uri}, not shown]`;
}
