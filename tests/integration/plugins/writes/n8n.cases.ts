import { startFakeN8n } from '../../../fakes/n8n.ts';
import { createAccountHarness } from '../../../support/account-harness.ts';
import { defineWriteCases } from './write-cases.ts';

export default defineWriteCases({
  plugin: 'n8n',
  start: () => createAccountHarness('n8n', startFakeN8n()),
  cases: [
    {
      tool: 'n8n_activate',
      input: { id: 'w1', active: false },
      countWrites: ({ fake }) => Number(!fake.workflow.active),
      expectedStatus: 'done',
    },
    {
      tool: 'n8n_trigger',
      input: { id: 'w1' },
      countWrites: ({ fake }) => fake.webhook.calls,
      expectedStatus: 'done',
    },
    {
      tool: 'n8n_webhook',
      input: { path: 'sync' },
      countWrites: ({ fake }) => fake.webhook.calls,
      expectedStatus: 'done',
    },
    {
      tool: 'n8n_webhook',
      variant: 'execution not saved',
      input: ({ fake }) => {
        fake.webhook.saved = false;
        return { path: 'sync' };
      },
      countWrites: ({ fake }) => fake.webhook.calls,
      expectedStatus: 'unknown',
    },
    {
      tool: 'n8n_retry',
      input: { executionId: 1 },
      countWrites: ({ fake }) => fake.executions.length - 1,
      expectedStatus: 'done',
    },
    {
      tool: 'n8n_delete_execution',
      input: { executionId: 1 },
      countWrites: ({ fake }) => 1 - fake.executions.length,
      expectedStatus: 'done',
    },
  ],
});
