import { BACKGROUND_CHANNEL } from '../channels/registry.ts';
import { generateId } from '../ids.ts';
import type { TurnRef } from '../workflow-contract.ts';
import type { MessageMetadata, MessagePatch, MessageRole } from './transcript.ts';
import type { Audience } from './turn.ts';

/** A private chat, a group or a thread on one channel, or the hidden transcript of a background turn. */
export interface Conversation {
  readonly id: string;
  readonly channel: string;
  readonly address: string;
  readonly audience: Audience;
  /** The owner of a private conversation. */
  readonly personId: string | null;
  /** Whether the account of this private conversation was reassigned to another person. */
  readonly isArchived: boolean;
  readonly lastSeq: number;
  /** The first `seq` in the model's context window. */
  readonly windowStart: number;
  /** The names of the tools sent to the model, highest priority first. */
  readonly activeTools: readonly string[];
  /** Summarizes the messages before `summaryEnd`. */
  readonly summary: string;
  readonly summaryEnd: number;
  readonly summaryVersion: number;
}

export type ConversationAddress = Pick<Conversation, 'channel' | 'address' | 'audience' | 'personId'>;

/** A stored message. It is unread until a turn assigns its `seq`. */
export interface Message {
  readonly id: number;
  readonly key: string;
  readonly role: MessageRole;
  readonly text: string;
  readonly metadata: MessageMetadata;
  readonly createdAt: number;
}

/** The changes to a conversation made while building a model request. Stored with the resulting step. */
export interface WindowUpdate {
  readonly patches: readonly MessagePatch[];
  /** The names of the active tools, highest priority first, if they changed. */
  readonly activeTools?: readonly string[];
  /** The new first `seq` of the window, if it was truncated. */
  readonly startSeq?: number;
}

/** The ID starts with the channel name, which the Temporal UI filters on. */
export function generateConversationId(channel: string): string {
  return `${channel}-${generateId()}`;
}

export function isBackgroundConversationId(id: string): boolean {
  return id.startsWith(`${BACKGROUND_CHANNEL}-`);
}

/** A model step is keyed by turn and round, not by Temporal IDs, so that any workflow execution can find it. */
export function getStepKey({ turnId, round }: TurnRef): string {
  return `step:${turnId}:${round}`;
}
