import { z } from 'zod';
import { ConductorError } from '../../../domain/errors.ts';
import { parseGoogleResponse } from '../api.ts';
import { GMAIL_USER_ID, type GmailClient } from './mailbox.ts';

const labelSchema = z.object({ id: z.string(), name: z.string() });
const SYSTEM_LABEL_PATTERN = /^(INBOX|UNREAD|STARRED|IMPORTANT|SENT|DRAFT|SPAM|TRASH)$/;

type Label = z.infer<typeof labelSchema>;

export async function listLabels(mailbox: GmailClient): Promise<Label[]> {
  return (
    await parseGoogleResponse(
      z.object({ labels: z.array(labelSchema) }),
      mailbox.labels.list({ userId: GMAIL_USER_ID }),
    )
  ).labels;
}

export function findLabel(labels: readonly Label[], nameOrId: string): Label | undefined {
  const normalizeName = (text: string): string => text.trim().normalize().toLowerCase();
  return labels.find(({ id, name }) => id === nameOrId || normalizeName(name) === normalizeName(nameOrId));
}

export function requireLabel(labels: readonly Label[], nameOrId: string): Label {
  const label = findLabel(labels, nameOrId);
  if (label) return label;
  throw new ConductorError('not-found', `There is no label "${nameOrId}".`, {
    hint: 'gmail_labels lists them.',
  });
}

export async function resolveLabelIds(mailbox: GmailClient, names: readonly string[]): Promise<string[]> {
  if (names.every((name) => SYSTEM_LABEL_PATTERN.test(name))) return [...names];
  const labels = await listLabels(mailbox);
  return names.map((name) => requireLabel(labels, name).id);
}

/** Creates the label only if it does not exist, so that a retry creates no duplicate. */
export async function ensureLabel(mailbox: GmailClient, name: string): Promise<Label> {
  const existing = findLabel(await listLabels(mailbox), name);
  return (
    existing ??
    parseGoogleResponse(labelSchema, mailbox.labels.create({ userId: GMAIL_USER_ID, requestBody: { name } }))
  );
}
