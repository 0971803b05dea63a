import { z } from 'zod';
import { isPullChannel, MAIN_TERMINAL_ADDRESS, TERMINAL_CHANNEL } from '../../domain/channels/registry.ts';
import type { Conversation } from '../../domain/conversations/conversation.ts';
import { OWNER_ID } from '../../domain/person.ts';
import type { Settings } from '../../domain/settings/settings.ts';
import { findOrCreateConversation, getConversation } from '../../store/conversations.ts';
import type { Db } from '../../store/database.ts';
import { deleteState, readState, writeState } from '../../store/state.ts';
import { listPrivateConversations } from '../people/people.ts';

const PRESENCE_TTL_MS = 30_000;

function getPresenceKey(runId?: string): string {
  return `terminal.openUntil${runId ? `:${runId}` : ''}`;
}

/**
 * Records that a terminal is open while `callback` runs. With `runId`, the presence applies only to that run:
 * such a terminal shows nothing else, so reminders must still go to a linked chat.
 */
export async function withTerminalPresence<T>(
  db: Db,
  callback: () => Promise<T>,
  runId?: string,
): Promise<T> {
  const key = getPresenceKey(runId);
  const renewPresence = (): Promise<void> =>
    writeState(db, key, Date.now() + PRESENCE_TTL_MS).catch(() => {});
  await renewPresence();
  const timer = setInterval(() => void renewPresence(), PRESENCE_TTL_MS / 3);
  try {
    return await callback();
  } finally {
    clearInterval(timer);
    await deleteState(db, key);
  }
}

async function hasTerminalPresence(db: Db, runId?: string): Promise<boolean> {
  return ((await readState(db, getPresenceKey(runId), z.number())) ?? 0) > Date.now();
}

/**
 * Returns the conversation that receives the results of background work, normally `originId`. Work from a
 * terminal or without an origin goes to an open terminal, else to a linked chat, else is queued for the next
 * `conductor chat`.
 */
export async function resolveDeliveryTarget(
  db: Db,
  settings: Settings,
  personId: string,
  originId: string | null,
  runId?: string,
): Promise<Conversation | undefined> {
  const origin = originId ? await getConversation(db, originId) : undefined;
  const conversation = origin?.isArchived ? undefined : origin;
  if (conversation && !isPullChannel(conversation.channel)) return conversation;
  const isTerminalOpen =
    conversation && ((await hasTerminalPresence(db)) || (await hasTerminalPresence(db, runId)));
  const [linkedConversation] = isTerminalOpen ? [] : await listPrivateConversations(db, settings, personId);
  if (linkedConversation || personId !== OWNER_ID) return linkedConversation;
  return getTerminalConversation(db);
}

/** Returns the owner's terminal conversation at `address`, creating it if necessary. */
export function getTerminalConversation(
  db: Db,
  address: string = MAIN_TERMINAL_ADDRESS,
): Promise<Conversation> {
  return findOrCreateConversation(db, {
    channel: TERMINAL_CHANNEL,
    address,
    audience: 'private',
    personId: OWNER_ID,
  });
}
