import { z } from 'zod';
import type { TranscriptEntry } from '../../domain/conversations/transcript.ts';
import { isBackgroundTurn, type Turn } from '../../domain/conversations/turn.ts';
import { ConductorError } from '../../domain/errors.ts';
import { OWNER_ID } from '../../domain/person.ts';
import {
  type ArgumentProvenance,
  evaluatePolicy,
  isRiskyEffect,
  isSharedAccess,
  type PolicyInput,
} from '../../domain/policy/policy.ts';
import { computeProvenance } from '../../domain/policy/provenance.ts';
import { stripRecentNotifications } from '../../domain/proactive.ts';
import type { ToolCallUpdate } from '../../domain/tool-calls/tool-call.ts';
import {
  getToolJsonSchema,
  isWriteEffect,
  MASKED_VALUE,
  maskSecretArgs,
  type Tool,
  type ToolContext,
} from '../../domain/tools/tool.ts';
import { findDuplicatePendingCall, isAlwaysAllowed } from '../../store/approvals.ts';
import type { Db } from '../../store/database.ts';
import { findMission } from '../../store/missions.ts';
import { hasUnknownOutcome } from '../../store/tool-calls.ts';
import { loadSessionTranscript, loadWindow } from '../../store/transcripts.ts';
import { listChildTurns } from '../../store/turns.ts';
import type { AppContext } from '../app-context.ts';
import { predatesRestore } from '../backup/restored-work.ts';
import { getPermissions, type ToolCallContext } from './tool-call-context.ts';

/** The outcome of evaluating a proposed call. The executor claims a `ready` call instead of storing that status. */
export type CallEvaluation = ToolCallUpdate & {
  readonly status: 'ready' | 'waiting' | 'refused' | 'skipped';
};

/** Validates a proposed call, resolves its arguments and evaluates the policy. Stores nothing. */
export async function evaluateToolCall(
  appContext: AppContext,
  callContext: ToolCallContext,
  context: ToolContext,
): Promise<CallEvaluation> {
  const { tool, plugin, call, turn, caller } = callContext;
  const input = parseToolInput(tool, call.input);
  const argsJson = JSON.stringify(tool.prepare ? await tool.prepare(input, context) : input);
  // Plugin code gets a copy, so that it cannot change the arguments that are stored.
  const [resolvedArgs, args]: [object, object] = [JSON.parse(argsJson), JSON.parse(argsJson)];
  const policyInput = await buildPolicyInput(appContext, callContext, args);
  const decision = evaluatePolicy(policyInput);
  const resolution = { resolvedArgs, effect: policyInput.effect };
  const evaluation = { ...resolution, verdict: decision.verdict };

  if (decision.verdict === 'allow') return { ...evaluation, status: 'ready' };
  if (decision.verdict === 'refuse') {
    return { ...evaluation, status: 'refused', result: decision.reason, finishedAt: Date.now() };
  }
  const duplicateId =
    isBackgroundTurn(turn.kind) &&
    (await findDuplicatePendingCall(appContext.db, turn, call.tool, resolvedArgs));
  if (duplicateId) {
    const result = `Not run: the same call already waits for approval (${duplicateId}).`;
    return { ...resolution, status: 'skipped', result, finishedAt: Date.now() };
  }
  return {
    ...evaluation,
    status: 'waiting',
    approval: {
      summary: tool.describe?.(args) ?? `Run ${tool.name}`,
      fields: maskSecretArgs(tool, resolvedArgs),
      reason: decision.reason,
      offerAlways: decision.offerAlways,
    },
    // The approver is whoever owns the affected data or accounts.
    approverId: isSharedAccess(plugin.access) ? caller.id : OWNER_ID,
    remindAt: Date.now(),
    hasOwnWorkflow: true,
  };
}

export function isValidInput(tool: Tool, input: unknown): boolean {
  try {
    parseToolInput(tool, input);
    return true;
  } catch {
    return false;
  }
}

