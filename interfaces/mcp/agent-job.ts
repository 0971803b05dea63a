import { getOutageKey, type OutboxMessage } from '../../domain/conversations/outbox-message.ts';
import { hasUntrustedContent } from '../../domain/conversations/transcript.ts';
import type { Turn } from '../../domain/conversations/turn.ts';
import { OWNER_ID } from '../../domain/person.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import { acknowledgeTurnMessages } from '../../services/conversations/outbox-reader.ts';
import { stopConversation } from '../../services/conversations/stop-conversation.ts';
import type { Db } from '../../store/database.ts';
import { isConversationBusy } from '../../store/open-work.ts';
import { listTurnOutboxMessages } from '../../store/outbox.ts';
import { listTurnToolCalls } from '../../store/tool-calls.ts';
import { loadWindow } from '../../store/transcripts.ts';
import { findFirstTurn } from '../../store/turns.ts';
import { createBestEffortNotifier, type McpJob, type McpJobStatus } from './job.ts';

/** Creates the job for an agent request. Its handle is the conversation ID. */
export function createAgentJob(db: Db, id: string): McpJob {
  /** Reads all of the turn's messages, delivered or not, because several clients may poll one request. */
  async function collectMessages(turn: Turn | undefined): Promise<OutboxMessage[]> {
    if (!turn) return [];
    await acknowledgeTurnMessages(db, id, turn.id);
    return (await listTurnOutboxMessages(db, turn.id)).filter(({ conversationId }) => conversationId === id);
  }

  async function getStatus(): Promise<McpJobStatus> {
    // Read `isBusy` first, so that the queries below see everything stored before the work ended.
    const isBusy = await isConversationBusy(db, id);
    const turn = await findFirstTurn(db, id);
    const messages = await collectMessages(turn);
    const lastMessage = messages.at(-1);

    if (isBusy && turn?.status === 'running' && lastMessage?.key === getOutageKey(turn.id)) {
      // The client receives a failure, so the turn must not resume after the outage.
      await stopConversation(db, undefined, id);
      return {
        state: 'failed',
        text: lastMessage.text.split('\n')[0] ?? '',
        untrusted: false,
        endedAt: Date.now(),
      };
    }
    const call = turn && (await listTurnToolCalls(db, turn.id)).find(({ status }) => status === 'waiting');
    if (call) return { state: 'waiting', call };
    if (isBusy || turn?.status === 'running' || turn?.status === 'paused') return { state: 'running' };

    const reply = turn?.status === 'stopped' ? undefined : messages.findLast(({ kind }) => kind === 'reply');
    return {
      state: turn?.status === 'done' ? 'done' : 'failed',
      text: reply?.text ?? 'The request was stopped.',
      untrusted: (await loadWindow(db, id)).some((entry) => hasUntrustedContent(entry, OWNER_ID)),
      endedAt: turn?.finishedAt ?? 0,
    };
  }

  async function cancelRequest(_: string, getNotifier: () => Promise<WorkflowNotifier>): Promise<boolean> {
    const notifier = createBestEffortNotifier(getNotifier);
    const { turnIds, discardedMessageCount } = await stopConversation(db, notifier, id);
    return turnIds.length + discardedMessageCount > 0;
  }

  return {
    handle: id,
    getStatus,
    cancel: cancelRequest,
    signalWorkflow: (notifier) => notifier.signalInbox(id),
  };
}
