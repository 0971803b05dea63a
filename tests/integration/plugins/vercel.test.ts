import { expect, test } from 'vitest';
import { startFakeVercel } from '../../fakes/vercel.ts';
import { createAccountHarness, getApprovalSummary } from '../../support/account-harness.ts';

const createFixture = () => createAccountHarness('vercel', startFakeVercel());

test('the value of a variable is on no card and in no result', async () => {
  const { harness } = await createFixture();
  const call = await harness.proposeCall('vercel_env_add', {
    projectId: 'site',
    key: 'OLD',
    value: 'new-value',
  });
  expect(getApprovalSummary(call)).toMatch(/^Replace OLD/);
  const outputs = [
    JSON.stringify(call.approval),
    (await harness.approveCall(call.id)).result,
    await harness.callForText('vercel_env', { projectId: 'site' }),
    await harness.callForText('vercel_project', { nameOrId: 'site' }),
  ];
  expect(outputs.join()).not.toContain('-value');
});

test('a write that awaits approval keeps the team on its card', async () => {
  const { harness, fake } = await createFixture();
  await harness.callForText('vercel_set_team', { teamId: 'team_1' });
  const call = await harness.proposeCall('vercel_redeploy', { deploymentId: 'dpl_1' });
  expect(getApprovalSummary(call)).toBe('Redeploy site (dpl_1) to production in Vercel team acme');
  await harness.callForText('vercel_set_team', { teamId: 'personal' });
  await harness.approveCall(call.id);
  expect(fake.requests.at(-1)).toMatchObject({ method: 'POST', query: { slug: 'acme' } });
});

test('reports the account, the current team and the available teams', async () => {
  const { harness } = await createFixture();
  await harness.callForText('vercel_set_team', { teamId: 'team_1' });
  expect(await harness.callForJson('vercel_team_info')).toMatchObject({
    account: expect.stringContaining('in Vercel team acme'),
    teams: [{ id: 'team_1', slug: 'acme' }],
  });
});
