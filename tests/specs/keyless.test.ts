import { expect, test } from 'vitest';
import { startFakeCoinGecko } from '../fakes/coingecko.ts';
import { startFakePublicGitHub } from '../fakes/github-public.ts';
import { closeAfterTest } from '../support/test-server.ts';
import { createToolHarness } from '../support/tool-harness.ts';
import { findSpecViolations } from './spec-violations.ts';

test("crypto and its fake conform to CoinGecko's spec", async () => {
  const service = await closeAfterTest(startFakeCoinGecko());
  const harness = await createToolHarness({ env: service.env });
  await harness.callForText('crypto_price', { coin: 'btc' });
  await harness.callForText('crypto_search', { query: 'bit' });
  await harness.callForText('crypto_trending');
  expect(
    await findSpecViolations('coingecko-demo.openapi.json', service.requests, { prefix: '/api/v3' }),
  ).toEqual([]);
});

test("github and its fake conform to GitHub's spec", async () => {
  const service = await closeAfterTest(startFakePublicGitHub());
  const harness = await createToolHarness({ env: service.env });
  await harness.callForText('github_user', { username: 'octocat' });
  await harness.callForText('github_repo', { owner: 'octocat', repo: 'hello' });
  await harness.callTool('github_repo', { owner: 'octocat', repo: 'absent' });
  await harness.callForText('github_trending', { query: 'llm', language: 'Rust' });
  for (const sort of ['updated', 'pushed', 'created', 'full_name', 'stars']) {
    await harness.callForText('github_repos', { username: 'octocat', sort });
  }
  expect(await findSpecViolations('github-subset.openapi.json', service.requests)).toEqual([]);
});
