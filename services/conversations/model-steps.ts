import { getStepKey } from '../../domain/conversations/conversation.ts';
import { generateId } from '../../domain/ids.ts';
import type { ModelResponse } from '../../domain/models/model.ts';
import { TOOL_NAME_PATTERN } from '../../domain/tools/tool.ts';
import type { TurnRef } from '../../domain/workflow-contract.ts';
import { allocateSequenceNumbers, lockConversation } from '../../store/conversations.ts';
import type { Db } from '../../store/database.ts';
import { findMessageId, hasTurnInputAfter, insertMessage } from '../../store/messages.ts';
import {
  insertToolCalls,
  listStepToolCalls,
  type NewToolCall,
  type ToolCallName,
} from '../../store/tool-calls.ts';
import { tryAdvanceRound } from '../../store/turns.ts';

/** Returns the calls of a model step, or `undefined` if the step is not stored. */
export async function findStepCalls(db: Db, step: TurnRef): Promise<ToolCallName[] | undefined> {
  const messageId = await findMessageId(db, getStepKey(step));
  return messageId === undefined ? undefined : listStepToolCalls(db, messageId);
}

/**
 * Serializes `value` with lone surrogates replaced. A model can emit them, but providers reject them as
 * input.
 */
function stringifyWellFormed(value: unknown): string {
  return JSON.stringify(value).replace(/\\(?:(ud[89a-f]..)|.)/g, (escaped, surrogate) =>
    surrogate ? '\ufffd' : escaped,
  );
}

export interface NewStep extends TurnRef {
  readonly conversationId: string;
  /** The last `seq` that the model request contained. */
  readonly lastReadSeq: number;
  readonly response: Pick<ModelResponse, 'text' | 'calls' | 'providerData'>;
  /** Whether the model request contained untrusted content. */
  readonly hasUntrustedInput: boolean;
}

/**
 * Stores a model response and its calls in `tx`. Stores nothing and returns `undefined` if the turn was
 * stopped, another attempt stored the step first, or the response is outdated.
 */
export async function insertStep(tx: Db, step: NewStep): Promise<ToolCallName[] | undefined> {
  const { turnId, conversationId, response, hasUntrustedInput } = step;
  await lockConversation(tx, conversationId);
  // A concurrent attempt may have appended a user message, which this response would leave unanswered.
  if (await hasTurnInputAfter(tx, conversationId, turnId, step.lastReadSeq)) return undefined;
  if (!(await tryAdvanceRound(tx, step))) return undefined;

  // `providerData` would reintroduce the values that are sanitized below.
  const isWellFormed =
    response.calls.every(({ name }) => TOOL_NAME_PATTERN.test(name)) &&
    stringifyWellFormed(response) === JSON.stringify(response);
  const messageId = await insertMessage(tx, {
    key: getStepKey(step),
    conversationId,
    seq: await allocateSequenceNumbers(tx, conversationId, 1),
    turnId,
    role: 'assistant',
    text: response.text,
    metadata: { providerData: isWellFormed ? response.providerData : undefined, hasUntrustedInput },
  });
  if (messageId === undefined) return undefined;

  const calls = response.calls.map(
    ({ name, input }): NewToolCall => ({
      id: generateId(),
      turnId,
      messageId,
      // A tool name that providers would reject must not enter the transcript.
      tool: TOOL_NAME_PATTERN.test(name) ? name : `_${name.replace(/\W/g, '_')}`.slice(0, 64),
      input: JSON.parse(stringifyWellFormed(input ?? {})),
      hasUntrustedInput,
      hasOwnWorkflow: false,
    }),
  );
  await insertToolCalls(tx, calls);
  return calls;
}
