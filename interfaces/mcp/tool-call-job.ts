import { isTerminalCallStatus } from '../../domain/tool-calls/tool-call.ts';
import { tryCancelToolCall } from '../../services/tool-calls/direct-calls.ts';
import { finalizeDirectCall } from '../../services/tool-calls/finalize-tool-call.ts';
import type { Db } from '../../store/database.ts';
import { getToolCall } from '../../store/tool-calls.ts';
import { createBestEffortNotifier, type McpJob } from './job.ts';

/** Creates the job for one tool call. Its handle is the call ID, which `conductor approve` also accepts. */
export function createToolCallJob(db: Db, id: string): McpJob {
  return {
    handle: id,
    async getStatus() {
      const call = await getToolCall(db, id);
      if (!isTerminalCallStatus(call.status))
        return call.status === 'waiting' ? { state: 'waiting', call } : { state: 'running' };
      return {
        state: call.status === 'done' ? 'done' : 'failed',
        text: call.result ?? '',
        untrusted: call.untrusted,
        endedAt: call.finishedAt ?? 0,
      };
    },
    signalWorkflow: (notifier) => notifier.signalToolCall(id, 'toolCall'),
    async cancel(reason, getNotifier) {
      const call = await tryCancelToolCall(db, id, reason);
      if (!call) return false;
      // A short read runs without claiming its row, so any call that needed no approval may be running.
      const mayBeRunning = call.verdict !== 'ask';
      if (mayBeRunning) await finalizeDirectCall(db, call);
      const notifier = createBestEffortNotifier(getNotifier);
      await (mayBeRunning ? notifier.cancelToolCall(id) : notifier.signalToolCall(id, 'toolCall'));
      return true;
    },
  };
}
