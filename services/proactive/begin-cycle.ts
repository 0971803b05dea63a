import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { OWNER_ID, type Person } from '../../domain/person.ts';
import {
  buildCyclePrompt,
  getObservationKey,
  isWithinQuietHours,
  type LastSeenByKey,
  MAX_NEW_OBSERVATIONS,
  PROACTIVE_INSTRUCTIONS_FILE,
  updateLastSeen,
} from '../../domain/proactive.ts';
import { formatLocalTime } from '../../domain/text/format.ts';
import type { CycleRequest, PendingRun } from '../../domain/workflow-contract.ts';
import { findLastReasonedCycle, hasRunningCycle, insertCycle } from '../../store/cycles.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import { listTurnMessages } from '../../store/messages.ts';
import { readState, writeState } from '../../store/state.ts';
import { findTurn } from '../../store/turns.ts';
import { createBackgroundRun, recordCompletedRun } from '../conversations/background-runs.ts';
import { resolveDeliveryTarget } from '../conversations/delivery-targets.ts';
import { findPerson } from '../people/people.ts';
import type { ToolExecutionContext } from '../tool-calls/execute-tool-call.ts';
import { collectObservations, listRecentNotifications } from './collect-observations.ts';

const LAST_SEEN_STATE_KEY = 'proactive.seen';
const MAX_INSTRUCTIONS_LENGTH = 20_000;

/** Collects observations and starts a model run only if some are new. Records every cycle. */
export async function beginCycle(
  context: ToolExecutionContext,
  { id, forced }: CycleRequest,
  signal: AbortSignal,
): Promise<PendingRun> {
  const { db, config } = context;
  const existingTurn = await findTurn(db, id);
  if (existingTurn) return { conversationId: existingTurn.conversationId ?? undefined };

  const settings = config.getSettings();
  const owner = (await findPerson(db, settings, OWNER_ID)) as Person;
  const conversation = await resolveDeliveryTarget(db, settings, OWNER_ID, null);
  const turn = {
    id,
    kind: 'cycle',
    personId: OWNER_ID,
    channel: conversation?.channel ?? '',
    audience: 'private',
    replyTo: conversation?.id,
  } as const;
  const inQuietHours =
    !forced &&
    isWithinQuietHours(settings.proactive.quiet_hours, formatLocalTime(Date.now(), owner.timezone).slice(-5));
  if (inQuietHours || (await hasRunningCycle(db))) {
    return withTransaction(db, async (tx) => {
      await insertCycle(tx, {
        id,
        outcome: inQuietHours ? 'quiet' : 'busy',
        newObservationKeys: [],
        errors: [],
      });
      await recordCompletedRun(tx, turn);
      return {};
    });
  }

  const instructions = (
    await readFile(join(config.homeDirectory, PROACTIVE_INSTRUCTIONS_FILE), 'utf8').catch(() => '')
  )
    .trim()
    .slice(0, MAX_INSTRUCTIONS_LENGTH);
  const { observations, errors } = await collectObservations(context, owner, signal);
  const digest = createHash('sha256').update(instructions).digest('hex');
  const allObservations = instructions
    ? [...observations, { source: 'instructions', key: digest, text: 'They are as above.', untrusted: false }]
    : observations;
  const lastSeenByKey = await loadLastSeen(db);
  const unseenObservations = allObservations.filter(
    (observation) => !(getObservationKey(observation) in lastSeenByKey),
  );
  // Observations beyond the per-prompt limit are deferred to the next cycle.
  const newObservations = unseenObservations.slice(0, MAX_NEW_OBSERVATIONS);
  const knownObservations = allObservations.filter(
    (observation) => !unseenObservations.includes(observation),
  );
  const recentNotifications = newObservations.length > 0 ? await listRecentNotifications(db) : [];

  return withTransaction(db, async (tx) => {
    await insertCycle(tx, {
      id,
      outcome: newObservations.length > 0 ? 'reasoned' : 'unchanged',
      newObservationKeys: newObservations.map(getObservationKey),
      errors,
    });
    await writeState(
      tx,
      LAST_SEEN_STATE_KEY,
      updateLastSeen(
        lastSeenByKey,
        [...knownObservations, ...newObservations],
        errors.map((error) => error.plugin),
        Date.now(),
      ),
    );
    if (newObservations.length === 0) return recordCompletedRun(tx, turn).then(() => ({}));
    return {
      conversationId: await createBackgroundRun(tx, {
        ...turn,
        ...buildCyclePrompt({
          instructions,
          newObservations,
          unchangedObservations: knownObservations,
          recentNotifications,
        }),
      }),
    };
  });
}

/**
 * Loads the last-seen times, omitting the last cycle's new observations if no model replied to them (no API
 * key or no budget), so that they are reported again.
 */
async function loadLastSeen(db: Db): Promise<LastSeenByKey> {
  const lastSeenByKey = (await readState(db, LAST_SEEN_STATE_KEY, z.record(z.string(), z.number()))) ?? {};
  const lastCycle = await findLastReasonedCycle(db);
  const messages = lastCycle ? await listTurnMessages(db, lastCycle.id) : [];
  if (messages.some(({ role }) => role === 'assistant')) return lastSeenByKey;
  const unprocessedKeys = new Set(lastCycle?.newObservationKeys);
  return Object.fromEntries(Object.entries(lastSeenByKey).filter(([key]) => !unprocessedKeys.has(key)));
}
