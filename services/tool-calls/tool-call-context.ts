import { isBackgroundTurn, type Turn } from '../../domain/conversations/turn.ts';
import type { Person } from '../../domain/person.ts';
import { type ApprovalOverride, supportsRunKind, type ToolPermissions } from '../../domain/policy/policy.ts';
import type { Settings } from '../../domain/settings/settings.ts';
import type { ToolCall } from '../../domain/tool-calls/tool-call.ts';
import type { CatalogEntry } from '../../domain/tools/plugin.ts';
import type { ToolContext } from '../../domain/tools/tool.ts';
import { updateToolCall } from '../../store/tool-calls.ts';
import type { AppContext } from '../app-context.ts';
import { createPluginContext } from './plugin-context.ts';

/** A stored call with its catalog entry, turn and caller. */
export interface ToolCallContext extends CatalogEntry {
  readonly call: ToolCall;
  readonly turn: Turn;
  readonly caller: Person;
}

export function getPermissions(
  { tool, plugin, turn, caller }: Omit<ToolCallContext, 'call'>,
  settings: Settings,
): ToolPermissions {
  const { approvals } = settings.security;
  const chatOverride = (tool.name === 'background' ? undefined : approvals[tool.name]) as
    | ApprovalOverride
    | undefined;
  // Background runs inherit a chat override only if it is `ask` or `refuse`, never one that waives approval.
  const inheritedOverride = chatOverride === 'ask' || chatOverride === 'refuse' ? chatOverride : undefined;
  return {
    tool: tool.name,
    plugin,
    caller,
    allowedTools: turn.allowedTools,
    isRunKindDisallowed: !supportsRunKind(tool, turn.kind),
    override: isBackgroundTurn(turn.kind)
      ? (approvals.background[tool.name] ?? inheritedOverride)
      : chatOverride,
  };
}

/** State reported by a running tool: its completed steps, and whether it read untrusted content. */
export interface ToolProgress {
  readonly steps: Record<string, unknown>;
  untrusted: boolean;
}

export function createToolContext(
  appContext: AppContext,
  callContext: ToolCallContext,
  progress: ToolProgress,
  signal: AbortSignal,
): ToolContext {
  const { call, turn } = callContext;
  const { steps } = progress;
  return {
    ...createPluginContext(appContext, callContext.plugin, callContext.caller, signal),
    origin: {
      kind: turn.kind,
      turnId: turn.id,
      conversationId: turn.replyTo,
      channel: turn.channel,
      audience: turn.audience,
    },
    idempotencyKey: call.id,
    proposedAt: call.createdAt,
    hasUntrustedInput: call.hasUntrustedInput,
    markUntrusted() {
      progress.untrusted = true;
    },
    getStepResult: (step) => steps[step],
    async runStepOnce<T>(step: string, operation: () => Promise<T>): Promise<T> {
      if (!(step in steps)) {
        steps[step] = (await operation()) ?? null;
        await updateToolCall(appContext.db, call.id, { steps });
      }
      return steps[step] as T;
    },
  };
}
