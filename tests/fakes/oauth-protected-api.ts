import type { OAuthService } from '../../domain/tools/oauth.ts';
import { type FakeResponse, type ReceivedRequest, startLoopbackServer } from './loopback.ts';
import { startFakeOAuth } from './oauth.ts';

/** Starts an API and its authorization server. The API accepts only access tokens issued by that server. */
export async function startOAuthProtectedApi(
  account: OAuthService,
  createError: (status: 401 | 404) => FakeResponse,
  handleRequest: (request: ReceivedRequest) => FakeResponse | undefined,
) {
  const oauth = await startFakeOAuth(account);
  const failures: { request: RegExp; reply: FakeResponse }[] = [];
  const server = await startLoopbackServer((request) => {
    if (!oauth.isAuthorized(request)) return createError(401);
    const index = failures.findIndex((failure) => failure.request.test(`${request.method} ${request.path}`));
    return index >= 0 ? failures.splice(index, 1)[0]!.reply : (handleRequest(request) ?? createError(404));
  });
  return {
    ...server,
    oauth,
    /** Responds with `reply` to the next request that matches `pattern`, without applying the request. */
    failNext: (pattern: RegExp, reply: FakeResponse) => failures.push({ request: pattern, reply }),
    close(this: void) {
      server.close();
      oauth.close();
    },
  };
}
