import { startFakeVercel } from '../../../fakes/vercel.ts';
import { createAccountHarness } from '../../../support/account-harness.ts';
import { defineWriteCases } from './write-cases.ts';

export default defineWriteCases({
  plugin: 'vercel',
  start: () => createAccountHarness('vercel', startFakeVercel()),
  localTools: ['vercel_set_team'],
  cases: [
    {
      tool: 'vercel_redeploy',
      input: { deploymentId: 'dpl_1' },
      countWrites: ({ fake }) => fake.deployments.length - 1,
      expectedStatus: 'done',
    },
    {
      tool: 'vercel_cancel',
      input: { deploymentId: 'dpl_1' },
      countWrites: ({ fake }) => fake.requests.filter(({ method }) => method === 'PATCH').length,
      expectedStatus: 'done',
    },
    {
      tool: 'vercel_env_add',
      input: { projectId: 'site', key: 'NEW', value: 'new-value' },
      countWrites: ({ fake }) => fake.envs.length - 1,
      expectedStatus: 'done',
    },
    {
      tool: 'vercel_env_delete',
      input: { projectId: 'site', envId: 'OLD' },
      countWrites: ({ fake }) => 1 - fake.envs.length,
      expectedStatus: 'done',
    },
    {
      tool: 'vercel_add_domain',
      input: { projectId: 'site', domain: 'www.example.com' },
      countWrites: ({ fake }) => fake.domains.length,
      expectedStatus: 'done',
    },
  ],
});
