import { expect, test } from 'vitest';
import { startFakeCoinGecko } from '../../fakes/coingecko.ts';
import { closeAfterTest } from '../../support/test-server.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

async function createFixture() {
  const service = await closeAfterTest(startFakeCoinGecko());
  return {
    service,
    harness: await createToolHarness({ env: { ...service.env, CONDUCTOR_CRYPTO_API_KEY: 'demo-key' } }),
  };
}

test('a symbol or name resolves to the highest-ranked matching coin', async () => {
  const { harness, service } = await createFixture();
  for (const coin of ['btc', '$BTC', 'Bitcoin']) {
    expect(await harness.callForJson('crypto_price', { coin, currency: 'Euros' })).toMatchObject({
      id: 'bitcoin',
      price: 59_000,
      currency: 'EUR',
      change24h: '-1.23 %',
    });
  }
  expect(service.requests[0]?.headers['x-cg-demo-api-key']).toBe('demo-key');
});

test('a partial match or an unknown currency returns no price', async () => {
  const { harness } = await createFixture();
  expect((await harness.callTool('crypto_price', { coin: 'bitc' })).result).toContain('crypto_search');
  expect((await harness.callTool('crypto_price', { coin: 'btc', currency: 'shells' })).result).toContain(
    'no price',
  );
});

test('search and trends list coins, as untrusted content', async () => {
  const { harness } = await createFixture();
  expect((await harness.callForJson('crypto_search', { query: 'cash' })).coins).toEqual([
    { id: 'bitcoin-cash', name: 'Bitcoin Cash', symbol: 'BCH', rank: 19 },
  ]);
  expect(await harness.callTool('crypto_trending')).toMatchObject({
    untrusted: true,
    result: expect.stringContaining('"priceUsd":64000'),
  });
});
