import { isDeepStrictEqual } from 'node:util';
import type { ModelResponse } from '../models/model.ts';
import type { TranscriptEntry } from './transcript.ts';

/** Maximum rounds that may contain an identical call: with the same result, and in total. */
const MAX_REPEATS = { sameResult: 3, total: 6 };

/** Whether every one of `calls` has reached `MAX_REPEATS` since the turn's last user message. */
export function isToolCallLoop(
  { calls }: ModelResponse,
  transcript: readonly TranscriptEntry[],
  turnId: string,
): boolean {
  const turnEntries = transcript.filter((entry) => entry.turnId === turnId);
  const steps = turnEntries
    .slice(turnEntries.findLastIndex(({ role }) => role === 'user') + 1)
    .filter(({ role }) => role === 'assistant');
  return (
    calls.length > 0 &&
    calls.every(({ name, input }) => {
      const previousCalls = steps.flatMap(
        (step) =>
          step.calls.find((call) => call.tool === name && isDeepStrictEqual(call.input, input ?? {})) ?? [],
      );
      const sameResultCalls = previousCalls.filter(({ result }) => result === previousCalls.at(-1)?.result);
      return sameResultCalls.length >= MAX_REPEATS.sameResult || previousCalls.length >= MAX_REPEATS.total;
    })
  );
}
