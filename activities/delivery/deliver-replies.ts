import { setTimeout as sleep } from 'node:timers/promises';
import type { ActivityAttempt, ConversationRef } from '../../domain/workflow-contract.ts';
import { listOutboxMessages } from '../../store/outbox.ts';
import type { ActivityContext } from '../activity-context.ts';
import { sendOutbox } from './send-outbox.ts';

/** Timeout for inline delivery. After it, the `deliverReplies` activity awaits the same send. */
const INLINE_DELIVERY_TIMEOUT_MS = 1000;

/** The latest outbox delivery of each conversation in this process, until its outcome has been consumed. */
const deliveriesByConversation = new Map<string, Promise<void>>();

/** Runs after any previous delivery and rethrows that delivery's error, which carries the retry delay. */
export async function deliverReplies(
  context: ActivityContext,
  { signal }: ActivityAttempt,
  { conversationId }: ConversationRef,
): Promise<void> {
  const previousDelivery = deliveriesByConversation.get(conversationId) ?? Promise.resolve();
  const delivery = previousDelivery.then(() => sendOutbox(context, conversationId, signal));
  deliveriesByConversation.set(conversationId, delivery);
  await delivery.finally(() => untrackDelivery(conversationId, delivery));
}

/**
 * Sends a reply from the activity that stored it, saving a Temporal round trip. Returns whether it was sent.
 * Requires role `alone`, since only then are all concurrent deliveries known, and at most one pending
 * message, since an earlier one may be waiting on a rate limit.
 */
export async function deliverReplyInline(context: ActivityContext, conversationId: string): Promise<boolean> {
  if (context.role !== 'alone') return false;
  const pendingMessages = await listOutboxMessages(context.db, conversationId, ['pending']);
  if (pendingMessages.length > 1 || deliveriesByConversation.has(conversationId)) return false;
  // Does not use the activity's signal, because an aborted send may have to be repeated.
  const delivery = sendOutbox(context, conversationId, new AbortController().signal);
  deliveriesByConversation.set(conversationId, delivery);
  const succeeded = delivery
    .then(() => untrackDelivery(conversationId, delivery))
    .then(
      () => true,
      () => false,
    );
  return Promise.race([succeeded, sleep(INLINE_DELIVERY_TIMEOUT_MS, false, { ref: false })]);
}

function untrackDelivery(conversationId: string, delivery: Promise<void>): void {
  if (deliveriesByConversation.get(conversationId) === delivery)
    deliveriesByConversation.delete(conversationId);
}
