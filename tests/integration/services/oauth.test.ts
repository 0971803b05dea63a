import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ConductorError } from '../../../domain/errors.ts';
import type { OAuthService } from '../../../domain/tools/oauth.ts';
import { type AppContext, openAppContext } from '../../../services/app-context.ts';
import { beginSignIn } from '../../../services/oauth/begin-sign-in.ts';
import { readGoogleClientFile } from '../../../services/oauth/google-client-file.ts';
import { createOAuthTokenProvider } from '../../../services/oauth/token-provider.ts';
import { withLease } from '../../../store/leases.ts';
import { OAUTH_CLIENT, startFakeOAuth } from '../../fakes/oauth.ts';
import {
  createTempContext,
  createTempDirectory,
  STORE_KINDS,
  type StoreKind,
} from '../../support/temp-context.ts';

async function createOAuthHarness(
  account: OAuthService,
  { signedIn = true, store = 'sqlite' as StoreKind } = {},
) {
  const service = await startFakeOAuth(account);
  onTestFinished(service.close);
  const context = await createTempContext({ store, env: signedIn ? service.env : service.endpointEnv });
  const getToken = (workerContext: AppContext = context) =>
    createOAuthTokenProvider(workerContext).withToken(account, async (value) => value);
  async function startSignIn(
    client = { id: OAUTH_CLIENT.id, secret: account === 'google' ? OAUTH_CLIENT.secret : undefined },
  ) {
    const pending = await beginSignIn(context, account, client);
    onTestFinished(() => pending.close());
    return pending;
  }
  async function signIn(...args: Parameters<typeof startSignIn>) {
    const pending = await startSignIn(...args);
    await fetch(pending.url);
    return pending.finish(await pending.callbackParams);
  }
  return { service, context, getToken, startSignIn, signIn };
}

describe('signing in', () => {
  test.each([
    ['google', ['gmail', 'gcal', 'gdrive']],
    ['spotify', ['spotify']],
    ['x', ['x']],
  ] as const)('to %s enables its plugins and leaves no token readable on disk', async (account, plugins) => {
    const { service, context, getToken, signIn } = await createOAuthHarness(account, { signedIn: false });
    await expect(getToken()).rejects.toMatchObject({ hint: `Run \`conductor auth ${account}\`.` });
    context.config.set('plugins.disabled', [plugins[0], 'fun']);
    await signIn();
    expect(context.config.getSettings().plugins).toMatchObject({ enabled: plugins, disabled: ['fun'] });
    expect(service.state.accessTokens).toContain(await getToken());
    expect(context.secrets.redact(await getToken())).toBe('[secret]');
    const files = readdirSync(context.config.homeDirectory).map((name) =>
      join(context.config.homeDirectory, name),
    );
    const fileContents = files
      .filter((file) => statSync(file).isFile())
      .map((file) => readFileSync(file, 'latin1'));
    expect(fileContents.join()).not.toMatch(/(access|refresh)-[\da-f]{8}|example-client-secret/);
  });

  test('accepts a pasted callback URL only with the matching state', async () => {
    const { startSignIn } = await createOAuthHarness('google', { signedIn: false });
    const pending = await startSignIn();
    const callbackUrl = (await fetch(pending.url, { redirect: 'manual' })).headers.get('location')!;
    const staleUrl = callbackUrl.replace(/state=[^&]+/, 'state=earlier');
    expect((await fetch(staleUrl)).status).toBe(404);
    for (const invalidUrl of [staleUrl, pending.url, 'hello'])
      expect(() => pending.parseCallbackUrl(invalidUrl)).toThrow(/not the address/);
    const signedIn = await pending.finish(
      pending.parseCallbackUrl(`  "${callbackUrl.replace('http://', '')}#_=_" \r`),
    );
    expect(signedIn.enabledPlugins).toHaveLength(3);
  });

  test('enables only what was granted', async () => {
    const { service, signIn } = await createOAuthHarness('google', { signedIn: false });
    service.state.withheldScopes = /drive/;
    expect(await signIn()).toEqual({ enabledPlugins: ['gmail', 'gcal'], deniedPlugins: ['gdrive'] });
  });

  test('keeps the earlier sign-in when a new one fails', async () => {
    const { service, getToken, signIn } = await createOAuthHarness('google', { signedIn: false });
    service.state.expiresIn = 1;
    await signIn();
    await expect(signIn({ id: 'mistyped', secret: 'mistyped' })).rejects.toThrow(/invalid_client/);
    service.state.deniesConsent = true;
    await expect(signIn()).rejects.toThrow(/did not grant access \(access_denied\)/);
    expect(service.state.accessTokens).toContain(await getToken());
  });
});

