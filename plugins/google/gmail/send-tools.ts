import { z } from 'zod';
import { ConductorError, ignoreNotFound } from '../../../domain/errors.ts';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import { defineTool, type Tool, type ToolContext } from '../../../domain/tools/tool.ts';
import { runPreWriteStep } from '../../shared/run-pre-write-step.ts';
import { googleIdField, parseGoogleResponse } from '../api.ts';
import { parseRecipients, singleLineField } from '../email-addresses.ts';
import { buildReplyDraft, describeEmailDraft, type EmailDraft, encodeEmailDraft } from './email-draft.ts';
import {
  createGmailClient,
  GMAIL_USER_ID,
  type GmailClient,
  getHeaderValue,
  getMessage,
  messageSchema,
} from './mailbox.ts';

const IDEMPOTENCY_HEADER = 'x-conductor-call';

const bodyField = z.string().max(1_000_000);
const newEmailSchema = z.object({
  to: singleLineField.describe('Addresses, comma-separated'),
  subject: singleLineField,
  body: bodyField,
  cc: singleLineField.optional(),
  bcc: singleLineField.optional(),
});

const draftSchema = z.object({ id: z.string(), message: messageSchema });

/** The draft to send, and the ids of the messages already sent in its thread. */
const stagedDraftSchema = z.object({
  draftId: z.string(),
  threadId: z.string(),
  sentBefore: z.array(z.string()),
});
type StagedDraft = z.infer<typeof stagedDraftSchema>;

async function toEmailDraft(input: z.infer<typeof newEmailSchema>): Promise<EmailDraft> {
  const to = await parseRecipients(input.to);
  if (to.length === 0) throw new ConductorError('invalid', 'The mail has no recipient.');
  const parseOptionalRecipients = async (list?: string): Promise<string[] | undefined> =>
    list ? parseRecipients(list) : undefined;
  return {
    ...input,
    to,
    cc: await parseOptionalRecipients(input.cc),
    bcc: await parseOptionalRecipients(input.bcc),
  };
}

async function createDraft(
  mailbox: GmailClient,
  ...encodeArgs: Parameters<typeof encodeEmailDraft>
): Promise<z.infer<typeof draftSchema>> {
  return parseGoogleResponse(
    draftSchema,
    mailbox.drafts.create({
      userId: GMAIL_USER_ID,
      requestBody: { message: await encodeEmailDraft(...encodeArgs) },
    }),
  );
}

async function listSentMessageIds(mailbox: GmailClient, threadId: string): Promise<string[]> {
  const threadSchema = z.object({ messages: z.array(messageSchema) });
  const { messages } = await parseGoogleResponse(
    threadSchema,
    mailbox.threads.get({ userId: GMAIL_USER_ID, id: threadId, format: 'minimal' }),
  );
  return messages.filter(({ labelIds }) => labelIds.includes('SENT')).map(({ id }) => id);
}

/** Sends nothing, so a retry at worst leaves an orphaned draft. */
async function stageDraft(mailbox: GmailClient, email: EmailDraft): Promise<StagedDraft> {
  const sentBefore = email.thread ? await listSentMessageIds(mailbox, email.thread.id) : [];
  const draft = await createDraft(mailbox, email);
  return { draftId: draft.id, threadId: draft.message.threadId, sentBefore };
}

export function createGmailSendTools(tokenProvider: OAuthTokenProvider): Tool[] {
  /** Gmail overwrites Message-ID, so recovery tracks a send by its draft, which sending deletes. */
  const sendViaDraft = {
    effect: 'reach',
    async run(email: EmailDraft, context: ToolContext): Promise<object> {
      const mailbox = await createGmailClient(tokenProvider, context);
      const { draftId } = await context.runStepOnce('draft', () =>
        runPreWriteStep(stageDraft(mailbox, email)),
      );
      const sent = await parseGoogleResponse(
        messageSchema,
        mailbox.drafts.send({ userId: GMAIL_USER_ID, requestBody: { id: draftId } }),
      );
      return { sent: sent.id, to: email.to };
    },
    async findExistingResult(email: EmailDraft, context: ToolContext): Promise<object | undefined> {
      const staged = stagedDraftSchema.safeParse(context.getStepResult('draft')).data;
      if (!staged) return undefined;
      const mailbox = await createGmailClient(tokenProvider, context);
      const draft = await parseGoogleResponse(
        draftSchema,
        mailbox.drafts.get({ userId: GMAIL_USER_ID, id: staged.draftId, format: 'minimal' }),
      ).catch(ignoreNotFound);
      if (draft && !draft.message.labelIds.includes('SENT')) return undefined;
      const sent = (await listSentMessageIds(mailbox, staged.threadId)).find(
        (id) => !staged.sentBefore.includes(id),
      );
      return sent ? { sent, to: email.to } : undefined;
    },
  } as const;

  return [
    defineTool({
      ...sendViaDraft,
      name: 'gmail_send',
      description: 'Send a new mail, in plain text.',
      input: newEmailSchema,
      prepare: toEmailDraft,
      describe: (email) => `Send ${describeEmailDraft(email)}`,
    }),
    defineTool({
      ...sendViaDraft,
      name: 'gmail_reply',
      description: 'Reply in the thread of a mail, to its sender or to all.',
      input: z.object({ messageId: googleIdField, body: bodyField.min(1), all: z.boolean().default(false) }),
      async prepare({ messageId, body, all }, context) {
        return buildReplyDraft(await createGmailClient(tokenProvider, context), messageId, body, all);
      },
      describe: (email) => `Reply with ${describeEmailDraft(email)}`,
    }),
    defineTool({
      name: 'gmail_draft',
      description: 'Save a mail in Drafts without sending it.',
      input: newEmailSchema,
      effect: 'add',
      prepare: toEmailDraft,
      describe: (email) => `Save a draft of ${describeEmailDraft(email)}`,
      async run(email, context) {
        const draft = await createDraft(await createGmailClient(tokenProvider, context), email, {
          [IDEMPOTENCY_HEADER]: context.idempotencyKey,
        });
        return { draft: draft.message.id };
      },
      async findExistingResult(_, context) {
        const mailbox = await createGmailClient(tokenProvider, context);
        const draftListSchema = z.object({ drafts: z.array(draftSchema).default([]) });
        const { drafts } = await parseGoogleResponse(
          draftListSchema,
          mailbox.drafts.list({ userId: GMAIL_USER_ID, maxResults: 10 }),
        );
        for (const { message } of drafts) {
          const { payload } = await getMessage(mailbox, message.id, 'metadata');
          if (getHeaderValue(payload, IDEMPOTENCY_HEADER) === context.idempotencyKey)
            return { draft: message.id };
        }
        return undefined;
      },
    }),
  ];
}