function parseToolInput(tool: Tool, proposedInput: unknown): unknown {
  // A schema may fill in defaults in place, and provenance is computed from the input as proposed.
  const input = structuredClone(proposedInput);
  if (typeof input !== 'object' || input === null || Array.isArray(input)) {
    throw new ConductorError('invalid', `The arguments of ${tool.name} must be one JSON object.`);
  }
  // On an approval card, the literal mask would be indistinguishable from a masked real secret.
  const maskedArgument = Object.entries(input).find(
    ([name, value]) => tool.secretArgs?.includes(name) && JSON.stringify(value).includes(MASKED_VALUE),
  );
  if (maskedArgument) {
    throw new ConductorError('invalid', `${MASKED_VALUE} only stands for a secret that has been erased.`, {
      hint: `Ask the person for the real ${maskedArgument[0]}.`,
    });
  }
  const initialResult = tool.input.safeParse(input);
  if (initialResult.success) return initialResult.data;
  // Models often pass `null` for an optional argument that they mean to omit.
  const withoutNulls = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
  const resultWithoutNulls = tool.input.safeParse(withoutNulls);
  if (resultWithoutNulls.success) return resultWithoutNulls.data;
  throw new ConductorError(
    'invalid',
    `Invalid arguments for ${tool.name}:\n${z.prettifyError(resultWithoutNulls.error)}`,
  );
}

async function buildPolicyInput(
  appContext: AppContext,
  callContext: ToolCallContext,
  args: object,
): Promise<PolicyInput> {
  const { call, turn, tool, plugin, caller } = callContext;
  const effect = tool.getEffect?.(args) ?? tool.effect;

  return {
    ...getPermissions(callContext, appContext.config.getSettings()),
    effect,
    private: tool.private ?? plugin.access !== 'public',
    audience: turn.audience,
    background: isBackgroundTurn(turn.kind),
    alwaysAllowed: isRiskyEffect(effect) && (await isAlwaysAllowed(appContext.db, caller.id, tool.name)),
    hasPriorUnknownOutcome:
      isWriteEffect(effect) && (await hasUnknownOutcome(appContext.db, turn.parentId ?? turn.id, call.tool)),
    restored: isWriteEffect(effect) && (await predatesRestore(appContext.db, turn)),
    provenance: call.hasUntrustedInput ? await traceProvenance(appContext, callContext, args) : undefined,
  };
}

async function traceProvenance(
  { db }: AppContext,
  { call, turn, tool }: ToolCallContext,
  args: object,
): Promise<ArgumentProvenance> {
  const targets = tool.getTargets?.(args) ?? [];
  // Argument provenance does not affect the decision for a read that has no targets.
  const transcript =
    isWriteEffect(tool.effect) || targets.length > 0 ? await loadProvenanceTranscript(db, turn) : [];
  return computeProvenance(
    {
      turnId: turn.id,
      callerId: turn.personId,
      input: call.input,
      schema: getToolJsonSchema(tool),
      targets,
    },
    transcript,
  );
}

async function loadProvenanceTranscript(db: Db, turn: Turn): Promise<TranscriptEntry[]> {
  if (turn.conversationId) return loadSourceTranscript(db, turn);
  return turn.session ? loadSessionTranscript(db, turn.session) : [];
}

/**
 * Loads the entries from which a turn's arguments may have been copied. Omits text that a model generated
 * from untrusted content; otherwise an address generated in one run would count as copied in the next.
 */
async function loadSourceTranscript(db: Db, turn: Turn): Promise<TranscriptEntry[]> {
  const mission = turn.parentId ? await findMission(db, turn.parentId) : undefined;
  const runs = mission ? await listChildTurns(db, mission.id) : [turn];
  const entries: TranscriptEntry[] = [];
  for (const { conversationId } of runs) {
    if (conversationId) entries.push(...(await loadWindow(db, conversationId)));
  }

  function stripModelGeneratedText({ role, untrusted, text }: TranscriptEntry): string {
    if (!untrusted || role === 'assistant') return text;
    if (role === 'notice') return '';
    return mission?.objective ?? (turn.kind === 'cycle' ? stripRecentNotifications(text) : text);
  }
  return entries.map((entry) => ({ ...entry, text: stripModelGeneratedText(entry) }));
}
