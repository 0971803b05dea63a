import type { FakeResponse, ReceivedRequest } from './loopback.ts';
import { startOAuthProtectedApi } from './oauth-protected-api.ts';
import { getPage, routeRequest } from './routes.ts';

const USERS = [
  { id: '1', username: 'ann', name: 'Ann' },
  { id: '2', username: 'bob', name: 'Bob' },
];

export const createXError = (status: number, detail: string): FakeResponse => ({
  status,
  json: { type: 'about:blank', title: detail, detail, status },
});

/** X reports a missing resource with status 200 and an `errors` array. */
const createItemResponse = (data: unknown): FakeResponse => ({
  json: data ? { data } : { errors: [{ title: 'Not Found Error', detail: 'Could not find it.' }] },
});

function createListResponse(
  { query }: ReceivedRequest,
  allItems: readonly unknown[],
  minResults = 1,
): FakeResponse {
  if (Number(query.max_results) < minResults) return createXError(400, `max_results is below ${minResults}`);
  const { items, next } = getPage(allItems, query.max_results, query.pagination_token ?? query.next_token);
  const includes = query.expansions === 'author_id' ? { users: USERS } : undefined;
  return {
    json: {
      data: items.length > 0 ? items : undefined,
      includes,
      meta: { result_count: items.length, next_token: next ?? undefined },
    },
  };
}

export async function startFakeX() {
  const posts: { id: string; text: string; author_id: string; created_at: string }[] = [];
  const lists: { id: string; name: string; private: boolean }[] = [];
  const members: string[] = [];
  let lastId = 1_900_000_000_000_000_000n;

  /** Stores a post as X does, with HTML escapes and shortened links. */
  function addPost(rawText: string, author_id = '1', created_at = new Date().toISOString()) {
    const text = rawText.replaceAll('&', '&amp;').replace(/https:\S+/g, 'https://t.co/abc');
    posts.unshift({ id: String(++lastId), text, author_id, created_at });
    return posts[0]!;
  }

  const routes: Parameters<typeof routeRequest>[0] = {
    'GET /2/users/me': () => createItemResponse(USERS[0]),
    'GET /2/users/by/username/*': (_, name) =>
      createItemResponse(USERS.find((user) => user.username === name)),
    'GET /2/users/*': (_, id) => createItemResponse(USERS.find((user) => user.id === id)),
    'GET /2/users/*/followers': (request) => createListResponse(request, USERS.slice(1)),
    'GET /2/users/*/owned_lists': (request) => createListResponse(request, lists),
    'GET /2/users/*/tweets': (request, id) =>
      createListResponse(
        request,
        posts.filter((post) => post.author_id === id && post.created_at >= (request.query.start_time ?? '')),
        5,
      ),
    'GET /2/tweets/search/recent': (request) =>
      createListResponse(
        request,
        posts.filter((post) => post.text.includes(request.query.query!)),
        10,
      ),
    'GET /2/tweets/*': (_, id) => createItemResponse(posts.find((post) => post.id === id)),
    'POST /2/tweets': ({ body }) => ({
      status: 201,
      json: { data: addPost(body.reply ? `@bob ${body.text}` : body.text) },
    }),
    'DELETE /2/tweets/*': (_, id) => {
      const index = posts.findIndex((post) => post.id === id);
      return createItemResponse({ deleted: index >= 0 && posts.splice(index, 1).length > 0 });
    },
    'POST /2/lists': ({ body }) => ({
      status: 201,
      json: { data: lists[lists.push({ id: String(++lastId), ...body }) - 1] },
    }),
    'GET /2/lists/*': (_, id) => createItemResponse(lists.find((list) => list.id === id)),
    'GET /2/lists/*/members': (request) =>
      createListResponse(
        request,
        USERS.filter(({ id }) => members.includes(id)),
      ),
    'POST /2/lists/*/members': ({ body }) => {
      if (!members.includes(body.user_id)) members.push(body.user_id);
      return createItemResponse({ is_member: true });
    },
    'DELETE /2/lists/*/members/*': (_, __, id) => {
      members.splice(0, Infinity, ...members.filter((member) => member !== id));
      return createItemResponse({ is_member: false });
    },
  };

  const service = await startOAuthProtectedApi(
    'x',
    (status) => createXError(status, 'Refused'),
    (request) => routeRequest(routes, request),
  );
  return {
    ...service,
    env: { ...service.oauth.env, CONDUCTOR_X_API_URL: `${service.url}/2` },
    posts,
    lists,
    members,
    addPost,
  };
}
