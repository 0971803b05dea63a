import { randomUUID } from 'node:crypto';
import { startLoopbackServer } from './loopback.ts';
import { routeRequest } from './routes.ts';

export const PAGE_ID = '11111111-1111-4111-8111-111111111111';
export const DATABASE_ID = '22222222-2222-4222-8222-222222222222';
const DATA_SOURCE_ID = '33333333-3333-4333-8333-333333333333';

export async function startFakeNotion() {
  const properties = {
    Name: { id: 'title', type: 'title', title: [{ plain_text: 'Plan' }] },
    Status: { id: 'a%3Ab', type: 'status', status: { name: 'Open' } },
  };
  const page = { object: 'page', id: PAGE_ID, public_url: null as string | null, properties };
  const text = { markdown: '- Buy milk' };
  const created: any[] = [];
  const routes: Parameters<typeof routeRequest>[0] = {
    'POST /v1/search': () => ({ json: { results: [page] } }),
    [`GET /v1/pages/${PAGE_ID}`]: () => ({ json: page }),
    [`PATCH /v1/pages/${PAGE_ID}`]: ({ body }) => {
      Object.assign(properties.Status, body.properties.Status);
      return { json: page };
    },
    [`GET /v1/pages/${PAGE_ID}/markdown`]: () => ({ json: text }),
    [`PATCH /v1/pages/${PAGE_ID}/markdown`]: ({ body }) => {
      text.markdown += `\n${body.insert_content.content.replace(/^\* /, '- ')}`;
      return { json: text };
    },
    'POST /v1/pages': ({ body }) => ({ json: created[created.push({ ...body, id: randomUUID() }) - 1] }),
    [`GET /v1/blocks/${PAGE_ID}/children`]: () => ({
      json: {
        results: created.map(({ id, properties }) => ({
          id,
          child_page: { title: properties.title.title[0].text.content },
        })),
      },
    }),
    [`GET /v1/databases/${DATABASE_ID}`]: () => ({
      json: { data_sources: [{ id: DATA_SOURCE_ID, name: 'Tasks' }] },
    }),
    [`GET /v1/data_sources/${DATA_SOURCE_ID}`]: () => ({
      json: { object: 'data_source', id: DATA_SOURCE_ID, title: [{ plain_text: 'Tasks' }], properties },
    }),
    [`POST /v1/data_sources/${DATA_SOURCE_ID}/query`]: ({ body }) => ({
      json: { results: body.filter?.title ? created : [page] },
    }),
  };
  const server = await startLoopbackServer((request) => {
    const { authorization, 'notion-version': version } = request.headers;
    if (authorization !== 'Bearer notion-test-token' || version !== '2026-03-11') return { status: 401 };
    return (
      routeRequest(routes, request) ?? {
        status: 404,
        json: { code: 'object_not_found', message: 'Not found.' },
      }
    );
  });
  const env = { CONDUCTOR_NOTION_API_URL: server.url, CONDUCTOR_NOTION_TOKEN: 'notion-test-token' };
  return { ...server, env, page, text, created };
}
