import type { gmail_v1 } from 'googleapis/build/src/apis/gmail/index.js';
import { z } from 'zod';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import type { PluginContext } from '../../../domain/tools/tool.ts';
import { createClientOptions, parseGoogleResponse } from '../api.ts';

export type GmailClient = gmail_v1.Resource$Users;

export const GMAIL_USER_ID = 'me';

export async function createGmailClient(
  tokenProvider: OAuthTokenProvider,
  context: PluginContext,
): Promise<GmailClient> {
  const { gmail } = await import('googleapis/build/src/apis/gmail/index.js');
  return gmail({ version: 'v1', ...(await createClientOptions(tokenProvider, context)) }).users;
}

const partSchema = z.object({
  mimeType: z.string().default(''),
  filename: z.string().optional(),
  headers: z.array(z.object({ name: z.string(), value: z.string() })).default([]),
  body: z
    .object({ size: z.number().optional(), data: z.string().optional(), attachmentId: z.string().optional() })
    .default({}),
  get parts() {
    return z.array(partSchema).optional();
  },
});

export const messageSchema = z.object({
  id: z.string(),
  threadId: z.string(),
  labelIds: z.array(z.string()).default([]),
  snippet: z.string().default(''),
  internalDate: z.coerce.number().default(0),
  payload: partSchema.prefault({}),
});

export type MessagePart = z.infer<typeof partSchema>;
export type GmailMessage = z.infer<typeof messageSchema>;

export function getMessage(
  mailbox: GmailClient,
  id: string,
  format: 'metadata' | 'full',
): Promise<GmailMessage> {
  return parseGoogleResponse(messageSchema, mailbox.messages.get({ userId: GMAIL_USER_ID, id, format }));
}

/** Returns the value with whitespace collapsed, or '' if the header is absent. `name` must be lower case. */
export function getHeaderValue(part: MessagePart, name: string): string {
  const header = part.headers.find((candidate) => candidate.name.toLowerCase() === name);
  return header?.value.replace(/\s+/g, ' ').trim() ?? '';
}

/** Decodes the RFC 2047 encoded words that Gmail leaves encoded. */
export async function getDecodedHeader(message: GmailMessage, name: string): Promise<string> {
  const { decodeWords } = await import('postal-mime');
  return decodeWords(getHeaderValue(message.payload, name)).replace(/[\r\n]+/g, ' ');
}

export async function getAccountAddress(mailbox: GmailClient): Promise<string> {
  const profile = await parseGoogleResponse(
    z.object({ emailAddress: z.string() }),
    mailbox.getProfile({ userId: GMAIL_USER_ID }),
  );
  return profile.emailAddress;
}
