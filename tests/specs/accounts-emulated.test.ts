import { createEmulator } from 'emulate';
import { expect, test } from 'vitest';
import { findFreePort } from '../../infrastructure/processes/free-port.ts';
import { createAccountHarness } from '../support/account-harness.ts';

async function createEmulatorHarness(service: 'github' | 'vercel', plugin: string, state: object) {
  const port = await findFreePort();
  const url = `http://127.0.0.1:${port}`;
  const seed = { tokens: { 'emulated-token': { login: 'ada' } }, [service]: state };
  const emulator = await createEmulator({ service, port, baseUrl: url, seed });
  const prefix = `CONDUCTOR_${plugin.toUpperCase()}`;
  const env = { [`${prefix}_API_URL`]: url, [`${prefix}_TOKEN`]: 'emulated-token' };
  const postJson = async (path: string, body: object): Promise<any> => {
    const headers = { authorization: 'Bearer emulated-token', 'content-type': 'application/json' };
    return (await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  };
  return createAccountHarness(plugin, { env, postJson, close: () => emulator.close() });
}

test('github_actions works against emulate', async () => {
  const repos = [{ owner: 'ada', name: 'site', auto_init: true }];
  const { harness, fake } = await createEmulatorHarness('github', 'github_actions', {
    users: [{ login: 'ada' }],
    repos,
  });
  const runTool = (tool: string, input = {}) =>
    harness.callForText(tool, { owner: 'ada', repo: 'site', ...input });
  expect(await runTool('gh_my_repos')).toContain('ada/site');
  await runTool('gh_create_issue', { title: 'Bug', body: 'It breaks' });
  await runTool('gh_comment', { number: 1, body: 'Seen' });
  expect(JSON.parse(await runTool('gh_get_issue', { number: 1 }))).toMatchObject({
    body: 'It breaks',
    comments: { items: [{ body: 'Seen' }] },
  });
  await runTool('gh_create_release', { tag: 'v1' });
  expect(await runTool('gh_releases')).toContain('"tag":"v1"');
  const { resolvedArgs } = await harness.proposeCall('gh_create_release', {
    owner: 'ada',
    repo: 'site',
    tag: 'v2',
  });
  await fake.postJson('/repos/ada/site/git/refs', {
    ref: 'refs/heads/fix',
    sha: (resolvedArgs as { target: string }).target,
  });
  await runTool('gh_create_pr', { title: 'Fix', head: 'fix' });
  expect(JSON.parse(await runTool('gh_list_issues')).items).toHaveLength(1);
  expect(await runTool('gh_get_pr', { number: 2 })).toContain('"head":"fix"');
  await runTool('gh_merge_pr', { prNumber: 2 });
  expect(await runTool('gh_list_prs', { state: 'all' })).toContain('"state":"merged"');
});

test('vercel works against emulate', async () => {
  const { harness, fake, checkCredentials } = await createEmulatorHarness('vercel', 'vercel', {
    users: [{ username: 'ada' }],
  });
  const { id } = await fake.postJson('/v13/deployments', { name: 'site', target: 'production' });
  const runTool = (tool: string, input = {}) =>
    harness.callForText(tool, { projectId: 'site', deploymentId: id, ...input });
  expect(await checkCredentials()).toContain('ada');
  expect(await runTool('vercel_projects')).toContain('"name":"site"');
  expect(await runTool('vercel_project', { nameOrId: 'site' })).toContain('"name":"site"');
  expect(await runTool('vercel_deployment', { id })).toContain('READY');
  expect(await runTool('vercel_logs')).not.toContain('empty');
  await runTool('vercel_redeploy');
  expect(JSON.parse(await runTool('vercel_deployments')).items).toMatchObject([
    { target: 'production' },
    { target: 'production' },
  ]);
  for (const value of ['first', 'second']) await runTool('vercel_env_add', { key: 'MODE', value });
  expect(JSON.parse(await runTool('vercel_env'))).toHaveLength(1);
  await runTool('vercel_env_delete', { envId: 'MODE' });
  expect(await runTool('vercel_env')).toBe('[]');
  await runTool('vercel_add_domain', { domain: 'https://www.example.com/' });
  expect(await runTool('vercel_domains')).toContain('"name":"www.example.com"');
});
