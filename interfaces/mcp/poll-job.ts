import { setTimeout as sleep } from 'node:timers/promises';
import { type ConductorError, toConductorError } from '../../domain/errors.ts';
import type { ApprovalPrompts } from './approval-prompts.ts';
import type { McpBackend } from './backend.ts';
import type { McpCaller, McpJob, McpJobStatus } from './job.ts';

const HEARTBEAT_INTERVAL_MS = 3000;

export interface PollJobOptions {
  readonly caller: McpCaller;
  readonly deadline: number;
  /** Whether this request created the job. Only then does cancelling the request cancel the job. */
  readonly createdJob: boolean;
  /** Whether to keep polling while the job awaits an approval that this client cannot prompt for. */
  readonly waitForApproval?: boolean;
}

/** Polls `job` until it ends, it awaits an approval from another interface, or `deadline` passes. */
export async function pollJob(
  job: McpJob,
  { caller, deadline, createdJob, waitForApproval }: PollJobOptions,
  prompts: ApprovalPrompts,
  { getNotifier }: McpBackend,
): Promise<McpJobStatus> {
  const startedAt = Date.now();
  const hub: { signaled: boolean; nextCheckAt: number; error?: ConductorError } = {
    signaled: !createdJob,
    nextCheckAt: 0,
  };

  async function ensureHubRunning(): Promise<void> {
    hub.nextCheckAt = Date.now() + HEARTBEAT_INTERVAL_MS;
    try {
      const notifier = await getNotifier();
      if (!hub.signaled) await job.signalWorkflow(notifier);
      hub.signaled = true;
    } catch (error) {
      hub.error = toConductorError(error);
    }
  }

  while (!caller.signal.aborted) {
    const status = await job.getStatus();
    if (status.state !== 'waiting') prompts.closePrompt(job.handle);
    if ('text' in status) return status;
    if (Date.now() >= hub.nextCheckAt) {
      caller.reportProgress(status.state === 'waiting' ? 'Waiting for approval' : 'Running');
      // Not awaited: the hub's first start can exceed the client's timeout.
      void ensureHubRunning();
    }
    const cannotPrompt = status.state === 'waiting' && !prompts.openPrompt(job.handle, status.call, caller);
    if ((cannotPrompt && !waitForApproval) || Date.now() >= deadline) return status;
    if (hub.error?.code === 'configuration') {
      // The client receives a failure, so the job must not run when the hub starts.
      if (createdJob)
        await job.cancel(`Not run. ${hub.error.messageWithHint}`, () => Promise.reject(hub.error));
      throw hub.error;
    }
    await sleep(Math.min(250, 3 + (Date.now() - startedAt) / 10));
  }

  if (
    createdJob &&
    caller.isCancelled() &&
    (await job.cancel('Not run: the client cancelled it.', getNotifier))
  ) {
    prompts.closePrompt(job.handle);
    return { state: 'failed', text: 'Cancelled.', untrusted: false, endedAt: Date.now() };
  }
  if (!hub.signaled) void ensureHubRunning();
  return { state: 'running' };
}
