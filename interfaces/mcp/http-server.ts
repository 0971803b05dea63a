import { randomUUID, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import type { McpBackend } from './backend.ts';
import {
  getHttpServerRecordPath,
  type HttpServerRecord,
  isLoopbackUrl,
  LOOPBACK_ADDRESS,
  writeHttpServerRecord,
} from './http-server-record.ts';
import { getOrCreateHttpToken } from './http-token.ts';
import { serveMcpClient } from './server.ts';

/** Many clients never end their session, so above this count the least recently used one is closed. */
const MAX_SESSIONS = 200;
const ENDPOINT_PATHS = ['/', '/mcp', '/sse', '/messages'];

type HttpTransport = StreamableHTTPServerTransport | SSEServerTransport;

export interface McpHttpServer {
  readonly url: string;
  close(): Promise<void>;
}

/** Serves Streamable HTTP and the legacy SSE transport on loopback. Requests need the bearer token. */
export async function serveHttp(backend: McpBackend, port: number): Promise<McpHttpServer> {
  const context = await backend.getContext();
  const token = await getOrCreateHttpToken(context);
  const sessions = new Map<string, HttpTransport>();

  function touchSession(id: string, transport: HttpTransport): void {
    sessions.delete(id);
    sessions.set(id, transport);
    if (sessions.size > MAX_SESSIONS) void sessions.values().next().value?.close();
  }

  async function connectTransport<T extends HttpTransport>(transport: T): Promise<T> {
    transport.onclose = () => void sessions.delete(transport.sessionId ?? '');
    await serveMcpClient(backend, transport);
    return transport;
  }

  async function routeRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const rejection = authorizeRequest(request, await getOrCreateHttpToken(context));
    if (rejection) return sendError(response, ...rejection);
    const url = new URL(request.url ?? '/', `http://${LOOPBACK_ADDRESS}`);
    if (!ENDPOINT_PATHS.includes(url.pathname.replace(/(?<=.)\/$/, '')))
      return sendError(response, 404, 'MCP is served at /mcp.');

    const id = request.headers['mcp-session-id']?.toString() ?? url.searchParams.get('sessionId');
    if (id !== null) {
      const existing = sessions.get(id);
      if (!existing) return sendError(response, 404, 'The session has ended. Initialize a new one.');
      touchSession(id, existing);
      return existing instanceof SSEServerTransport
        ? existing.handlePostMessage(request, response)
        : existing.handleRequest(request, response);
    }
    if (request.method === 'GET' && !url.pathname.startsWith('/mcp')) {
      const sseTransport = new SSEServerTransport('/messages', response);
      touchSession(sseTransport.sessionId, sseTransport);
      await connectTransport(sseTransport);
      return;
    }
    const streamableTransport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (sessionId) => touchSession(sessionId, streamableTransport),
    });
    return (await connectTransport(streamableTransport)).handleRequest(request, response);
  }

  const server = createServer((request, response) => {
    routeRequest(request, response).catch((error: unknown) =>
      sendError(response, 500, toConductorError(error).message),
    );
  });
  await once(server.listen(port, LOOPBACK_ADDRESS), 'listening').catch((cause: NodeJS.ErrnoException) => {
    throw new ConductorError('configuration', `Port ${port} cannot be used (${cause.code}).`, {
      hint: 'Name another, as in `conductor mcp start --http 3001`.',
    });
  });
  const record: HttpServerRecord = { pid: process.pid, port: (server.address() as AddressInfo).port, token };
  const file = getHttpServerRecordPath(context.config.homeDirectory, record.port);
  await writeHttpServerRecord(context.config.homeDirectory, record);
  return {
    url: `http://${LOOPBACK_ADDRESS}:${record.port}/mcp`,
    async close() {
      rmSync(file, { force: true });
      await Promise.all([...sessions.values()].map((transport) => transport.close()));
      server.close().closeAllConnections();
    },
  };
}

/** Returns the rejection, if any. Checks Host and Origin in addition to `token` to prevent DNS rebinding. */
function authorizeRequest(
  { headers }: IncomingMessage,
  token: string,
): [status: number, message: string] | undefined {
  if (!isLoopbackUrl(`http://${headers.host}`)) return [403, 'The Host header must name this machine.'];
  if (headers.origin !== undefined && !isLoopbackUrl(headers.origin))
    return [403, 'That Origin is not allowed.'];
  const actual = Buffer.from(/^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? '');
  const expected = Buffer.from(token);
  if (actual.length === expected.length && timingSafeEqual(actual, expected)) return undefined;
  return [401, 'Send "Authorization: Bearer" with the token that `conductor mcp token` prints.'];
}

function sendError(response: ServerResponse, status: number, message: string): void {
  if (response.headersSent) return void response.end();
  const challenge = status === 401 && { 'www-authenticate': 'Bearer realm="conductor"' };
  response.writeHead(status, { 'content-type': 'application/json', ...challenge });
  response.end(JSON.stringify({ jsonrpc: '2.0', id: null, error: { code: -32000, message } }));
}
