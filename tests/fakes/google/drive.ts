import type { FakeResponse, ReceivedRequest } from '../loopback.ts';
import { getPage, routeRequest } from '../routes.ts';
import { ACCOUNT_EMAIL, createGoogleError, NOT_FOUND } from './errors.ts';

export const GOOGLE_APPS_MIME_PREFIX = 'application/vnd.google-apps.';

interface StoredFile {
  meta: any;
  content: string | Buffer;
  /** A spreadsheet's rows, by tab. */
  tabs?: Record<string, string[][]>;
}

const QUOTED_STRING_PATTERN = String.raw`'((?:[^'\\]|\\['\\])*)'`;
const QUERY_TERMS: [string, (file: StoredFile, value: string) => boolean][] = [
  [`${QUOTED_STRING_PATTERN} in parents`, ({ meta }, id) => meta.parents.includes(id)],
  [
    `fullText contains ${QUOTED_STRING_PATTERN}`,
    ({ meta, content }, text) => `${meta.name} ${content.toString()}`.includes(text),
  ],
  [
    `appProperties has \\{ key='conductorCall' and value=${QUOTED_STRING_PATTERN} \\}`,
    ({ meta }, idempotencyKey) => meta.appProperties?.conductorCall === idempotencyKey,
  ],
  ['trashed = false()', ({ meta }) => !meta.trashed],
];

/** Parses a Drive search query into a predicate. Returns `undefined` if `query` is invalid. */
function parseQuery(query: string): ((file: StoredFile) => boolean) | undefined {
  if (!query) return () => true;
  for (const [pattern, predicate] of QUERY_TERMS) {
    const [term, value] = new RegExp(`^${pattern}(?: and |$)`, 's').exec(query) ?? [];
    const rest = term && parseQuery(query.slice(term.length));
    if (rest) return (file) => predicate(file, value!.replace(/\\(.)/g, '$1')) && rest(file);
  }
  return undefined;
}

export function createFakeDrive() {
  const files: StoredFile[] = [];
  const state = { sheetsEnabled: true };
  let lastId = 0;

  function addFile(meta: object, content: string | Buffer = '', tabs?: StoredFile['tabs']) {
    const defaults = {
      id: `file-${++lastId}`,
      mimeType: 'text/plain',
      parents: ['root'],
      modifiedTime: '2027-01-05T03:30:00.000Z',
    };
    files.push({ meta: { ...defaults, ...meta }, content, tabs });
    return files.at(-1)!.meta;
  }

  function withFile(
    { query }: ReceivedRequest,
    id: string,
    callback: (file: StoredFile) => FakeResponse,
    includeSharedDrives = false,
  ) {
    const file = files.find(({ meta }) => meta.id === id);
    return file && (!file.meta.driveId || includeSharedDrives || query.supportsAllDrives === 'true')
      ? callback(file)
      : NOT_FOUND;
  }

  function createFile(meta: any, content?: string): FakeResponse {
    if (meta.id && /apps\.(document|spreadsheet)/.test(meta.mimeType))
      return createGoogleError(400, 'badRequest');
    return files.some((file) => file.meta.id === meta.id)
      ? createGoogleError(409, 'duplicate')
      : { json: addFile(meta, content) };
  }

  const routes: Parameters<typeof routeRequest>[0] = {
    'GET /drive/v3/about': () => ({ json: { user: { emailAddress: ACCOUNT_EMAIL } } }),
    'GET /drive/v3/files/generateIds': () => ({ json: { ids: [`generated-${++lastId}`] } }),
    'GET /drive/v3/files': ({ query }) => {
      const predicate = parseQuery(query.q ?? '');
      if (!predicate) return createGoogleError(400, 'invalid', 'Invalid Value');
      const visibleFiles = files.filter(
        ({ meta }) => !meta.driveId || query.includeItemsFromAllDrives === 'true',
      );
      const { items, next } = getPage(visibleFiles.filter(predicate), query.pageSize, query.pageToken);
      return { json: { files: items.map(({ meta }) => meta), nextPageToken: next ?? undefined } };
    },
    'GET /drive/v3/files/*': (request, id) =>
      withFile(request, id, ({ meta, content }) =>
        request.query.alt === 'media' ? { body: content } : { json: meta },
      ),
    'GET /drive/v3/files/*/export': (request, id) =>
      withFile(request, id, ({ content }) => ({ body: content }), true),
    'PATCH /drive/v3/files/*': (request, id) =>
      withFile(request, id, ({ meta }) => ({ json: Object.assign(meta, request.body) })),
    'POST /drive/v3/files': ({ body }) => createFile(body),
    'POST /upload/drive/v3/files': ({ headers, raw }) => {
      const parts = raw.toString().split(`--${headers['content-type']!.split('boundary=')[1]}`);
      const [meta, content] = parts.slice(1, 3).map((part) => part.slice(part.indexOf('\r\n\r\n') + 4, -2));
      return createFile(JSON.parse(meta!), content);
    },
    'GET /v4/spreadsheets/*': (request, id) => {
      if (!state.sheetsEnabled) return createGoogleError(403, 'accessNotConfigured');
      const listSheets = ({ tabs }: StoredFile) =>
        Object.keys(tabs!).map((title) => ({ properties: { title, sheetType: 'GRID' } }));
      return withFile(request, id, (file) => ({ json: { sheets: listSheets(file) } }), true);
    },
    'GET /v4/spreadsheets/*/values:batchGet': (request, id) => {
      const titles = new URLSearchParams(request.url.split('?')[1])
        .getAll('ranges')
        .map((range) => range.slice(1, -1).replaceAll("''", "'"));
      return withFile(
        request,
        id,
        ({ tabs }) => ({ json: { valueRanges: titles.map((title) => ({ values: tabs![title] })) } }),
        true,
      );
    },
  };

  return {
    files,
    state,
    addFile,
    handleRequest: (request: ReceivedRequest) => routeRequest(routes, request),
  };
}
