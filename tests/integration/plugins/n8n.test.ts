import { expect, test } from 'vitest';
import { startFakeN8n } from '../../fakes/n8n.ts';
import { createAccountHarness } from '../../support/account-harness.ts';

const createFixture = () => createAccountHarness('n8n', startFakeN8n());

test('a trigger returns the result of its own execution, without the headers', async () => {
  const { harness } = await createFixture();
  const result = await harness.callForJson('n8n_trigger', {
    id: 'w1',
    payload: { day: 3 },
    waitForResult: true,
  });
  expect(result).toMatchObject({ status: 'success', output: '[{"body":{"day":3}}]' });
});

test('a workflow that responds with 429 is not retried, and a path cannot escape the webhook prefix', async () => {
  const { harness, fake } = await createFixture();
  Object.assign(fake.webhook, { status: 429, saved: false });
  expect((await harness.callTool('n8n_webhook', { path: 'sync' })).status).toBe('unknown');
  expect(fake.webhook.calls).toBe(1);
  expect((await harness.proposeCall('n8n_webhook', { path: '../api/v1/workflows' })).status).toBe('failed');
});

test.each([
  ['n8n_workflows', { search: 'syn' }, '"name":"Sync"'],
  ['n8n_workflow', { id: 'w1' }, '"path":"sync"'],
  ['n8n_executions', {}, '"status":"error"'],
  ['n8n_execution', { id: 1 }, '"status":"error"'],
  ['n8n_credentials', { type: 'github' }, '"items":[]'],
  ['n8n_tags', {}, 'Ops'],
  ['n8n_health', {}, 'is up'],
])('%s returns the expected data', async (tool, input, expected) => {
  expect(await (await createFixture()).harness.callForText(tool, input)).toContain(expected);
});
