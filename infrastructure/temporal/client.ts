import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection, WorkflowNotFoundError } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { isBackgroundConversationId } from '../../domain/conversations/conversation.ts';
import { ConductorError } from '../../domain/errors.ts';
import {
  BACKGROUND_PRIORITY,
  getConversationWorkflowId,
  getEntityWorkflowId,
  getToolCallWorkflowId,
  SIGNAL_NAMES,
  TASK_QUEUE,
  WORKFLOW_TASK_TIMEOUT,
} from '../../domain/workflow-contract.ts';
import type { TemporalAddress } from './address.ts';
import { createStoppableRetries } from './grpc-retries.ts';
import type { WorkflowNotifier } from './workflow-notifier.ts';

export interface TemporalClient extends WorkflowNotifier, AsyncDisposable {
  readonly client: Client;
}

export const WORKFLOW_START_OPTIONS = {
  taskQueue: TASK_QUEUE,
  workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
} as const;

/** The embedded server restarts within a second, so the reconnect backoff is capped below that. */
const RECONNECT_CHANNEL_ARGS = {
  'grpc.initial_reconnect_backoff_ms': 100,
  'grpc.max_reconnect_backoff_ms': 500,
};

export async function connectTemporal(address: TemporalAddress): Promise<TemporalClient> {
  const { interceptor, stopRetries } = createStoppableRetries();
  const connection = await Connection.connect({
    ...address.connection,
    channelArgs: RECONNECT_CHANNEL_ARGS,
    interceptors: [interceptor],
  }).catch((cause: unknown) => {
    throw new ConductorError(
      'connection-failed',
      `Temporal does not answer at ${address.connection.address}.`,
      {
        cause,
      },
    );
  });
  const client = new Client({ connection, namespace: address.namespace });

  async function signalConversation(conversationId: string, signal: string): Promise<void> {
    const workflowId = getConversationWorkflowId(conversationId);
    // A background turn is normally started by its parent workflow. A replacement must run in the same way.
    const isBackground = isBackgroundConversationId(conversationId);
    await client.workflow.signalWithStart(isBackground ? 'backgroundRun' : 'conversation', {
      ...WORKFLOW_START_OPTIONS,
      priority: isBackground ? BACKGROUND_PRIORITY : undefined,
      workflowId,
      args: [{ conversationId }],
      signal,
    });
  }

  return {
    client,
    signalInbox: (conversationId) => signalConversation(conversationId, SIGNAL_NAMES.wake),
    signalOutbox: (conversationId) => signalConversation(conversationId, SIGNAL_NAMES.flush),
    async signalStopTurn(conversationId, turnId) {
      try {
        await client.workflow
          .getHandle(getConversationWorkflowId(conversationId))
          .signal(SIGNAL_NAMES.stop, turnId);
      } catch (error) {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      }
    },
    async signalToolCall(callId, type, isBackground) {
      const workflowId = getToolCallWorkflowId(callId);
      await client.workflow.signalWithStart(type, {
        ...WORKFLOW_START_OPTIONS,
        workflowId,
        priority: isBackground ? BACKGROUND_PRIORITY : undefined,
        args: [{ callId }],
        signal: SIGNAL_NAMES.decided,
      });
    },
    async cancelToolCall(callId) {
      await client.workflow.getHandle(getToolCallWorkflowId(callId)).cancel();
    },
    async signalEntityChanged(type, id) {
      const workflowId = getEntityWorkflowId(type, id);
      await client.workflow.signalWithStart(type, {
        ...WORKFLOW_START_OPTIONS,
        workflowId,
        args: [{ id }],
        signal: SIGNAL_NAMES.changed,
      });
    },
    [Symbol.asyncDispose]: () => stopRetries().then(() => connection.close()),
  };
}

/**
 * Sets the retention of closed workflows to 30 days. The server's default is one day and has no command-line
 * flag.
 */
export async function setNamespaceRetention({ client }: TemporalClient): Promise<void> {
  const { workflowService } = client;
  const namespace = client.options.namespace;
  // A new server registers the namespace shortly after it starts listening.
  for (let attempt = 1; ; attempt++) {
    try {
      await workflowService.updateNamespace({
        namespace,
        config: { workflowExecutionRetentionTtl: msToTs('30 days') },
      });
      return;
    } catch (error) {
      if (attempt === 100) throw error;
      await sleep(100);
    }
  }
}
