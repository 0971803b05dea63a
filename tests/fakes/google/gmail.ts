import type { FakeResponse, ReceivedRequest } from '../loopback.ts';
import { getPage, routeRequest } from '../routes.ts';
import { ACCOUNT_EMAIL, createGoogleError, NOT_FOUND } from './errors.ts';

export interface GmailMessage {
  id: string;
  threadId: string;
  labelIds: string[];
  snippet: string;
  internalDate: string;
  payload: any;
  /** The raw MIME text. Set only for a message created through the API. */
  source?: string;
}

const toHeaderList = (headers: Record<string, string>) =>
  Object.entries(headers).map(([name, value]) => ({ name, value }));

export function createTextPart(mimeType: string, content: string | Buffer, charset = 'UTF-8') {
  const bytes = Buffer.from(content);
  const headers = toHeaderList({ 'Content-Type': `${mimeType}; charset="${charset}"` });
  return { mimeType, filename: '', headers, body: { size: bytes.length, data: bytes.toString('base64url') } };
}

export function createFakeGmail() {
  const storedMessages: GmailMessage[] = [];
  const drafts = new Map<string, GmailMessage>();
  const attachments = new Map<string, string>();
  const labels = ['INBOX', 'UNREAD', 'STARRED', 'SENT', 'DRAFT', 'TRASH'].map((id) => ({ id, name: id }));
  let lastId = 0;

  function receiveMessage(
    headers: Record<string, string>,
    body: any = 'Hello',
    overrides: Partial<GmailMessage> = {},
  ) {
    const id = (0x18c0 + ++lastId).toString(16);
    const part = typeof body === 'string' ? createTextPart('text/plain', body) : body;
    const allHeaders = {
      From: 'Ann <ann@example.com>',
      To: ACCOUNT_EMAIL,
      'Message-ID': `<${id}@example.com>`,
      ...headers,
    };
    const storedMessage: GmailMessage = {
      id,
      threadId: id,
      labelIds: ['INBOX', 'UNREAD'],
      snippet: typeof body === 'string' ? body.slice(0, 200).replaceAll("'", '&#39;') : '',
      internalDate: String(Date.UTC(2027, 0, 5, 3, 30)),
      payload: { ...part, headers: [...toHeaderList(allHeaders), ...(part.headers ?? [])] },
      ...overrides,
    };
    storedMessages.unshift(storedMessage);
    return storedMessage;
  }

  function toMessageResource({ source: _, payload, ...storedMessage }: GmailMessage, format = 'minimal') {
    const payloadByFormat = {
      full: payload,
      metadata: { mimeType: payload.mimeType, headers: payload.headers },
    };
    return { ...storedMessage, payload: payloadByFormat[format as 'full'] };
  }

  const withMessage = (id: string, callback: (storedMessage: GmailMessage) => FakeResponse) => {
    const storedMessage = storedMessages.find((candidate) => candidate.id === id);
    return storedMessage ? callback(storedMessage) : NOT_FOUND;
  };

  function modifyLabels(id: string, addLabelIds: string[], removeLabelIds: string[]) {
    if (
      [...addLabelIds, ...removeLabelIds].some((labelId) => !labels.some((label) => label.id === labelId))
    ) {
      return createGoogleError(400, 'invalidArgument', 'Invalid label');
    }
    return withMessage(id, (storedMessage) => {
      storedMessage.labelIds = [...new Set([...storedMessage.labelIds, ...addLabelIds])].filter(
        (label) => !removeLabelIds.includes(label),
      );
      return { json: toMessageResource(storedMessage) };
    });
  }

  function matchesSearchTerm(storedMessage: GmailMessage, term: string) {
    if (/^(is|in):/.test(term)) return storedMessage.labelIds.includes(term.slice(3).toUpperCase());
    return JSON.stringify([storedMessage.snippet, storedMessage.payload.headers]).includes(
      term.replace(/^\w+:/, ''),
    );
  }

  function handleListMessages({ url, query }: ReceivedRequest): FakeResponse {
    const requiredLabelIds = new URLSearchParams(url.split('?')[1]).getAll('labelIds');
    const matchingMessages = storedMessages
      .filter((storedMessage) => requiredLabelIds.every((label) => storedMessage.labelIds.includes(label)))
      .filter(
        (storedMessage) => query.includeSpamTrash === 'true' || !storedMessage.labelIds.includes('TRASH'),
      )
      .filter((storedMessage) =>
        (query.q?.split(' ') ?? []).every((term) => matchesSearchTerm(storedMessage, term)),
      );
    const { items, next } = getPage(matchingMessages, query.maxResults, query.pageToken);
    const messages = items.length > 0 ? items.map(({ id, threadId }) => ({ id, threadId })) : undefined;
    return { json: { messages, nextPageToken: next ?? undefined, resultSizeEstimate: 201 } };
  }

  function createDraft({ body: { message } }: ReceivedRequest): FakeResponse {
    // Gmail replaces the client's Message-ID header with its own.
    const source = Buffer.from(message.raw, 'base64url')
      .toString()
      .replace(/^Message-ID: .*/im, `Message-ID: <${lastId}@mail.example.com>`);
    const lines = source.split('\r\n\r\n')[0]!.split(/\r\n(?![ \t])/);
    const headers = Object.fromEntries(lines.map((line) => line.split(/: ?(.*)/s, 2)));
    const storedMessage = receiveMessage({ From: ACCOUNT_EMAIL, ...headers }, '', {
      labelIds: ['DRAFT'],
      source,
    });
    if (message.threadId && headers['In-Reply-To']) storedMessage.threadId = message.threadId;
    drafts.set(`r-${storedMessage.id}`, storedMessage);
    return { json: { id: `r-${storedMessage.id}`, message: toMessageResource(storedMessage) } };
  }

  const routes: Parameters<typeof routeRequest>[0] = {
    'GET /profile': () => ({ json: { emailAddress: ACCOUNT_EMAIL } }),
    'GET /labels': () => ({ json: { labels } }),
    'POST /labels': ({ body: { name } }) => {
      if (labels.some((label) => label.name === name))
        return createGoogleError(409, 'aborted', 'Label name exists');
      labels.push({ id: `Label_${++lastId}`, name });
      return { json: labels.at(-1) };
    },
    'GET /messages': handleListMessages,
    'GET /messages/*': ({ query }, id) =>
      withMessage(id, (storedMessage) => ({ json: toMessageResource(storedMessage, query.format) })),
    'GET /messages/*/attachments/*': (_, __, id) => ({ json: { data: attachments.get(id) } }),
    'POST /messages/*/modify': ({ body }, id) => modifyLabels(id, body.addLabelIds, body.removeLabelIds),
    'POST /messages/*/trash': (_, id) => modifyLabels(id, ['TRASH'], ['INBOX']),
    'GET /threads/*': (_, id) => {
      const messages = storedMessages
        .filter((storedMessage) => storedMessage.threadId === id)
        .map((storedMessage) => toMessageResource(storedMessage));
      return messages.length > 0 ? { json: { id, messages } } : NOT_FOUND;
    },
    'POST /drafts': createDraft,
    'GET /drafts': () => ({
      json: {
        drafts: [...drafts].reverse().map(([id, storedMessage]) => ({
          id,
          message: { id: storedMessage.id, threadId: storedMessage.threadId },
        })),
      },
    }),
    'GET /drafts/*': (_, id) =>
      drafts.has(id) ? { json: { id, message: toMessageResource(drafts.get(id)!) } } : NOT_FOUND,
    'POST /drafts/send': ({ body }) => {
      const storedMessage = drafts.get(body.id);
      if (!storedMessage) return NOT_FOUND;
      drafts.delete(body.id);
      return {
        json: toMessageResource(
          Object.assign(storedMessage, { id: `${storedMessage.id}f`, labelIds: ['SENT'] }),
        ),
      };
    },
  };

  return {
    drafts,
    labels,
    attachments,
    receiveMessage,
    listSentMessages: () =>
      storedMessages.filter(
        (storedMessage) => storedMessage.source && storedMessage.labelIds.includes('SENT'),
      ),
    handleRequest: (request: ReceivedRequest) =>
      routeRequest(routes, { ...request, path: request.path.replace('/gmail/v1/users/me', '') }),
  };
}
