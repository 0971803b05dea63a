import { formatDelayNote, type Job, type JobRun } from '../../domain/schedules/jobs.ts';
import type { Settings } from '../../domain/settings/settings.ts';
import { escapeMarkdown } from '../../domain/text/format.ts';
import type { Db } from '../../store/database.ts';
import { findRunningJobConversationId, tryInsertJobOccurrence } from '../../store/jobs.ts';
import { createBackgroundRun, recordCompletedRun } from '../conversations/background-runs.ts';
import { resolveDeliveryTarget } from '../conversations/delivery-targets.ts';
import { postNotice } from '../conversations/notices.ts';

/** Stores one job run in `tx`. Returns the id of the conversation to flush if a message was enqueued. */
export async function triggerJob(
  tx: Db,
  settings: Settings,
  job: Job,
  run: Omit<JobRun, 'status'>,
): Promise<string | undefined> {
  if (!(await tryInsertJobOccurrence(tx, { ...run, jobId: job.id }))) return undefined;
  const conversation = await resolveDeliveryTarget(tx, settings, job.personId, job.conversationId);
  if (!conversation || (await findRunningJobConversationId(tx, job.id))) return undefined;

  const turn = {
    id: run.id,
    kind: 'schedule',
    personId: job.personId,
    channel: conversation.channel,
    audience: conversation.audience,
    replyTo: conversation.id,
  } as const;
  if (job.action === 'prompt') {
    const prompt = `A job that I scheduled is due. Do it now, without scheduling anything; your reply is sent to me.\n${job.text}`;
    await createBackgroundRun(tx, { ...turn, prompt, untrusted: job.hasUntrustedInput });
    return undefined;
  }
  await recordCompletedRun(tx, turn);
  const text = `${job.text.split('\n').map(escapeMarkdown).join('\n')}${formatDelayNote(run, job.timezone)}`;
  await postNotice(tx, {
    key: `job:${run.id}`,
    conversationId: conversation.id,
    turnId: run.id,
    text,
    untrusted: job.hasUntrustedInput,
    personId: job.personId,
  });
  return conversation.id;
}
