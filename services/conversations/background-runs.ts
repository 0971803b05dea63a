import { BACKGROUND_CHANNEL } from '../../domain/channels/registry.ts';
import { findOrCreateConversation } from '../../store/conversations.ts';
import type { Db } from '../../store/database.ts';
import { appendToTranscript, insertMessage, listUnreadMessages } from '../../store/messages.ts';
import { createTurn, type NewTurn, transitionTurn } from '../../store/turns.ts';

export interface NewBackgroundRun extends Omit<NewTurn, 'conversationId'> {
  readonly prompt: string;
  /** Whether `prompt` contains untrusted content or was generated from it. */
  readonly untrusted: boolean;
}

/**
 * Stores a background turn in a new conversation, so that its context is empty. Returns the conversation ID.
 */
export async function createBackgroundRun(
  tx: Db,
  { prompt, untrusted, ...turn }: NewBackgroundRun,
): Promise<string> {
  const { id, personId, audience } = turn;
  const { id: conversationId } = await findOrCreateConversation(tx, {
    channel: BACKGROUND_CHANNEL,
    address: id,
    audience,
    personId,
  });
  await createTurn(tx, { ...turn, conversationId });
  await insertMessage(tx, {
    key: `run:${id}`,
    conversationId,
    role: 'user',
    personId,
    text: prompt,
    untrusted,
  });
  // If the turn stopped before reading it, an unread prompt would start a chat turn with chat permissions.
  await appendToTranscript(tx, conversationId, await listUnreadMessages(tx, conversationId), id);
  return conversationId;
}

/** Records a run that needs no model call and therefore completes immediately. */
export async function recordCompletedRun(tx: Db, turn: NewTurn): Promise<void> {
  await createTurn(tx, turn);
  await transitionTurn(tx, turn.id, ['running'], { status: 'done', finishedAt: Date.now() });
}
