import type { FakeResponse, ReceivedRequest } from './loopback.ts';

type Handler = (request: ReceivedRequest, ...pathParameters: string[]) => FakeResponse;

/**
 * Dispatches `request` to a handler in `routes`. Keys have the form `GET /items/*`; each `*` captures one
 * path segment.
 */
export function routeRequest(
  routes: Record<string, Handler>,
  request: ReceivedRequest,
): FakeResponse | undefined {
  for (const [key, handler] of Object.entries(routes)) {
    const match = new RegExp(`^${key.replaceAll('*', '([^/]+)')}$`).exec(`${request.method} ${request.path}`);
    if (match) return handler(request, ...match.slice(1).map(decodeURIComponent));
  }
  return undefined;
}

/** Returns one page of `items`. `cursor` is the index of its first item. */
export function getPage<T>(items: readonly T[], size: string | number = 20, cursor: string | number = 0) {
  const end = Number(cursor) + Number(size);
  return { items: items.slice(Number(cursor), end), next: end < items.length ? String(end) : null };
}
