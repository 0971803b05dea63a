import { z } from 'zod';
import { ignoreNotFound } from '../../../domain/errors.ts';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import type { Observation } from '../../../domain/tools/plugin.ts';
import { defineTool, type PluginContext, type Tool } from '../../../domain/tools/tool.ts';
import { type GooglePage, googleIdField, parseGoogleResponse } from '../api.ts';
import { formatEpochAsIso } from '../iso-time.ts';
import { getTextExcerpt } from '../text.ts';
import { resolveLabelIds } from './labels.ts';
import {
  createGmailClient,
  GMAIL_USER_ID,
  type GmailClient,
  type GmailMessage,
  getDecodedHeader,
  getMessage,
} from './mailbox.ts';
import { extractBodyText, listAttachments } from './message-body.ts';

/** Gmail limits concurrent requests per mailbox. */
const MAX_CONCURRENT_REQUESTS = 10;
const MAX_BODY_LENGTH = 12_000;

const paginationFields = { maxResults: z.int().min(1).max(50).default(10), pageToken: z.string().optional() };

const messageListSchema = z.object({
  messages: z.array(z.object({ id: z.string() })).default([]),
  nextPageToken: z.string().optional(),
});

interface MessageQuery {
  readonly maxResults: number;
  readonly pageToken?: string;
  readonly labelIds?: string[];
  readonly q?: string;
}

interface Envelope {
  readonly id: string;
  readonly from: string;
  readonly to?: string;
  readonly subject: string;
  readonly date: string;
  readonly unread: boolean;
}

type MessageSummary = Envelope & { readonly snippet: string };

async function toEnvelope(message: GmailMessage, zone: string): Promise<Envelope> {
  return {
    id: message.id,
    from: await getDecodedHeader(message, 'from'),
    to: message.labelIds.includes('INBOX') ? undefined : await getDecodedHeader(message, 'to'),
    subject: await getDecodedHeader(message, 'subject'),
    date: await formatEpochAsIso(message.internalDate, zone),
    unread: message.labelIds.includes('UNREAD'),
  };
}

async function searchMessages(
  mailbox: GmailClient,
  query: MessageQuery,
  zone: string,
): Promise<GooglePage<MessageSummary>> {
  const includeSpamTrash = query.labelIds?.some((id) => id === 'SPAM' || id === 'TRASH');
  const { messages, nextPageToken } = await parseGoogleResponse(
    // A search without matches may return an empty body.
    z.preprocess((body) => body || {}, messageListSchema),
    mailbox.messages.list({ userId: GMAIL_USER_ID, ...query, includeSpamTrash }),
  );
  const { default: htmlToText } = await import('./html-to-text.ts');
  const items: MessageSummary[] = [];
  for (let index = 0; index < messages.length; index += MAX_CONCURRENT_REQUESTS) {
    const batch = messages
      .slice(index, index + MAX_CONCURRENT_REQUESTS)
      .map(({ id }) => getMessage(mailbox, id, 'metadata').catch(ignoreNotFound));
    for (const message of await Promise.all(batch)) {
      if (message) items.push({ ...(await toEnvelope(message, zone)), snippet: htmlToText(message.snippet) });
    }
  }
  return { items, nextPageToken };
}

export async function observeUnreadMessages(
  tokenProvider: OAuthTokenProvider,
  context: PluginContext,
): Promise<Observation[]> {
  const query = { labelIds: ['INBOX', 'UNREAD'], maxResults: 20 };
  const { items } = await searchMessages(
    await createGmailClient(tokenProvider, context),
    query,
    context.caller.timezone,
  );
  return items.map(({ id, from, subject, snippet, date }) => ({
    key: id,
    text: `Unread mail ${id} of ${date} from ${from}: "${subject}". ${snippet}`,
    untrusted: true,
  }));
}

export function createGmailReadTools(tokenProvider: OAuthTokenProvider): Tool[] {
  return [
    defineTool({
      name: 'gmail_list',
      description: 'List mail, newest first: the inbox, unless labelIds (such as UNREAD) or q is given.',
      input: z.object({
        labelIds: z.array(z.string()).optional(),
        q: z.string().optional(),
        ...paginationFields,
      }),
      effect: 'read',
      outside: true,
      async run({ labelIds = [], ...query }, context) {
        const mailbox = await createGmailClient(tokenProvider, context);
        const labels = labelIds.length > 0 || query.q ? await resolveLabelIds(mailbox, labelIds) : ['INBOX'];
        return searchMessages(mailbox, { ...query, labelIds: labels }, context.caller.timezone);
      },
    }),
    defineTool({
      name: 'gmail_search',
      description: "Search mail in Gmail's syntax, such as from:ann is:unread newer_than:7d.",
      input: z.object({ query: z.string().min(1), ...paginationFields }),
      effect: 'read',
      outside: true,
      async run({ query, ...page }, context) {
        return searchMessages(
          await createGmailClient(tokenProvider, context),
          { q: query, ...page },
          context.caller.timezone,
        );
      },
    }),
    defineTool({
      name: 'gmail_read',
      description: 'Read one mail. It stays unread.',
      input: z.object({ messageId: googleIdField, offset: z.int().min(0).default(0) }),
      effect: 'read',
      outside: true,
      async run({ messageId, offset }, context) {
        const mailbox = await createGmailClient(tokenProvider, context);
        const message = await getMessage(mailbox, messageId, 'full');
        const attachments = listAttachments(message.payload);
        return {
          ...(await toEnvelope(message, context.caller.timezone)),
          to: await getDecodedHeader(message, 'to'),
          cc: (await getDecodedHeader(message, 'cc')) || undefined,
          attachments: attachments.length > 0 ? attachments : undefined,
          ...getTextExcerpt(await extractBodyText(mailbox, message, context.signal), offset, MAX_BODY_LENGTH),
        };
      },
    }),
  ];
}
