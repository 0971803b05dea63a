import { z } from 'zod';
import { createSandboxedFunction } from '../../sandbox/sandbox.ts';
import { parseGoogleResponse } from '../api.ts';
import { decodeText } from '../text.ts';
import type htmlToText from './html-to-text.ts';
import {
  GMAIL_USER_ID,
  type GmailClient,
  type GmailMessage,
  getHeaderValue,
  type MessagePart,
} from './mailbox.ts';

const convertHtmlInSandbox = createSandboxedFunction<typeof htmlToText>('./html-to-text', import.meta.url);

/** Of `multipart/alternative` parts, uses the longest text, since one is often a placeholder. */
export function extractBodyText(
  mailbox: GmailClient,
  message: GmailMessage,
  signal: AbortSignal,
): Promise<string> {
  async function readPartBytes({ body }: MessagePart): Promise<Buffer> {
    const id = body.attachmentId;
    const { data = '' } = id
      ? await parseGoogleResponse(
          z.object({ data: z.string() }),
          mailbox.messages.attachments.get({ userId: GMAIL_USER_ID, messageId: message.id, id }),
        )
      : body;
    return Buffer.from(data, 'base64url');
  }

  async function extractPartText(part: MessagePart): Promise<string> {
    const type = part.mimeType.toLowerCase();
    if (part.parts?.length) {
      const texts = (await Promise.all(part.parts.map(extractPartText))).filter(Boolean);
      if (type !== 'multipart/alternative') return texts.join('\n\n');
      return texts.reduce((longest, text) => (text.length > longest.length ? text : longest), '');
    }
    if (part.filename || (type !== 'text/plain' && type !== 'text/html')) return '';
    const charset = /charset\s*=\s*"?([\w:.-]+)/i.exec(getHeaderValue(part, 'content-type'))?.[1];
    const text = await decodeText(await readPartBytes(part), charset);
    return (
      type === 'text/html' ? await convertHtmlInSandbox(text, signal) : text.replaceAll('\r\n', '\n')
    ).trim();
  }

  return extractPartText(message.payload);
}

export function listAttachments(part: MessagePart): { name: string; type: string; bytes?: number }[] {
  const partAttachments = part.filename
    ? [{ name: part.filename, type: part.mimeType, bytes: part.body.size }]
    : [];
  return [...partAttachments, ...(part.parts ?? []).flatMap(listAttachments)];
}
