import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Channel, MessagePart } from '../../domain/channels/channel.ts';
import type { Conversation } from '../../domain/conversations/conversation.ts';
import type { DeliveryProgress, OutboxMessage } from '../../domain/conversations/outbox-message.ts';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import { readOutbox } from '../../services/conversations/outbox-reader.ts';
import { findPersonIdByIdentity } from '../../services/people/people.ts';
import { getConversation } from '../../store/conversations.ts';
import type { Db } from '../../store/database.ts';
import { saveDeliveryProgress, tryClaimPart } from '../../store/outbox.ts';
import type { ActivityContext } from '../activity-context.ts';

/** Requests for one message beyond this count are throttled to the platform's rate limit. */
const MAX_BURST_REQUESTS = 3;

export interface ChannelDestination {
  readonly channel: Channel;
  readonly address: string;
}

/** Sends the pending outbox messages of a conversation, in order. */
export async function sendOutbox(
  context: ActivityContext,
  conversationId: string,
  signal: AbortSignal,
): Promise<void> {
  const { db } = context;
  const conversation = await getConversation(db, conversationId);
  const channel = await context.getChannel(conversation.channel);
  if (!channel) return;
  const isLinked = await isRecipientLinked(context, conversation);
  await readOutbox(db, conversationId, {
    async deliver(message) {
      if (!isLinked) return 'failed';
      try {
        await sendOutboxMessage(db, { channel, address: conversation.address }, message, signal);
        return 'sent';
      } catch (error) {
        const { code, message: cause } = toConductorError(error);
        // A permanent error (blocked bot, deleted chat) must not block later messages. Others are retried.
        if (code !== 'denied' && code !== 'not-found' && code !== 'invalid') throw error;
        context.log.warn({ conversationId, error: cause }, 'A message could not be delivered');
        return 'failed';
      }
    },
  });
}

/** Whether the platform account is still linked to the conversation's person. If not, nothing is sent. */
export async function isRecipientLinked(
  { db, config }: ActivityContext,
  conversation: Conversation,
): Promise<boolean> {
  const [externalId = ''] = conversation.address.split(':');
  if (conversation.personId === null) return true;
  return (
    conversation.personId ===
    (await findPersonIdByIdentity(db, config.getSettings(), { channel: conversation.channel, externalId }))
  );
}

/** Synchronizes the platform with `row.text` by sending, editing and removing message parts. */
export async function sendOutboxMessage(
  db: Db,
  destination: ChannelDestination,
  row: OutboxMessage,
  signal: AbortSignal,
): Promise<void> {
  const { channel, address } = destination;
  const sentParts = [...row.sentParts];
  const parts = splitIntoParts(channel, row);
  let savedProgress: DeliveryProgress = row;

  async function saveProgress(): Promise<void> {
    savedProgress = { sentParts: [...sentParts], startedPartCount: sentParts.length };
    await saveDeliveryProgress(db, row.id, savedProgress);
  }

  /** Throws if another attempt has started a part since this attempt read the message. */
  async function claimPart(index: number): Promise<void> {
    if (!(await tryClaimPart(db, row.id, index, savedProgress)))
      throw new ConductorError(
        'outcome-unknown',
        `Part ${index} of outbox message ${row.id} was claimed by another attempt.`,
      );
  }

  if (row.startedPartCount > sentParts.length) {
    const platformMessageId = await channel
      .find?.(address, getPartKey(row, sentParts.length), row.createdAt, signal)
      .catch(rethrowIfTransient);
    if (platformMessageId) sentParts.push({ platformMessageId, digest: '' });
  }
  let requestCount = 0;
  for (const [index, part] of parts.entries()) {
    const digest = createHash('sha256').update(JSON.stringify(part)).digest('base64');
    let platformMessageId = sentParts[index]?.platformMessageId;
    if (sentParts[index]?.digest === digest) continue;
    if (++requestCount > MAX_BURST_REQUESTS)
      await sleep(channel.getRateLimit(address).minIntervalMs, undefined, { signal });
    if (
      !platformMessageId ||
      !(await tryPlatformUpdate(row, channel.edit(address, platformMessageId, part, signal)))
    ) {
      if (channel.find) await claimPart(index);
      platformMessageId = await channel.send(address, part, signal);
    }
    sentParts[index] = { platformMessageId, digest };
    await saveProgress();
  }
  for (const { platformMessageId } of sentParts.slice(parts.length).reverse()) {
    await tryPlatformUpdate(row, channel.remove(address, platformMessageId, signal));
    sentParts.pop();
    await saveProgress();
  }
}

function splitIntoParts(channel: Channel, row: OutboxMessage): MessagePart[] {
  return channel.splitMessage(row.text).map((body, index, bodies) => ({
    key: getPartKey(row, index),
    body,
    buttons: index === bodies.length - 1 ? row.buttons : [],
  }));
}

function getPartKey({ id, createdAt }: OutboxMessage, index: number): string {
  return `${id}.${createdAt}.${index}`;
}

/**
 * Rethrows transient errors. Returns `undefined` on a permanent `channel.find` error, so the part is resent
 * and may be duplicated.
 */
function rethrowIfTransient(error: unknown): undefined {
  if (toConductorError(error).isTransient) throw error;
  return undefined;
}

/** Returns `false` if the message was deleted, or if the platform permanently rejects a non-draft update. */
async function tryPlatformUpdate({ status }: OutboxMessage, update: Promise<void>): Promise<boolean> {
  try {
    await update;
    return true;
  } catch (error) {
    const { code } = toConductorError(error);
    if (code === 'not-found' || (status !== 'draft' && (code === 'invalid' || code === 'denied')))
      return false;
    throw error;
  }
}
