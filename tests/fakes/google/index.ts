import { startOAuthProtectedApi } from '../oauth-protected-api.ts';
import { createFakeCalendar } from './calendar.ts';
import { createFakeDrive } from './drive.ts';
import { createGoogleError, NOT_FOUND } from './errors.ts';
import { createFakeGmail } from './gmail.ts';

export const createGoogleApiEnv = (url: string) => ({
  CONDUCTOR_GMAIL_API_URL: url,
  CONDUCTOR_GCAL_API_URL: url,
  CONDUCTOR_GDRIVE_API_URL: url,
});

/** Fakes Gmail, Calendar and Drive behind one OAuth server. */
export async function startFakeGoogle(timezone = 'America/Denver') {
  const [gmail, calendar, drive] = [createFakeGmail(), createFakeCalendar(), createFakeDrive()];
  const service = await startOAuthProtectedApi(
    'google',
    (status) => (status === 401 ? createGoogleError(401, 'authError') : NOT_FOUND),
    (request) =>
      gmail.handleRequest(request) ?? calendar.handleRequest(request) ?? drive.handleRequest(request),
  );
  const env = { ...service.oauth.env, ...createGoogleApiEnv(service.url), CONDUCTOR_TIMEZONE: timezone };
  return { ...service, gmail, calendar, drive, env };
}
