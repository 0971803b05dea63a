import { startLoopbackServer } from './loopback.ts';

/** Frankfurter v2, with one currency pair. */
export function startFakeFrankfurter() {
  return startLoopbackServer(({ method, path }) =>
    method === 'GET' && path === '/rate/EUR/USD'
      ? { json: { date: '2026-03-25', base: 'EUR', quote: 'USD', rate: 1.1568 } }
      : { status: 404, json: { message: 'not found' } },
  );
}
