import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ConductorError } from '../../domain/errors.ts';

export interface RedirectListener {
  readonly url: string;
  /** Resolves with the query parameters of the redirect request. */
  readonly callbackParams: Promise<URLSearchParams>;
  close(): void;
}

/** Listens on loopback for the redirect request that contains `state`. Other requests get a 404. */
export async function listenForRedirect(redirectUrl: string, state: string): Promise<RedirectListener> {
  const url = new URL(redirectUrl);
  const server = createServer();
  const callbackParams = new Promise<URLSearchParams>((resolve) => {
    server.on('request', (request, response) => {
      const query = new URLSearchParams(request.url?.split('?')[1]);
      const isExpectedState = query.get('state') === state;
      response.writeHead(isExpectedState ? 200 : 404, { 'content-type': 'text/plain', connection: 'close' });
      if (!isExpectedState) response.end('This is not the sign-in that Conductor is waiting for.');
      else response.end('You can close this tab and go back to the terminal.', () => resolve(query));
    });
  });
  await once(server.listen(Number(url.port), '127.0.0.1'), 'listening').catch((cause: unknown) => {
    throw new ConductorError('configuration', `Cannot listen on port ${url.port} for the browser's answer.`, {
      hint: 'Close the program that uses it, which may be another sign-in.',
      cause,
    });
  });
  url.port = String((server.address() as AddressInfo).port);
  return { url: url.href, callbackParams, close: () => server.close().closeAllConnections() };
}
