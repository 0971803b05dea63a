import { ConductorError } from '../../../domain/errors.ts';
import { parseHeaderAddresses } from '../email-addresses.ts';
import {
  type GmailClient,
  getAccountAddress,
  getDecodedHeader,
  getHeaderValue,
  getMessage,
} from './mailbox.ts';

/** An email with its final recipients and content. */
export interface EmailDraft {
  readonly to: string[];
  readonly cc?: string[];
  readonly bcc?: string[];
  readonly subject: string;
  readonly body: string;
  readonly thread?: { readonly id: string; readonly inReplyTo?: string; readonly references: string[] };
}

export function describeEmailDraft({ to, cc, bcc, subject }: EmailDraft): string {
  const copyRecipients = Object.entries({ cc, bcc }).flatMap(([headerName, addresses]) =>
    addresses?.length ? `${headerName} ${addresses.join(', ')}` : [],
  );
  return `"${subject}" to ${[to.join(', '), ...copyRecipients].join('; ')}`;
}

/** Encodes a draft as the Base64url MIME message that the Gmail API accepts. */
export async function encodeEmailDraft(
  { to, cc, bcc, subject, body, thread }: EmailDraft,
  headers?: Record<string, string>,
): Promise<{ raw: string; threadId?: string }> {
  const { default: MailComposer } = await import('nodemailer/lib/mail-composer');
  const { inReplyTo, references } = thread ?? {};
  const mail = new MailComposer({
    to,
    cc,
    bcc,
    subject,
    text: body,
    inReplyTo,
    references,
    headers,
    newline: 'win',
  }).compile();
  // Gmail reads the recipients from the headers, and strips Bcc itself.
  mail.keepBcc = true;
  return { raw: (await mail.build()).toString('base64url'), threadId: thread?.id };
}

/** Derives a reply's recipients and threading headers from the message `messageId`. */
export async function buildReplyDraft(
  mailbox: GmailClient,
  messageId: string,
  body: string,
  replyAll: boolean,
): Promise<EmailDraft> {
  const parent = await getMessage(mailbox, messageId, 'metadata');
  const getParentHeader = (name: string): string => getHeaderValue(parent.payload, name);
  const getMessageIds = (name: string): string[] => getParentHeader(name).match(/<[^<>\s]+>/g) ?? [];
  // A reply to a message that the user sent goes to its original recipients.
  const to = await parseHeaderAddresses(
    parent.labelIds.includes('SENT')
      ? getParentHeader('to')
      : getParentHeader('reply-to') || getParentHeader('from'),
  );
  if (to.length === 0) {
    throw new ConductorError('invalid', 'That mail has no address to reply to.', { hint: 'Use gmail_send.' });
  }
  const otherRecipients = replyAll
    ? await parseHeaderAddresses(`${getParentHeader('to')}, ${getParentHeader('cc')}`)
    : [];
  const excludedAddresses = [...to, ...(replyAll ? [await getAccountAddress(mailbox)] : [])].map((address) =>
    address.toLowerCase(),
  );
  const cc = [...new Set(otherRecipients)].filter(
    (address) => !excludedAddresses.includes(address.toLowerCase()),
  );
  const subject = await getDecodedHeader(parent, 'subject');
  const [inReplyTo] = getMessageIds('message-id');
  const ancestors = getMessageIds(getParentHeader('references') ? 'references' : 'in-reply-to');
  return {
    to,
    cc: cc.length > 0 ? cc : undefined,
    subject: /^re:/i.test(subject) ? subject : `Re: ${subject}`,
    body,
    thread: { id: parent.threadId, inReplyTo, references: [...ancestors, ...getMessageIds('message-id')] },
  };
}
