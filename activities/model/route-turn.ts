import type { MessagePatch, TranscriptEntry } from '../../domain/conversations/transcript.ts';
import type { Turn } from '../../domain/conversations/turn.ts';
import type { Persona } from '../../domain/routing/personas.ts';
import { getRouter, type Route } from '../../domain/routing/router.ts';
import { selectActiveTools } from '../../domain/routing/tool-selection.ts';
import { FIND_TOOLS_TOOL, parseToolSearchResult } from '../../domain/tools/meta-tools.ts';
import type { CatalogEntry } from '../../domain/tools/plugin.ts';
import type { ActivityAttempt } from '../../domain/workflow-contract.ts';
import { findRelevantMemoryIds } from '../../services/memory/memory-search.ts';
import type { ActivityContext } from '../activity-context.ts';
import { routeByModel } from './route-by-model.ts';

const MAX_RECALLED_MEMORIES = 5;
/** The tools of this many recent calls stay active when the topic changes. */
const RECENT_CALL_COUNT = 5;

export interface RoutingInput {
  readonly turn: Turn;
  readonly transcript: readonly TranscriptEntry[];
  readonly personas: readonly Persona[];
  readonly permittedTools: readonly CatalogEntry[];
  /** The names of the conversation's currently active tools. */
  readonly activeToolNames: readonly string[];
}

export interface RoutingResult {
  /** Patches that set the persona and memories on the messages that are new in this round. */
  readonly patches: readonly MessagePatch[];
  /** The names of the new active tools, or `undefined` if they are unchanged. */
  readonly activeToolNames?: readonly string[];
}

/**
 * Routes the user messages added since the last round, and activates the tools that the model called or
 * found.
 */
export async function routeTurn(
  context: ActivityContext,
  attempt: ActivityAttempt,
  input: RoutingInput,
): Promise<RoutingResult> {
  const { turn, transcript, permittedTools, activeToolNames } = input;
  const toolsByName = new Map(permittedTools.map((entry) => [entry.tool.name, entry]));
  const resolveToolNames = (names: readonly string[]): CatalogEntry[] =>
    names.flatMap((name) => toolsByName.get(name) ?? []);
  const turnEntries = transcript.filter((entry) => entry.turnId === turn.id);
  const newMessages = turnEntries.filter(({ role, memories }) => role === 'user' && !memories);
  const currentTools = resolveToolNames(activeToolNames);
  const route =
    newMessages.length > 0 || currentTools.length === 0
      ? await routeNewMessages(context, attempt, input, newMessages)
      : undefined;

  const lastCalls = turnEntries.findLast(({ role }) => role === 'assistant')?.calls ?? [];
  const requestedToolNames = lastCalls.flatMap(({ tool, result }) =>
    tool === FIND_TOOLS_TOOL ? parseToolSearchResult(result ?? '') : tool,
  );
  const nextTools = selectActiveTools(
    currentTools,
    [...resolveToolNames(requestedToolNames), ...(route?.requiredTools ?? [])],
    route?.selectedTools ?? [],
  );

  const canRecall = turn.audience === 'private' && toolsByName.has('memory_recall');
  const patches: MessagePatch[] = [];
  for (const { seq, text } of newMessages) {
    const memories = canRecall
      ? await findRelevantMemoryIds(context.db, turn.personId, text, MAX_RECALLED_MEMORIES)
      : [];
    patches.push({ seq, metadata: { persona: route?.persona.id, memories } });
  }
  return {
    patches,
    activeToolNames: nextTools === currentTools ? undefined : nextTools.map(({ tool }) => tool.name),
  };
}

async function routeNewMessages(
  context: ActivityContext,
  { number: attemptNumber, signal }: ActivityAttempt,
  { turn, transcript, personas, permittedTools }: RoutingInput,
  newMessages: readonly TranscriptEntry[],
): Promise<Route> {
  const text = newMessages.map((entry) => entry.text).join('\n');
  const antecedent = findAntecedent(transcript, newMessages[0]);
  const persona = newMessages.findLast((entry) => entry.persona)?.persona;
  // A retry implies that a provider is failing, so it does not pay for model routing again.
  const useModelRouting =
    context.config.getSettings().ai.routing === 'model' && attemptNumber === 1 && text.trim() !== '';
  const request = {
    usageOwner: turn,
    text: antecedent ? `${text}\n\n(It answers: ${antecedent})` : text,
    signal,
  };
  const plugins = [...new Set(permittedTools.map(({ plugin }) => plugin))];
  const classification = useModelRouting
    ? await routeByModel(context, request, personas, plugins)
    : undefined;

  return getRouter((await context.getCatalog()).enabled, personas).route({
    text,
    antecedent,
    permittedTools,
    recentToolNames: transcript
      .flatMap(({ calls }) => calls.map(({ tool }) => tool))
      .slice(-RECENT_CALL_COUNT),
    previousPersonaId: transcript.findLast((entry) => entry.persona)?.persona,
    preselected: { ...classification, ...(persona && { persona }) },
  });
}

/**
 * Returns the text that `message` replies to: its quote, the preceding notice, or the model's last question.
 */
function findAntecedent(
  transcript: readonly TranscriptEntry[],
  message?: TranscriptEntry,
): string | undefined {
  if (!message || message.quote) return message?.quote;
  const previousEntry = transcript[transcript.indexOf(message) - 1];
  if (previousEntry?.role === 'notice') return previousEntry.text;
  return previousEntry?.role === 'assistant'
    ? /[^.!。\n]*[?？]\s*$/.exec(previousEntry.text.slice(-300))?.[0]
    : undefined;
}
