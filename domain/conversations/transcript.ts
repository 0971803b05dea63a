import type { Attachment, ProviderData } from '../models/model.ts';
import type { ToolCallStatus } from '../tool-calls/tool-call.ts';
import type { ToolEffect } from '../tools/tool.ts';

/**
 * `user`: a person's message. `assistant`: one model step. `outcome`: the result of a call that required
 * approval. `notice`: a message delivered from outside the conversation, such as a reminder.
 */
export type MessageRole = 'user' | 'assistant' | 'outcome' | 'notice';

/** Data stored as JSON alongside a message's text. */
export interface MessageMetadata {
  readonly attachments?: readonly Attachment[];
  /** The text of the message that this one replies to. */
  readonly quote?: string;
  /** Attachments that are no longer sent to the model. */
  readonly dropped?: { readonly names: readonly string[]; readonly why: 'old' | 'rejected' };
  /** The id of the responding persona. Set by routing, unless the message specifies one. */
  readonly persona?: string;
  /**
   * Ids of the recalled memories; ids rather than text, so that deletion takes effect. Absent until routed.
   */
  readonly memories?: readonly number[];
  readonly providerData?: ProviderData;
  /** Whether the request for this model step contained untrusted content. */
  readonly hasUntrustedInput?: boolean;
}

/** A partial update to the metadata of the message at `seq`. */
export interface MessagePatch {
  readonly seq: number;
  readonly metadata: MessageMetadata;
}

export interface TranscriptCall {
  readonly id: string;
  readonly tool: string;
  readonly input: unknown;
  readonly effect: ToolEffect | null;
  readonly status: ToolCallStatus;
  /** If true, the result is rendered in a later `outcome` entry. */
  readonly requiredApproval: boolean;
  readonly result: string | null;
  readonly untrusted: boolean;
}

export interface TranscriptEntry extends MessageMetadata {
  readonly seq: number;
  readonly role: MessageRole;
  readonly turnId: string | null;
  readonly personId: string | null;
  readonly author: string | null;
  readonly text: string;
  readonly untrusted: boolean;
  readonly createdAt: number;
  /** The calls that an assistant entry made, or the one that an outcome entry reports. */
  readonly calls: readonly TranscriptCall[];
}

/** Returns the calls whose results are rendered at `entry`. */
export function listCallsWithResults(entry: TranscriptEntry): readonly TranscriptCall[] {
  return entry.role === 'outcome' ? entry.calls : entry.calls.filter((call) => !call.requiredApproval);
}

/** Whether `entry` contains text from a source other than `callerId` or the model. */
export function hasUntrustedContent(entry: TranscriptEntry, callerId: string): boolean {
  if (entry.untrusted || (entry.personId !== null && entry.personId !== callerId)) return true;
  return listCallsWithResults(entry).some((call) => call.untrusted);
}

export function applyMessagePatches(
  transcript: readonly TranscriptEntry[],
  patches: readonly MessagePatch[],
): TranscriptEntry[] {
  return transcript.map((entry) =>
    patches.reduce(
      (patchedEntry, { seq, metadata }) =>
        seq === entry.seq ? { ...patchedEntry, ...metadata } : patchedEntry,
      entry,
    ),
  );
}
