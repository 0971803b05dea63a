import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { ChannelHealth } from '../../domain/channels/channel.ts';
import { ConductorError } from '../../domain/errors.ts';

/**
 * Contents of hub.json: the endpoint of the control API. Only the file's owner can read it, which protects
 * `token`.
 */
export interface HubEndpoint {
  readonly pid: number;
  readonly port: number;
  readonly token: string;
}

export interface HubStatus {
  readonly pid: number;
  readonly startedAt: number;
  readonly engine: {
    readonly address: string;
    /** `port`, `pid` and `ui` are set only for the embedded Temporal server. */
    readonly port?: number;
    readonly pid?: number;
    readonly ui?: string;
  };
  readonly channels: Readonly<Record<string, ChannelHealth>>;
}

export function getHubEndpointPath(homeDirectory: string): string {
  return join(homeDirectory, 'hub.json');
}

/**
 * Sends a request to the hub's control API. Returns `undefined` if no hub is reachable, for example when
 * hub.json is stale.
 */
export async function requestControlApi<T>(
  homeDirectory: string,
  path: string,
  argument = '',
): Promise<T | undefined> {
  let response: IncomingMessage;
  let body: unknown;
  try {
    const { port, token }: HubEndpoint = JSON.parse(
      await readFile(getHubEndpointPath(homeDirectory), 'utf8'),
    );
    const headers = { authorization: `Bearer ${token}` };
    const clientRequest = request({
      host: '127.0.0.1',
      port,
      path,
      headers,
      method: 'POST',
      agent: false,
      signal: AbortSignal.timeout(30_000),
    });
    [response] = await once(clientRequest.end(argument), 'response');
    body = await json(response);
  } catch {
    return undefined;
  }
  if (response.statusCode === 401) return undefined;
  if (response.statusCode !== 200) throw new ConductorError('failed', String(body));
  return body as T;
}

export function getHubStatus(homeDirectory: string): Promise<HubStatus | undefined> {
  return requestControlApi(homeDirectory, '/status');
}
