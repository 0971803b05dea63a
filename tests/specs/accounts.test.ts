import { expect, test } from 'vitest';
import type { ReceivedRequest } from '../fakes/loopback.ts';
import { DATABASE_ID, PAGE_ID } from '../fakes/notion.ts';
import github from '../integration/plugins/writes/github-actions.cases.ts';
import homekit from '../integration/plugins/writes/homekit.cases.ts';
import n8n from '../integration/plugins/writes/n8n.cases.ts';
import notion from '../integration/plugins/writes/notion.cases.ts';
import type { WriteCases } from '../integration/plugins/writes/write-cases.ts';
import { findSpecViolations } from './spec-violations.ts';

/**
 * Returns the requests that a plugin sends for each write case, and for each of `readTools` called with
 * `input`.
 */
async function recordRequests(
  writeCases: WriteCases<any>,
  readTools: string,
  input: object,
): Promise<ReceivedRequest[]> {
  const requests: ReceivedRequest[] = [];
  for (const testCase of [...writeCases.cases, ...readTools.split(/\s+/).map((tool) => ({ tool, input }))]) {
    const fixture = await writeCases.start();
    await fixture.harness.callForText(
      testCase.tool,
      typeof testCase.input === 'function' ? await testCase.input(fixture) : testCase.input,
    );
    requests.push(...fixture.fake.requests);
  }
  return requests;
}

/**
 * Removes `required` from the response schemas, because the fakes return only the fields that the plugins
 * read.
 */
function allowPartialResponses(spec: any) {
  const relaxSchema = (node: any) => {
    if (typeof node !== 'object' || node === null) return;
    if (Array.isArray(node.required)) delete node.required;
    // Without `required`, a value can match more than one `oneOf` alternative.
    if (Array.isArray(node.oneOf)) {
      node.anyOf = node.oneOf;
      delete node.oneOf;
      delete node.discriminator;
    }
    Object.values(node).forEach(relaxSchema);
  };
  relaxSchema(spec.components);
  for (const item of Object.values<any>(spec.paths))
    for (const operation of Object.values<any>(item)) relaxSchema(operation.responses);
}

test('github_actions', async () => {
  const readTools = `gh_my_repos gh_workflow_runs gh_run_status gh_run_logs gh_list_prs gh_get_pr gh_list_issues
    gh_get_issue gh_releases gh_notifications gh_code_search`;
  const requests = await recordRequests(github, readTools, {
    owner: 'acme',
    repo: 'site',
    runId: 5,
    number: 7,
    query: 'a',
  });
  const apiRequests = requests.filter(({ path }) => path !== '/stored-log');
  expect(
    await findSpecViolations('github-subset.openapi.json', apiRequests, { patchSpec: allowPartialResponses }),
  ).toEqual([]);
});

test('notion', async () => {
  const readTools = 'notion_search notion_get_page notion_read_page notion_query_database';
  const requests = await recordRequests(notion, readTools, {
    query: 'a',
    pageId: PAGE_ID,
    databaseId: DATABASE_ID,
  });
  // The spec omits this parent type, which the type definitions of Notion's client include.
  const patchSpec = (spec: any) =>
    spec.components.schemas.parentRequest.oneOf.push({ type: 'object', required: ['data_source_id'] });
  expect(await findSpecViolations('notion.openapi.json', requests, { patchSpec })).toEqual([]);
});

test('homekit', async () => {
  const readTools = 'homekit_status homekit_accessories homekit_get_accessory homekit_rooms';
  const requests = await recordRequests(homekit, readTools, { uniqueId: 'lamp' });
  // The spec declares a string; the server also accepts numbers and booleans.
  const patchSpec = (spec: any) =>
    delete spec.components.schemas.AccessorySetCharacteristicDto.properties.value.type;
  expect(await findSpecViolations('homebridge-ui-5.10.0.openapi.json', requests, { patchSpec })).toEqual([]);
});

// n8n's licence does not allow its spec in the specs directory.
test.skipIf(!process.env.CONDUCTOR_N8N_SPEC)('n8n', async () => {
  const readTools = 'n8n_workflows n8n_workflow n8n_executions n8n_credentials n8n_tags n8n_health';
  const requests = (await recordRequests(n8n, readTools, { id: 'w1' })).filter(({ path }) =>
    path.startsWith('/api/'),
  );
  const requestsOnly = requests.map((exchange) => ({ ...exchange, reply: undefined }));
  expect(
    await findSpecViolations(process.env.CONDUCTOR_N8N_SPEC!, requestsOnly, { prefix: '/api/v1' }),
  ).toEqual([]);
});