describe('tokens', () => {
  test('survive a refresh with no new token and an outage; a revoked grant posts one notice', async () => {
    const { service, context, getToken, signIn } = await createOAuthHarness('google');
    context.config.set('telegram.owner_id', 42);
    service.state.expiresIn = 1;
    await getToken();
    service.state.queuedResponses.push({ status: 503 }, 'drop', {
      status: 429,
      headers: { 'retry-after': '7' },
    });
    await expect(getToken()).rejects.toMatchObject({ code: 'connection-failed' });
    await expect(getToken()).rejects.toMatchObject({ code: 'connection-failed' });
    await expect(getToken()).rejects.toMatchObject({ retryAfterMs: 7000 });
    expect(service.state.accessTokens).toContain(await getToken());

    service.state.refreshTokens.clear();
    service.requests.length = 0;
    const expectedError = {
      code: 'configuration',
      hint: expect.stringMatching(/conductor auth google.*7 days/),
    };
    await expect(getToken()).rejects.toMatchObject(expectedError);
    await expect(getToken()).rejects.toMatchObject(expectedError);
    expect(service.requests).toHaveLength(1);
    expect(await context.db.selectFrom('outbox').select('text').execute()).toEqual([
      { text: expectedError.hint },
    ]);
    await signIn();
    expect(service.state.accessTokens).toContain(await getToken());
  });

  test('are refreshed once when the service rejects one before its expiry', async () => {
    const { context } = await createOAuthHarness('spotify');
    const usedTokens: string[] = [];
    const rejection = createOAuthTokenProvider(context).withToken('spotify', async (token) => {
      usedTokens.push(token);
      throw new ConductorError('configuration', '401');
    });
    await expect(rejection).rejects.toThrow('401');
    expect([usedTokens.length, new Set(usedTokens).size]).toEqual([2, 2]);
  });

  describe.each(STORE_KINDS)('on %s', (store) => {
    test('two workers with an expired single-use token refresh once', async () => {
      const { service, context, getToken } = await createOAuthHarness('x', { store });
      const otherContext = await openAppContext(context.config.env);
      onTestFinished(() => otherContext.db.destroy());
      service.state.expiresIn = 1;
      await getToken();
      service.state.expiresIn = 7200;
      const tokens = await Promise.all(
        [context, otherContext, context, otherContext].map((worker) => getToken(worker)),
      );
      expect(new Set(tokens).size).toBe(1);
      expect(service.requests).toHaveLength(2);
    });

    test('the lease of a crashed worker is acquired only after it expires', async () => {
      const { db } = await createTempContext({ store });
      const expiresAt = Date.now() + 300;
      await db.insertInto('leases').values({ name: 'grant:x', holder: 'gone', expiresAt }).execute();
      expect(await withLease(db, 'grant:x', 1000, async () => Date.now())).toBeGreaterThan(expiresAt);
    });
  });
});

test("Google's client file is parsed with a BOM and CRLF, and the error names a wrong client type", () => {
  const file = join(createTempDirectory(), 'client secret.json');
  const parseClientFile = (text: string) => {
    writeFileSync(file, text);
    return readGoogleClientFile(file);
  };
  expect(() => readGoogleClientFile(file)).toThrow(/no file/);
  expect(parseClientFile('\uFEFF{"installed":\r\n{"client_id":"a","client_secret":"b"}}\r\n')).toEqual({
    id: 'a',
    secret: 'b',
  });
  expect(() => parseClientFile('{"web":{"client_id":"a"}}')).toThrow(/web application/);
  expect(() => parseClientFile('{"type":"service_account"}')).toThrow(/service account/);
  expect(() => parseClientFile('')).toThrow(/no OAuth client/);
});
