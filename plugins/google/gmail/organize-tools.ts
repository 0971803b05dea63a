import { z } from 'zod';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import { defineTool, type Tool, type ToolContext } from '../../../domain/tools/tool.ts';
import { googleIdField, parseGoogleResponse } from '../api.ts';
import { ensureLabel, findLabel, listLabels, requireLabel } from './labels.ts';
import { createGmailClient, GMAIL_USER_ID, getDecodedHeader, getMessage, messageSchema } from './mailbox.ts';

const messageRefSchema = z.object({ messageId: googleIdField });
const labelNamesField = z.array(z.string().trim().min(1)).max(20).default([]);

/** These tools set a state, so a retry is safe. */
const idempotentChange = { effect: 'change', repeatable: true } as const;

export function createGmailOrganizeTools(tokenProvider: OAuthTokenProvider): Tool[] {
  /** Adds `mail`, the subject and sender, for display on the card. */
  async function addMessageDescription<T extends { messageId: string }>(
    input: T,
    context: ToolContext,
  ): Promise<T & { mail: string }> {
    const message = await getMessage(
      await createGmailClient(tokenProvider, context),
      input.messageId,
      'metadata',
    );
    const [subject, from] = [
      await getDecodedHeader(message, 'subject'),
      await getDecodedHeader(message, 'from'),
    ];
    return { ...input, mail: `"${subject}" from ${from}` };
  }

  async function modifyLabels(
    context: ToolContext,
    id: string,
    addLabelIds: string[],
    removeLabelIds: string[],
  ): Promise<void> {
    const { messages } = await createGmailClient(tokenProvider, context);
    await parseGoogleResponse(
      messageSchema,
      messages.modify({ userId: GMAIL_USER_ID, id, requestBody: { addLabelIds, removeLabelIds } }),
    );
  }

  return [
    defineTool({
      name: 'gmail_labels',
      description: "List the mailbox's labels.",
      input: z.object({}),
      effect: 'read',
      async run(_, context) {
        return (await listLabels(await createGmailClient(tokenProvider, context))).map((label) => label.name);
      },
    }),
    defineTool({
      ...idempotentChange,
      name: 'gmail_mark_read',
      description: 'Mark a mail as read or unread.',
      input: messageRefSchema.extend({ read: z.boolean() }),
      prepare: (input, context) => addMessageDescription(input, context),
      describe: (args) => `Mark ${args.mail} as ${args.read ? 'read' : 'unread'}`,
      async run(args, context) {
        await modifyLabels(context, args.messageId, args.read ? [] : ['UNREAD'], args.read ? ['UNREAD'] : []);
        return `Marked as ${args.read ? 'read' : 'unread'}.`;
      },
    }),
    defineTool({
      ...idempotentChange,
      name: 'gmail_archive',
      description: 'Take a mail out of the inbox, and keep it.',
      input: messageRefSchema,
      prepare: (input, context) => addMessageDescription(input, context),
      describe: ({ mail }) => `Archive ${mail}`,
      async run({ messageId }, context) {
        await modifyLabels(context, messageId, [], ['INBOX']);
        return 'Archived.';
      },
    }),
    defineTool({
      ...idempotentChange,
      name: 'gmail_trash',
      description: 'Move a mail to the trash.',
      input: messageRefSchema,
      prepare: (input, context) => addMessageDescription(input, context),
      describe: ({ mail }) => `Move ${mail} to the trash`,
      async run({ messageId }, context) {
        const { messages } = await createGmailClient(tokenProvider, context);
        await parseGoogleResponse(messageSchema, messages.trash({ userId: GMAIL_USER_ID, id: messageId }));
        return 'Moved to the trash, where Gmail keeps it for 30 days.';
      },
    }),
    defineTool({
      ...idempotentChange,
      name: 'gmail_label',
      description: 'Add or remove labels by name, such as STARRED. A new name makes a label.',
      input: messageRefSchema
        .extend({ add: labelNamesField, remove: labelNamesField })
        .refine(({ add, remove }) => add.length + remove.length > 0, 'give add or remove'),
      async prepare(input, context) {
        const labels = await listLabels(await createGmailClient(tokenProvider, context));
        return {
          ...(await addMessageDescription(input, context)),
          add: input.add.map((name) => findLabel(labels, name) ?? { id: undefined, name }),
          remove: input.remove.map((name) => requireLabel(labels, name)),
        };
      },
      describe({ mail, add, remove }) {
        const additions = add.map(({ id, name }) => `add ${name}${id ? '' : ' (new)'}`);
        return `Label ${mail}: ${[...additions, ...remove.map(({ name }) => `remove ${name}`)].join(', ')}`;
      },
      async run({ messageId, add, remove }, context) {
        const mailbox = await createGmailClient(tokenProvider, context);
        const addLabelIds: string[] = [];
        for (const { id, name } of add) addLabelIds.push(id ?? (await ensureLabel(mailbox, name)).id);
        await modifyLabels(
          context,
          messageId,
          addLabelIds,
          remove.map(({ id }) => id),
        );
        return 'The labels are set.';
      },
    }),
  ];
}
