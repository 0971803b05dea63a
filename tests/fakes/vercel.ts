import { startLoopbackServer } from './loopback.ts';
import { routeRequest } from './routes.ts';

const NOT_FOUND = { status: 404, json: { error: { code: 'not_found', message: 'Not found' } } };

export async function startFakeVercel() {
  const initialDeployment = {
    id: 'dpl_1',
    uid: 'dpl_1',
    name: 'site',
    projectId: 'prj_1',
    target: 'production',
    readyState: 'BUILDING',
    createdAt: 1,
    created: 1,
  };
  const deployments = [initialDeployment];
  const envs = [{ id: 'env_1', key: 'OLD', value: 'old-value', type: 'plain', target: ['production'] }];
  const domains: object[] = [];
  const routes: Parameters<typeof routeRequest>[0] = {
    'GET /v2/user': () => ({ json: { user: { username: 'ada' } } }),
    'GET /v2/teams': () => ({ json: { teams: [{ id: 'team_1', slug: 'acme' }] } }),
    'GET /v9/projects/(?:site|prj_1)': () => ({ json: { id: 'prj_1', name: 'site', env: envs } }),
    'GET /v7/deployments': () => ({ json: { deployments } }),
    'GET /v13/deployments/dpl_1': () => ({ json: initialDeployment }),
    'POST /v13/deployments': ({ body }) => {
      const id = `dpl_${deployments.length + 1}`;
      deployments.unshift({ ...initialDeployment, ...body, id, uid: id });
      return { json: deployments[0] };
    },
    'PATCH /v12/deployments/dpl_1/cancel': () => ({
      json: Object.assign(initialDeployment, { readyState: 'CANCELED' }),
    }),
    'GET /v10/projects/(?:site|prj_1)/env': () => ({ json: { envs } }),
    'POST /v10/projects/prj_1/env': ({ body, query }) => {
      const existing = query.upsert && envs.find(({ key }) => key === body.key);
      if (existing) Object.assign(existing, body);
      else envs.push({ id: `env_${envs.length + 1}`, ...body });
      return { status: 201, json: { created: body, failed: [] } };
    },
    'DELETE /v9/projects/prj_1/env/*': (_, id) => (envs[0]?.id === id ? { json: envs.shift() } : NOT_FOUND),
    'GET /v9/projects/prj_1/domains/*': () => (domains[0] ? { json: domains[0] } : NOT_FOUND),
    'POST /v10/projects/prj_1/domains': ({ body }) => ({
      json: domains[domains.push({ ...body, verified: true }) - 1],
    }),
  };
  const server = await startLoopbackServer((request) =>
    request.headers.authorization === 'Bearer vercel-test-token'
      ? (routeRequest(routes, request) ?? NOT_FOUND)
      : { status: 403 },
  );
  const env = { CONDUCTOR_VERCEL_API_URL: server.url, CONDUCTOR_VERCEL_TOKEN: 'vercel-test-token' };
  return { ...server, env, deployments, envs, domains };
}
