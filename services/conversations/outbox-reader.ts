import type { OutboxMessage, OutboxStatus } from '../../domain/conversations/outbox-message.ts';
import type { Db } from '../../store/database.ts';
import { listOutboxMessages, markDelivered } from '../../store/outbox.ts';

export interface OutboxConsumer {
  /** Receives the full text streamed so far, not a delta. */
  onDraft?(this: void, text: string): void;
  /** Delivers a pending message. If it throws, that message and the later ones stay pending. */
  deliver(message: OutboxMessage): Promise<'sent' | 'failed'>;
}

/**
 * The only consumer of the outbox, for push and pull channels alike. Passes a conversation's messages to
 * `consumer` in order, only those of `turnId` if given, and records each delivery.
 */
export async function readOutbox(
  db: Db,
  conversationId: string,
  consumer: OutboxConsumer,
  turnId?: string,
): Promise<void> {
  const statuses: OutboxStatus[] = consumer.onDraft ? ['draft', 'pending'] : ['pending'];
  for (const message of await listOutboxMessages(db, conversationId, statuses)) {
    if (turnId !== undefined && message.turnId !== turnId) continue;
    if (message.status === 'draft') consumer.onDraft?.(message.text);
    else await markDelivered(db, message, await consumer.deliver(message));
  }
}

/** Marks a turn's messages as delivered, for a client that reports the turn's result itself. */
export function acknowledgeTurnMessages(db: Db, conversationId: string, turnId: string): Promise<void> {
  return readOutbox(db, conversationId, { deliver: async () => 'sent' }, turnId);
}
