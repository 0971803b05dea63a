import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import writeFileAtomic from 'write-file-atomic';
import { toConductorError } from '../../domain/errors.ts';
import { getHubEndpointPath, type HubEndpoint } from './client.ts';

/** Control API handlers by URL path. Each return value is serialized as JSON. */
export type ControlRoutes = Readonly<Record<string, (argument: string) => unknown>>;

/** Serves `routes` on loopback with bearer token authentication. Returns a function that stops the server. */
export async function serveControlApi(homeDirectory: string, routes: ControlRoutes): Promise<() => void> {
  const token = randomBytes(32).toString('hex');
  const expected = Buffer.from(`Bearer ${token}`);

  async function handleRequest(request: IncomingMessage): Promise<[status: number, body: unknown]> {
    const actual = Buffer.from(request.headers.authorization ?? '');
    if (actual.length !== expected.length || !timingSafeEqual(actual, expected))
      return [401, 'The token is wrong.'];
    const route = routes[request.url ?? ''];
    if (!route) return [404, 'The running hub does not know this request. Restart it.'];
    try {
      return [200, (await route(await text(request))) ?? null];
    } catch (error) {
      return [500, toConductorError(error).messageWithHint];
    }
  }

  const server = createServer((request, response) => {
    void handleRequest(request).then(([status, body]) =>
      response.writeHead(status).end(JSON.stringify(body)),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint: HubEndpoint = { pid: process.pid, port: (server.address() as AddressInfo).port, token };
  await writeFileAtomic(getHubEndpointPath(homeDirectory), JSON.stringify(endpoint), { mode: 0o600 });
  return () => {
    rmSync(getHubEndpointPath(homeDirectory), { force: true });
    server.close().closeAllConnections();
  };
}
