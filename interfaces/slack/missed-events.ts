import { z } from 'zod';
import { toConductorError } from '../../domain/errors.ts';
import type { AppContext } from '../../services/app-context.ts';
import { listPairedIdentities } from '../../store/people.ts';
import { readState, writeState } from '../../store/state.ts';
import { fetchSlackHistory } from './history.ts';
import type { SlackWebApi } from './web-api.ts';

const CHECKPOINT_KEY = 'slack.heardUntil';
/** Covers an undetected socket failure and clock skew. Duplicate messages are deduplicated by key. */
const OVERLAP_MS = 2 * 60_000;

/**
 * Fetches, as events, the direct messages that authorized people sent while no listener was connected. Slack
 * itself retries for only a few minutes.
 */
export async function fetchMissedEvents(
  { db, config }: AppContext,
  api: SlackWebApi,
  signal: AbortSignal,
): Promise<object[]> {
  const since = await readState(db, CHECKPOINT_KEY, z.number());
  if (since === undefined) return [];
  const accounts = await listPairedIdentities(db, { channel: 'slack' });
  const events: object[] = [];
  for (const user of new Set([
    config.getSettings().slack.owner_id,
    ...accounts.map((row) => row.externalId),
  ])) {
    if (!user) continue;
    try {
      const channel = await api.resolveChannelId(user, signal);
      const messages = await fetchSlackHistory(api, { channel, since }, signal);
      // History sets `thread_ts` on a message that has replies, but the original event did not have it.
      events.push(...messages.map((message) => ({ event: { ...message, channel, thread_ts: undefined } })));
    } catch (error) {
      // A permanent error for one account, such as deactivation, must not block the others.
      if (toConductorError(error).isTransient) throw error;
    }
  }
  return events;
}

/** Records that every message sent up to `time` has been received. */
export async function saveEventCheckpoint({ db }: AppContext, time: number): Promise<void> {
  const previous = await readState(db, CHECKPOINT_KEY, z.number());
  await writeState(db, CHECKPOINT_KEY, previous === undefined ? time : Math.max(previous, time - OVERLAP_MS));
}
