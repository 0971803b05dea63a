import type { EntityWorkflow } from '../../domain/workflow-contract.ts';

/**
 * Notifies workflows of changes in the store. Call a method after the change is committed. Every method is
 * idempotent.
 */
export interface WorkflowNotifier {
  /** A message was added to the inbox. */
  signalInbox(conversationId: string): Promise<void>;
  /** A message was added to the outbox. */
  signalOutbox(conversationId: string): Promise<void>;
  /** A turn was stopped. */
  signalStopTurn(conversationId: string, turnId: string): Promise<void>;
  /** A tool call was created, decided or cancelled. `isBackground` sets the priority if a workflow must start. */
  signalToolCall(callId: string, type: 'toolCall' | 'approval', isBackground?: boolean): Promise<void>;
  /** A read-only tool call was cancelled while running. */
  cancelToolCall(callId: string): Promise<void>;
  /** A job or mission was created or updated. */
  signalEntityChanged(type: EntityWorkflow, id: string): Promise<void>;
}
