import { startLoopbackServer } from './loopback.ts';
import { routeRequest } from './routes.ts';

const NOT_FOUND = { status: 404, json: { message: 'Not Found' } };

export async function startFakeN8n() {
  const nodes = [
    { name: 'Hook', type: 'n8n-nodes-base.webhook', parameters: { path: 'sync', httpMethod: 'POST' } },
  ];
  const workflow = { id: 'w1', name: 'Sync', active: true, versionId: 'v1', nodes };
  const failedExecution = { id: '1', workflowId: 'w1', status: 'error' };
  const executions: any[] = [failedExecution];
  const webhook = { calls: 0, status: 200, saved: true };
  const addExecution = (overrides: object) =>
    executions.unshift({
      ...failedExecution,
      id: String(executions.length + 1),
      status: 'success',
      stoppedAt: '2027-01-01T00:00:00Z',
      ...overrides,
    });
  const routes: Parameters<typeof routeRequest>[0] = {
    'GET /api/v1/workflows': () => ({ json: { data: [workflow], nextCursor: null } }),
    'GET /api/v1/workflows/w1': () => ({ json: workflow }),
    'POST /api/v1/workflows/w1/(publish|unpublish)': (_, action) => ({
      json: Object.assign(workflow, { active: action === 'publish' }),
    }),
    'GET /api/v1/executions': () => ({ json: { data: executions, nextCursor: null } }),
    'GET /api/v1/executions/1': () => ({ json: failedExecution }),
    'DELETE /api/v1/executions/1': () =>
      executions.includes(failedExecution) ? { json: executions.pop() } : NOT_FOUND,
    'POST /api/v1/executions/1/retry': () => {
      addExecution({ retryOf: '1' });
      return { json: executions[0] };
    },
    'GET /api/v1/(?:tags|credentials)': () => ({
      json: { data: [{ id: 'c1', name: 'Ops', type: 'slackApi' }] },
    }),
    'POST /webhook/sync': ({ headers, body }) => {
      webhook.calls++;
      const runData = { Hook: [{ data: { main: [[{ json: { headers, body } }]] } }] };
      if (webhook.saved) addExecution({ data: { resultData: { lastNodeExecuted: 'Hook', runData } } });
      return { status: webhook.status, json: { message: 'Workflow was started' } };
    },
  };
  const server = await startLoopbackServer((request) => {
    const isAuthorized =
      request.path.startsWith('/webhook/') || request.headers['x-n8n-api-key'] === 'n8n-test-key';
    return isAuthorized ? (routeRequest(routes, request) ?? NOT_FOUND) : { status: 401 };
  });
  const env = { CONDUCTOR_N8N_URL: server.url, CONDUCTOR_N8N_API_KEY: 'n8n-test-key' };
  return { ...server, env, workflow, executions, webhook };
}
