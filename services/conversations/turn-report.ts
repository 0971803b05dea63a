import { z } from 'zod';
import type { Turn } from '../../domain/conversations/turn.ts';
import { formatDelayNote } from '../../domain/schedules/jobs.ts';
import { escapeMarkdown } from '../../domain/text/format.ts';
import type { Db } from '../../store/database.ts';
import { findJob, findJobOccurrence, setJobFailing } from '../../store/jobs.ts';
import { readState, writeState } from '../../store/state.ts';
import { listTurnToolCalls } from '../../store/tool-calls.ts';

const CYCLES_FAILING_KEY = 'proactive.failing';
const FAILURES_MUTED_TEXT = 'I will say no more until it works again.';

/** Returns the message to send to `turn.replyTo`, if any, after the turn ends with `text`. */
export async function buildTurnReport(tx: Db, turn: Turn, text: string): Promise<string | undefined> {
  if (turn.kind === 'schedule') return buildJobReport(tx, turn, text);
  return turn.kind === 'cycle' ? buildCycleReport(tx, turn, text) : text;
}

/** A cycle reports only an approved call, the first of consecutive failures, and the recovery from them. */
async function buildCycleReport(tx: Db, turn: Turn, text: string): Promise<string | undefined> {
  const failed = turn.status !== 'done';
  const failedBefore = (await readState(tx, CYCLES_FAILING_KEY, z.boolean())) ?? false;
  if (failed !== failedBefore) await writeState(tx, CYCLES_FAILING_KEY, failed);
  if (failed && !failedBefore) return `A proactive check failed. ${FAILURES_MUTED_TEXT}\n\n${text}`;
  const hasApprovedCall = (await listTurnToolCalls(tx, turn.id)).some(
    (call) => call.decidedBy !== null && call.status !== 'denied',
  );
  return [failedBefore && !failed && 'Proactive checks work again.', hasApprovedCall && text]
    .filter(Boolean)
    .join('\n\n');
}

/** A recurring job reports only the first of consecutive failures, and notes its recovery. */
async function buildJobReport(tx: Db, turn: Turn, text: string): Promise<string | undefined> {
  const occurrence = await findJobOccurrence(tx, turn.id);
  const job = occurrence && (await findJob(tx, occurrence.jobId));
  if (!occurrence || !job) throw new Error(`Scheduled turn ${turn.id} has no job.`);
  const failed = turn.status !== 'done';
  await setJobFailing(tx, job.id, failed);

  const name = `**${escapeMarkdown(job.name)}**`;
  if (failed && job.schedule.kind === 'once') return `${name} failed.\n\n${text}`;
  if (failed) return job.isFailing ? undefined : `${name} failed. ${FAILURES_MUTED_TEXT}\n\n${text}`;
  return `${name}${job.isFailing ? ' works again' : ''}${formatDelayNote(occurrence, job.timezone)}\n\n${text}`;
}
