import { z } from 'zod';
import { type ModelEndpoint, type ProviderResponse, parseJsonOrText } from './adapter.ts';
import { classifyProviderError } from './classify-provider-error.ts';
import { toTokenUsage } from './openai-client.ts';

/** Servers differ in which fields they omit and which they send as null. */
const toLenientSchema = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  schema.optional().catch(undefined);
const optionalString = toLenientSchema(z.string());
const optionalNumber = toLenientSchema(z.number());

const callDeltaSchema = z.object({
  index: optionalNumber,
  id: optionalString,
  function: toLenientSchema(z.object({ name: optionalString, arguments: z.unknown().optional() })),
  extra_content: z.unknown().optional(),
});
const reasoningDetailSchema = z.looseObject({
  type: optionalString,
  index: optionalNumber,
  text: optionalString,
  summary: optionalString,
});
const deltaSchema = z.object({
  content: optionalString,
  refusal: optionalString,
  reasoning_content: optionalString,
  reasoning_details: toLenientSchema(z.array(reasoningDetailSchema)),
  tool_calls: toLenientSchema(z.array(callDeltaSchema)),
});
const chunkSchema = z.object({
  error: z.unknown().optional(),
  choices: toLenientSchema(
    z.array(
      z.object({
        delta: toLenientSchema(deltaSchema),
        message: toLenientSchema(deltaSchema),
        finish_reason: optionalString,
      }),
    ),
  ),
  usage: toLenientSchema(
    z.object({
      prompt_tokens: optionalNumber,
      completion_tokens: optionalNumber,
      prompt_tokens_details: toLenientSchema(
        z.object({ cached_tokens: optionalNumber, cache_write_tokens: optionalNumber }),
      ),
    }),
  ),
});

type ReasoningDetail = z.infer<typeof reasoningDetailSchema>;

interface PartialToolCall {
  index?: number;
  id?: string;
  name: string;
  arguments: string;
  extra_content?: unknown;
}

/** Fields to restore on the assistant message and on each of its tool calls. */
export interface ChatReplay {
  readonly fields: object;
  readonly calls: readonly object[];
}

const STOP_REASONS: Readonly<Record<string, ProviderResponse['stop']>> = {
  length: 'length',
  content_filter: 'refusal',
};

/** Merges `chunks` into one response. The SDK's accumulator drops tool calls that have no `index`. */
export async function accumulateChatStream(
  endpoint: ModelEndpoint,
  chunks: AsyncIterable<unknown> | Iterable<unknown>,
  onText: (delta: string) => void,
): Promise<ProviderResponse> {
  const calls: PartialToolCall[] = [];
  const details: ReasoningDetail[] = [];
  let text = '';
  let reasoning = '';
  let stop: ProviderResponse['stop'];
  let usage = toTokenUsage();

  for await (const rawChunk of chunks) {
    const { error, choices: [choice] = [], usage: chunkUsage } = chunkSchema.parse(rawChunk);
    if (error || choice?.finish_reason === 'error')
      throw classifyProviderError(endpoint, { body: error ?? rawChunk });
    if (chunkUsage)
      usage = toTokenUsage(
        chunkUsage.prompt_tokens,
        chunkUsage.completion_tokens,
        chunkUsage.prompt_tokens_details,
      );
    if (choice?.finish_reason) stop = STOP_REASONS[choice.finish_reason] ?? 'done';
    const delta = choice?.delta ?? choice?.message;
    const textDelta = delta?.content || delta?.refusal || '';
    text += textDelta;
    onText(textDelta);
    reasoning += delta?.reasoning_content ?? '';
    for (const detail of delta?.reasoning_details ?? []) mergeReasoningDelta(details, detail);
    for (const call of delta?.tool_calls ?? []) mergeCallDelta(calls, call);
  }
  return {
    text,
    calls: calls.map((call) => ({ name: call.name, input: parseJsonOrText(call.arguments) })),
    stop,
    usage,
    replay: buildReplay(calls, details, reasoning),
  };
}

/** A new `id` starts a new call, regardless of `index`. */
function mergeCallDelta(
  calls: PartialToolCall[],
  { index, id, function: functionDelta, extra_content }: z.infer<typeof callDeltaSchema>,
): void {
  let call = calls.findLast(
    (existingCall) =>
      (index === undefined || existingCall.index === index) && (!id || existingCall.id === id),
  );
  if (!call || (functionDelta?.name && call.name && !id && index === undefined)) {
    call = { index, id, name: '', arguments: '' };
    calls.push(call);
  }
  const text = functionDelta?.arguments ?? '';
  call.name ||= functionDelta?.name ?? '';
  call.arguments += typeof text === 'string' ? text : JSON.stringify(text);
  call.extra_content ??= extra_content;
}

/** A reasoning block arrives as deltas that must be joined, because its signature covers the whole block. */
function mergeReasoningDelta(details: ReasoningDetail[], delta: ReasoningDetail): void {
  const last = details.at(-1);
  const field = delta.type === 'reasoning.summary' ? 'summary' : 'text';
  if (
    !last ||
    last.type !== delta.type ||
    last.index !== delta.index ||
    delta.type === 'reasoning.encrypted'
  ) {
    details.push(delta);
    return;
  }
  const nonEmptyEntries = Object.entries(delta).filter(([, value]) => value);
  Object.assign(last, Object.fromEntries(nonEmptyEntries), {
    [field]: (last[field] ?? '') + (delta[field] ?? ''),
  });
}

function buildReplay(
  calls: PartialToolCall[],
  details: ReasoningDetail[],
  reasoning: string,
): ChatReplay | undefined {
  // Reasoning details reference the server's call ids, so those are replayed too.
  if (details.length > 0) {
    return { fields: { reasoning_details: details }, calls: calls.map(({ id }) => (id ? { id } : {})) };
  }
  if (calls.length === 0 || !(reasoning || calls.some((call) => call.extra_content))) return undefined;
  return {
    fields: reasoning ? { reasoning_content: reasoning } : {},
    calls: calls.map(({ extra_content }) => ({ extra_content })),
  };
}
