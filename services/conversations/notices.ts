import { createHash } from 'node:crypto';
import type { ConversationAddress } from '../../domain/conversations/conversation.ts';
import type { ToolContext } from '../../domain/tools/tool.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { findOrCreateConversation } from '../../store/conversations.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import { insertMessage } from '../../store/messages.ts';
import { enqueueOutboxMessage } from '../../store/outbox.ts';
import type { AppContext } from '../app-context.ts';

export interface NewNotice {
  readonly key: string;
  readonly conversationId: string;
  readonly turnId: string;
  /** Markdown. */
  readonly text: string;
  readonly untrusted: boolean;
  /** The author. For every other person in a group, the text is untrusted content. */
  readonly personId: string;
}

/**
 * Enqueues a notice and adds it to the transcript, so that the model can resolve a reply to it. Returns
 * whether `key` was new.
 */
export function postNotice(db: Db, { untrusted, personId, turnId, ...message }: NewNotice): Promise<boolean> {
  return withTransaction(db, async (tx) => {
    await enqueueOutboxMessage(tx, { ...message, turnId, kind: 'notice' });
    return (await insertMessage(tx, { ...message, untrusted, personId, role: 'notice' })) !== undefined;
  });
}

/**
 * Posts `text` to the run's conversation, deduplicated by its normalized form. Returns whether it was posted.
 */
export async function postNoticeOnce(
  db: Db,
  notifier: WorkflowNotifier | undefined,
  text: string,
  { origin, caller, hasUntrustedInput }: ToolContext,
): Promise<boolean> {
  const { conversationId, turnId } = origin;
  if (!conversationId) return false;
  const normalizedText = text
    .toLowerCase()
    .replace(/[\p{P}\s]+/gu, ' ')
    .trim();
  const key = `notify:${createHash('sha256').update(normalizedText).digest('hex')}`;
  const isNew = await postNotice(db, {
    key,
    conversationId,
    turnId,
    text,
    untrusted: hasUntrustedInput,
    personId: caller.id,
  });
  await notifier?.signalOutbox(conversationId);
  return isNew;
}

/** Sends `text` to the conversation at `address`, at most once per `key`. */
export async function sendChatNotice(
  { db }: AppContext,
  notifier: WorkflowNotifier,
  address: ConversationAddress,
  key: string,
  text: string,
): Promise<void> {
  const { id } = await findOrCreateConversation(db, address);
  await enqueueOutboxMessage(db, { key, conversationId: id, kind: 'notice', text });
  await notifier.signalOutbox(id);
}
