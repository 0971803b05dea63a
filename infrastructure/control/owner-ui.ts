import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { CODEC_PATH } from '../temporal/server-process.ts';

const codecRequestSchema = z.object({ payloads: z.array(z.looseObject({ data: z.string().optional() })) });

export interface OwnerUi {
  /** Returns a single-use URL that sets the session cookie and redirects to `path`. */
  createLoginUrl(path: string): string;
  close(): void;
}

/**
 * Proxies the Temporal UI for the owner and adds a codec that resolves ids to content. The UI has no
 * authentication and exposes its codec URL, so this proxy serves the codec and requires a session cookie.
 */
export async function serveOwnerUi(
  getUpstreamUrl: () => string | undefined,
  resolvePayload: (value: unknown) => Promise<unknown>,
): Promise<OwnerUi> {
  const redirectsByLoginPath = new Map<string, string>();
  const sessionToken = randomBytes(32).toString('hex');

  async function decodePayloads(incomingRequest: IncomingMessage): Promise<string> {
    const decoded = [];
    for (const payload of codecRequestSchema.parse(await json(incomingRequest)).payloads) {
      const data =
        payload.data &&
        JSON.stringify(await resolvePayload(JSON.parse(Buffer.from(payload.data, 'base64').toString())));
      decoded.push(data ? { ...payload, data: Buffer.from(data).toString('base64') } : payload);
    }
    return JSON.stringify({ payloads: decoded });
  }

  async function handleRequest(incomingRequest: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { url = '', method, headers } = incomingRequest;
    const upstreamUrl = getUpstreamUrl();
    const redirectPath = redirectsByLoginPath.get(url);
    if (redirectPath && redirectsByLoginPath.delete(url)) {
      return response
        .writeHead(302, {
          location: redirectPath,
          'set-cookie': `${cookie}; HttpOnly; SameSite=Strict; Path=/`,
        })
        .end();
    }
    const isAuthenticated =
      headers.cookie?.split('; ').includes(cookie) && (headers.origin ?? origin) === origin;
    if (!isAuthenticated || !upstreamUrl)
      return response.writeHead(403).end('Run `conductor ui` for a link.');
    if (url.startsWith(`${CODEC_PATH}/decode`))
      return response
        .setHeader('content-type', 'application/json')
        .end(await decodePayloads(incomingRequest));
    if (url.startsWith(`${CODEC_PATH}/encode`)) return pipeline(incomingRequest, response);

    const upstreamRequest = request(upstreamUrl, { path: url, method, headers });
    const [[upstreamResponse]] = await Promise.all([
      once(upstreamRequest, 'response'),
      pipeline(incomingRequest, upstreamRequest),
    ]);
    return pipeline(
      upstreamResponse,
      response.writeHead(upstreamResponse.statusCode, upstreamResponse.headers),
    );
  }

  const server = createServer(
    (incomingRequest, response) =>
      void handleRequest(incomingRequest, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const origin = `http://127.0.0.1:${port}`;
  const cookie = `conductor-${port}=${sessionToken}`;
  return {
    createLoginUrl(path) {
      const loginPath = `/enter/${randomBytes(16).toString('hex')}`;
      redirectsByLoginPath.set(loginPath, path);
      return origin + loginPath;
    },
    close: () => server.close().closeAllConnections(),
  };
}
