import type { Audience, TurnKind } from '../conversations/turn.ts';
import type { Person } from '../person.ts';
import type { Plugin, PluginAccess } from '../tools/plugin.ts';
import type { RiskyEffect, Tool, ToolEffect } from '../tools/tool.ts';

/** The owner's rule for one tool. Untrusted content suspends `allow`, but not `trust`. */
export type ApprovalOverride = 'trust' | 'allow' | 'ask' | 'refuse';

export interface ToolPermissions {
  readonly tool: string;
  readonly plugin: Pick<Plugin, 'name' | 'internal' | 'access' | 'alwaysRequiresApproval'>;
  readonly caller: Pick<Person, 'role' | 'grants'>;
  /** The run's tool allowlist, or null if the run is unrestricted. */
  readonly allowedTools: readonly string[] | null;
  /** Whether the tool excludes this run kind, as scheduling tools exclude scheduled runs. */
  readonly isRunKindDisallowed?: boolean;
  readonly override: ApprovalOverride | undefined;
}

export interface PolicyInput extends ToolPermissions {
  readonly effect: ToolEffect;
  readonly private: boolean;
  readonly audience: Audience;
  readonly background: boolean;
  readonly alwaysAllowed: boolean;
  /** Whether an earlier call to this tool in the same turn has status `unknown`. */
  readonly hasPriorUnknownOutcome: boolean;
  /** Whether the call is a write in work that was unfinished before a backup was restored. */
  readonly restored?: boolean;
  /** Set if the request contains untrusted content. */
  readonly provenance: ArgumentProvenance | undefined;
}

/** The origin of a call's arguments. */
export interface ArgumentProvenance {
  /** Whether the arguments contain only tokens that the caller typed. */
  readonly isUserProvided: boolean;
  /** Whether the arguments include a URL or host that the model generated rather than copied. */
  readonly hasModelGeneratedTarget: boolean;
}

export type PolicyDecision =
  | { readonly verdict: 'allow' }
  | { readonly verdict: 'ask'; readonly reason: string; readonly offerAlways: boolean }
  | { readonly verdict: 'refuse'; readonly reason: string };

const RISK_REASONS: Readonly<Record<RiskyEffect, string>> = {
  reach: 'It reaches other people.',
  spend: 'It spends money.',
  deploy: 'It changes what is deployed or running.',
  destroy: 'It deletes for good.',
  execute: 'It runs a command.',
  secure: 'It operates a lock, door or alarm.',
  declared: 'This tool asks before it runs.',
};

const UNTRUSTED_CONTENT_REASON =
  'The request holds outside text (such as mail or a web page), which may have prompted this.';
export const RESTORED_CALL_REASON =
  'It dates from before a backup was restored, so it may already have been done.';
const ALLOW: PolicyDecision = { verdict: 'allow' };

export function isRiskyEffect(effect: ToolEffect): effect is RiskyEffect {
  return effect in RISK_REASONS;
}

export function canUsePlugin(caller: ToolPermissions['caller'], plugin: ToolPermissions['plugin']): boolean {
  if (caller.role === 'owner' || isSharedAccess(plugin.access)) return true;
  return plugin.access === 'granted' && caller.grants.includes(plugin.name);
}

export function supportsRunKind({ allowedRunKinds }: Pick<Tool, 'allowedRunKinds'>, kind: TurnKind): boolean {
  return allowedRunKinds?.includes(kind) ?? true;
}

/** Whether a plugin with `access` works without the owner's accounts or machine. */
export function isSharedAccess(access: PluginAccess): boolean {
  return access === 'public' || access === 'personal';
}

/** Returns why the caller may not use the tool, if denied. Checked at evaluation and again at execution. */
export function getDenialReason(permissions: ToolPermissions): string | undefined {
  if (!canUsePlugin(permissions.caller, permissions.plugin))
    return `You have no access to ${permissions.plugin.name}.`;
  const isNotAllowlisted =
    permissions.allowedTools?.includes(permissions.tool) === false && !permissions.plugin.internal;
  if (isNotAllowlisted || permissions.isRunKindDisallowed) return `This run may not use ${permissions.tool}.`;
  if (permissions.override === 'refuse') return `The owner has turned ${permissions.tool} off.`;
  return undefined;
}

/** Decides whether a tool call runs, requires approval or is refused. Applies to every interface. */
export function evaluatePolicy(input: PolicyInput): PolicyDecision {
  const denialReason = getDenialReason(input);
  if (denialReason) return { verdict: 'refuse', reason: denialReason };
  if (input.private && input.audience === 'group') {
    return requireApproval('It was asked for in a group, and the group will see the result.');
  }
  if (input.restored)
    return requireApproval(
      input.provenance ? `${UNTRUSTED_CONTENT_REASON} ${RESTORED_CALL_REASON}` : RESTORED_CALL_REASON,
    );
  if (input.hasPriorUnknownOutcome)
    return requireApproval('An earlier attempt may have gone through, so this could repeat it.');
  if (input.plugin.alwaysRequiresApproval) {
    return requireApproval(
      `${RISK_REASONS[isRiskyEffect(input.effect) ? input.effect : 'declared']}${input.provenance ? ` ${UNTRUSTED_CONTENT_REASON}` : ''}`,
    );
  }
  if (input.override === 'trust') return ALLOW;
  if (input.override === 'ask') return requireApproval('Your settings ask before this tool runs.');

  const { effect, provenance } = input;
  if (isRiskyEffect(effect)) {
    const isWaived = input.override === 'allow' || (input.alwaysAllowed && !input.background);
    if (provenance)
      return requireApproval(
        `${RISK_REASONS[effect]} ${UNTRUSTED_CONTENT_REASON}${isWaived ? ' "Always allow" is set aside.' : ''}`,
      );
    return isWaived ? ALLOW : requireApproval(RISK_REASONS[effect], !input.background);
  }
  const isInjectionSensitive =
    effect === 'change' || effect === 'instruct' || provenance?.hasModelGeneratedTarget;
  return provenance && isInjectionSensitive && !provenance.isUserProvided
    ? requireApproval(UNTRUSTED_CONTENT_REASON)
    : ALLOW;
}

function requireApproval(reason: string, offerAlways = false): PolicyDecision {
  return { verdict: 'ask', reason, offerAlways };
}
