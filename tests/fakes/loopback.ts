import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface ReceivedRequest {
  method: string;
  path: string;
  query: Record<string, string>;
  /** The path and the query string. */
  url: string;
  headers: IncomingHttpHeaders;
  raw: Buffer;
  /** The parsed JSON or form body; `undefined` for other content types. */
  body: any;
  response: ServerResponse;
  /** The handler's result. Set when the handler returns. */
  reply?: FakeResponse;
}

export type FakeResponse =
  | { status?: number; headers?: Record<string, string>; json?: unknown; body?: string | Buffer }
  /** Destroys the connection without a response. */
  | 'drop'
  /** The handler is responsible for `response`; the server writes nothing. */
  | 'handled';

export interface FailureOptions {
  /** Applies the request before the injected response is returned. */
  applyRequest?: boolean;
}

function parseBody(contentType = '', raw: Buffer) {
  if (raw.length > 0 && contentType.startsWith('application/json')) return JSON.parse(raw.toString());
  if (contentType.includes('urlencoded')) return Object.fromEntries(new URLSearchParams(raw.toString()));
  return undefined;
}

/** Starts an HTTP server on loopback that records every request. All HTTP fakes are built on it. */
export async function startLoopbackServer(
  handleRequest: (request: ReceivedRequest) => FakeResponse | Promise<FakeResponse>,
) {
  const requests: ReceivedRequest[] = [];
  const server = createServer((incoming, response) => {
    async function sendResponse() {
      const url = new URL(incoming.url!, 'http://127.0.0.1');
      const raw = await buffer(incoming);
      const request: ReceivedRequest = {
        method: incoming.method!,
        path: url.pathname,
        query: Object.fromEntries(url.searchParams),
        url: incoming.url!,
        headers: incoming.headers,
        raw,
        body: parseBody(incoming.headers['content-type'], raw),
        response,
      };
      requests.push(request);
      const reply = await handleRequest(request);
      request.reply = reply;
      if (reply === 'handled') return;
      if (reply === 'drop') return void response.destroy();
      const jsonHeaders = reply.json !== undefined && { 'content-type': 'application/json' };
      response.writeHead(reply.status ?? 200, { ...jsonHeaders, ...reply.headers });
      response.end(jsonHeaders ? JSON.stringify(reply.json) : reply.body);
    }
    sendResponse().catch((error) => {
      if (!incoming.complete) return;
      console.error('Fake request handler threw:', error);
      response.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    server,
    requests,
    close(this: void) {
      server.close().closeAllConnections();
    },
  };
}
