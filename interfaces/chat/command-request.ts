import type { InboundMessage } from '../../domain/channels/channel.ts';
import { acceptsBareCommands } from '../../domain/channels/registry.ts';
import type { Conversation } from '../../domain/conversations/conversation.ts';
import type { Person } from '../../domain/person.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import type { AppContext } from '../../services/app-context.ts';

export interface ParsedCommand {
  readonly name: string;
  /** The text after the command name. */
  readonly args: string;
}

const SLASH_COMMAND_PATTERN = /^\/([a-z]+)(?:\s+(.*))?$/is;

/** Commands without a slash. Strict, so that "stop the deploy" and "approve the budget" reach the model. */
const BARE_COMMAND_PATTERNS = [
  /^(help|stop|new|status|approvals|allowed)[.!]?$/i,
  /^(approve|always|deny)\s+([2-9a-hjkmnp-z]{12}(?:\s.*)?)$/is,
  /^(accept)\s+([2-9a-hjkmnp-z]{8})$/i,
  /^(pair)\s+([2-9a-hjkmnp-z]{16})$/i,
  /^(revoke)\s+([a-z\d]+_\w+)$/i,
];

/** Slack does not support slash commands in threads, so on Slack the slash is optional. */
export function parseCommand({
  channel,
  text,
}: Pick<InboundMessage, 'channel' | 'text'>): ParsedCommand | undefined {
  // Strips the backticks of a command that was copied from inline code.
  const unquotedText = text.trim().replace(/^`([^`]+)`$/, '$1');
  const patterns = acceptsBareCommands(channel)
    ? [SLASH_COMMAND_PATTERN, ...BARE_COMMAND_PATTERNS]
    : [SLASH_COMMAND_PATTERN];
  const [, name, args = ''] = patterns.map((pattern) => pattern.exec(unquotedText)).find(Boolean) ?? [];
  return name ? { name: name.toLowerCase(), args: args.trim() } : undefined;
}

/** An inbound message whose sender is an authorized person. */
export interface AuthenticatedMessage {
  readonly context: AppContext;
  readonly notifier: WorkflowNotifier;
  readonly person: Person;
  readonly conversation: Conversation;
  /** Idempotency key: identical for every delivery of the message. */
  readonly key: string;
}

export interface CommandRequest extends AuthenticatedMessage {
  /** The text after the command name. */
  readonly args: string;
}
