import {
  listCallsWithResults,
  type TranscriptCall,
  type TranscriptEntry,
} from '../conversations/transcript.ts';
import { READ_RESULT_TOOL } from '../tools/meta-tools.ts';
import type { JsonSchema } from '../tools/tool.ts';
import type { ArgumentProvenance } from './policy.ts';

export interface ProposedCall {
  readonly turnId: string;
  readonly callerId: string;
  readonly input: unknown;
  readonly schema: JsonSchema;
  readonly targets: readonly string[];
}

/** Determines the origin of the arguments of `call` from the transcript that the model received. */
export function computeProvenance(
  call: ProposedCall,
  transcript: readonly TranscriptEntry[],
): ArgumentProvenance {
  const userTexts = transcript
    .filter((entry) => entry.turnId === call.turnId && entry.personId === call.callerId)
    .filter((entry) => entry.role === 'user' && !entry.untrusted)
    .map((entry) => entry.text);
  return {
    isUserProvided: containsOnlyUserTokens(listFreeFormValues(call.input, call.schema), userTexts.join('\n')),
    hasModelGeneratedTarget: call.targets.some((target) => !isCopiedTarget(target, transcript)),
  };
}

/** Returns the string and number values of `input`, excluding enum properties. */
function listFreeFormValues(input: unknown, schema: JsonSchema): string[] {
  const properties = (schema.properties ?? {}) as Record<string, JsonSchema | undefined>;
  return Object.entries(input ?? {}).flatMap(([name, value]) =>
    properties[name]?.enum ? [] : listLeafValues(value),
  );
}

function listLeafValues(value: unknown): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(listLeafValues) : [];
}

const UNSPACED_SCRIPT_PATTERN = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

function containsOnlyUserTokens(values: readonly string[], userText: string): boolean {
  const userTokens = new Set(tokenizeText(userText));
  const isUserToken = (token: string): boolean =>
    userTokens.has(token) || (UNSPACED_SCRIPT_PATTERN.test(token) && userText.toLowerCase().includes(token));
  // An empty value does not count as user-provided, because it can clear a field.
  return (
    values.length > 0 &&
    values.map(tokenizeText).every((tokens) => tokens.length > 0 && tokens.every(isUserToken))
  );
}

/** Splits on whitespace only, so that a URL is one token and cannot be assembled from user tokens. */
function tokenizeText(text: string): string[] {
  return text
    .toLowerCase()
    .split(/\s+/)
    .flatMap((token) => /[\p{L}\p{N}](.*[\p{L}\p{N}])?/u.exec(normalizeUrl(token))?.[0] ?? []);
}

function normalizeUrl(url: string): string {
  return url.replace(/https?:\/\//i, '').replace(/\/$/, '');
}

/**
 * Whether `target` first appears in the model's input. If it first appears in the model's output, a later
 * tool result that contains it is only an echo.
 */
function isCopiedTarget(target: string, transcript: readonly TranscriptEntry[]): boolean {
  const normalizedTarget = normalizeUrl(target);
  const sourceCallIds = findSourceCallIds(transcript);
  for (const entry of transcript) {
    if (`${entry.text}\n${entry.quote ?? ''}`.includes(normalizedTarget)) return entry.role !== 'assistant';
    if (
      entry.calls.some((call) => listLeafValues(call.input).some((value) => value.includes(normalizedTarget)))
    )
      return false;
    if (
      listCallsWithResults(entry).some(
        (call) => sourceCallIds.has(call.id) && call.result?.includes(normalizedTarget),
      )
    )
      return true;
  }
  return false;
}

/**
 * Returns the ids of calls whose results cannot be derived from model output. Excludes pure tools, which only
 * transform their input, and services that the model has written to with an `add` call, which needs no
 * approval.
 */
function findSourceCallIds(transcript: readonly TranscriptEntry[]): Set<string> {
  const getServiceName = ({ tool }: TranscriptCall): string => tool.replace(/_.*/, '');
  const modifiedServices = new Set<string>();
  const sourceCallIds = new Set<string>();
  for (const { calls } of transcript) {
    for (const call of calls) if (call.effect === 'add') modifiedServices.add(getServiceName(call));
    for (const call of calls) {
      const isSource =
        call.tool === READ_RESULT_TOOL
          ? sourceCallIds.has(Object(call.input).call)
          : call.effect !== 'pure' && !modifiedServices.has(getServiceName(call));
      if (isSource && call.status === 'done') sourceCallIds.add(call.id);
    }
  }
  return sourceCallIds;
}
