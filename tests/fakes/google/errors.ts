import type { FakeResponse } from '../loopback.ts';

export const ACCOUNT_EMAIL = 'me@example.com';

export function createGoogleError(code: number, reason: string, message = reason): FakeResponse {
  return {
    status: code,
    json: { error: { code, message, errors: [{ domain: 'global', reason, message }] } },
  };
}

export const NOT_FOUND = createGoogleError(404, 'notFound', 'Not Found');
