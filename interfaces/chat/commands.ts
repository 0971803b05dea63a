import { createHash } from 'node:crypto';
import { acceptsBareCommands } from '../../domain/channels/registry.ts';
import { ConductorError } from '../../domain/errors.ts';
import { formatUsageTotal } from '../../domain/models/usage.ts';
import { escapeMarkdown } from '../../domain/text/format.ts';
import { formatToolCallSummary } from '../../domain/tool-calls/tool-call-summary.ts';
import { loadApprovalCard } from '../../services/approvals/cards.ts';
import { type ApprovalDecision, submitApprovalDecision } from '../../services/approvals/submit-decision.ts';
import { clearWindow } from '../../services/conversations/context-window.ts';
import { stopConversation } from '../../services/conversations/stop-conversation.ts';
import { startMission } from '../../services/missions/lifecycle.ts';
import { resolveMissionObjective } from '../../services/missions/saved-missions.ts';
import { getTodayUsage } from '../../services/models/usage.ts';
import { acceptPairing } from '../../services/people/pairing.ts';
import {
  countPendingApprovals,
  listAlwaysAllowedTools,
  listPendingApprovals,
  revokeAllowance,
} from '../../store/approvals.ts';
import { enqueueOutboxMessage } from '../../store/outbox.ts';
import { listTurnToolCalls } from '../../store/tool-calls.ts';
import { findRunningTurn } from '../../store/turns.ts';
import type { CommandRequest } from './command-request.ts';
import { sendWelcomeMessage } from './pairing-handler.ts';

const MAX_LISTED_CARDS = 10;

interface ChatCommand {
  readonly usage?: string;
  /** If undefined, the command is omitted from the help and the menu. */
  readonly help?: string;
  /** Whether the command is rejected in a group, because its reply is for the sender only. */
  readonly privateOnly?: boolean;
  /** Returns the reply as Markdown, or `undefined` if a card shows the result. Never calls a model. */
  run(request: CommandRequest): Promise<string | undefined> | string;
}

const COMMANDS: ReadonlyMap<string, ChatCommand> = new Map<string, ChatCommand>([
  ['start', { run: (request) => `Hello, I am Conductor. Tell me what you need.\n\n${formatHelp(request)}` }],
  ['help', { help: 'Show these commands', run: formatHelp }],
  ['approvals', { help: 'Show what waits for your approval', privateOnly: true, run: runApprovalsCommand }],
  [
    'approve',
    { usage: '<id>', help: 'Approve a request', run: (request) => runDecisionCommand(request, 'approve') },
  ],
  ['always', { run: (request) => runDecisionCommand(request, 'always') }],
  [
    'deny',
    { usage: '<id> [reason]', help: 'Deny a request', run: (request) => runDecisionCommand(request, 'deny') },
  ],
  ['stop', { help: 'Stop what I am doing here', run: runStopCommand }],
  ['new', { help: 'Begin afresh, without the messages so far', run: runNewCommand }],
  ['status', { help: 'Show the model and what is open', run: runStatusCommand }],
  [
    'mission',
    { usage: '<objective>', help: 'Work on something long, in the background', run: runStartMissionCommand },
  ],
  ['allowed', { help: 'Show the tools that you always allow', privateOnly: true, run: runAllowedCommand }],
  ['revoke', { usage: '<tool>', help: 'Ask about a tool again', run: runRevokeCommand }],
  ['accept', { privateOnly: true, run: runAcceptCommand }],
  ['pair', { run: () => 'That code is wrong, used or over an hour old, or was not sent to me directly.' }],
]);

/** Lists the commands for a chat platform's command menu. */
export function listMenuCommands(): { name: string; usage?: string; help: string }[] {
  return [...COMMANDS].flatMap(([name, { usage, help: description }]) =>
    description ? { name, usage, help: description } : [],
  );
}

export async function runCommand(name: string, request: CommandRequest): Promise<string | undefined> {
  const command = COMMANDS.get(name);
  if (!command) return `There is no command /${name.slice(0, 40)}. /help lists them.`;
  if (command.privateOnly && request.conversation.audience === 'group')
    return `That is private. Send /${name} to me directly.`;
  try {
    return await command.run(request);
  } catch (error) {
    if (error instanceof ConductorError && !error.isTransient) return error.messageWithHint;
    throw error;
  }
}

function formatHelp({ conversation }: CommandRequest): string {
  const getPrefix = (name: string): string =>
    acceptsBareCommands(conversation.channel) && name !== 'mission' ? '' : '/';
  return listMenuCommands()
    .map(
      ({ name, usage, help: description }) =>
        `- \`${getPrefix(name)}${name}${usage ? ` ${usage}` : ''}\`: ${description}`,
    )
    .join('\n');
}

async function runAllowedCommand({ context, person }: CommandRequest): Promise<string> {
  const tools = await listAlwaysAllowedTools(context.db, person.id);
  return tools.map((tool) => `- \`${tool}\``).join('\n') || 'No tool is always allowed.';
}

async function runRevokeCommand({ context, person, args }: CommandRequest): Promise<string> {
  if (await revokeAllowance(context.db, person.id, args)) return `I will ask again before \`${args}\` runs.`;
  return 'That is not a tool that you always allow. /allowed lists them.';
}

async function runAcceptCommand({ context, notifier, person, args }: CommandRequest): Promise<string> {
  if (person.role !== 'owner') return 'Only the owner can admit people.';
  const pairing = await acceptPairing(context.db, args, {});
  await sendWelcomeMessage(context, notifier, pairing);
  return `${escapeMarkdown(pairing.name)} is now a member.`;
}

async function runDecisionCommand(
  { context, notifier, person, conversation, key, args }: CommandRequest,
  choice: ApprovalDecision['choice'],
): Promise<string | undefined> {
  const [, callId, reason] = /^(\S+)\s*(.*)$/s.exec(args) ?? [];
  if (!callId)
    throw new ConductorError('invalid', 'Say which request, by its id.', { hint: '/approvals lists them.' });
  const message = { key, conversationId: conversation.id };
  return (
    await submitApprovalDecision(context, notifier, { callId, personId: person.id, choice, reason, message })
  ).alreadyDecidedText;
}

async function runApprovalsCommand({
  context: { db, config },
  person,
  conversation,
  key,
}: CommandRequest): Promise<string | undefined> {
  const calls = await listPendingApprovals(db, person.id, MAX_LISTED_CARDS);
  for (const call of calls) {
    const card = await loadApprovalCard(db, config.getSettings(), call);
    await enqueueOutboxMessage(db, {
      ...card,
      key: `${key}:${call.id}`,
      conversationId: conversation.id,
      callId: call.id,
      kind: 'card',
    });
  }
  if (calls.length === 0) return 'Nothing waits for your approval.';
  const remainingCount = (await countPendingApprovals(db, person.id)) - calls.length;
  return remainingCount > 0 ? `${remainingCount} more wait behind these.` : undefined;
}

/** The owner stops all turns in the conversation; a member stops only their own. */
async function runStopCommand({ context, notifier, person, conversation }: CommandRequest): Promise<string> {
  const personIdFilter = person.role === 'owner' ? undefined : person.id;
  const { turnIds, discardedMessageCount } = await stopConversation(
    context.db,
    notifier,
    conversation.id,
    personIdFilter,
  );
  if (turnIds.length + discardedMessageCount === 0) return 'Nothing of yours is running here.';
  const calls = await Promise.all(turnIds.map((id) => listTurnToolCalls(context.db, id)));
  return `Stopped. ${formatToolCallSummary(calls.flat())}`;
}

async function runNewCommand({ context, person, conversation }: CommandRequest): Promise<string> {
  if (conversation.audience === 'group' && person.role !== 'owner')
    return 'In a group, only the owner can begin afresh.';
  if (!(await clearWindow(context.db, conversation.id)))
    return 'I am still working here. Wait for the answer, or /stop first.';
  return 'Starting afresh. Waiting approvals are kept.';
}

async function runStatusCommand({
  context: { db, config },
  person,
  conversation,
}: CommandRequest): Promise<string> {
  const { provider, model } = config.getSettings().ai;
  const runningTurn = await findRunningTurn(db, conversation.id);
  return [
    `- Model: ${[provider, model].filter(Boolean).join(' ') || 'the default'}`,
    `- This chat: ${runningTurn ? `working, in round ${runningTurn.round}` : 'idle'}`,
    `- Waiting for your approval: ${await countPendingApprovals(db, person.id)}`,
    `- Your usage today: ${formatUsageTotal(await getTodayUsage(db, config.getSettings(), person.id))}`,
  ].join('\n');
}

async function runStartMissionCommand({
  context,
  notifier,
  person,
  conversation,
  key,
  args,
}: CommandRequest): Promise<string> {
  const { db, config } = context;
  if (config.getSettings().plugins.disabled.includes('missions')) return 'The owner has turned missions off.';
  // Only the owner may load a saved mission, because saved missions are the owner's files.
  const objective =
    person.role === 'owner' ? (await resolveMissionObjective(config.homeDirectory, args)).objective : args;
  const id = `m${createHash('sha256').update(key).digest('hex').slice(0, 12)}`;
  const origin = {
    conversationId: conversation.id,
    channel: conversation.channel,
    audience: conversation.audience,
  };
  await startMission(db, notifier, { id, personId: person.id, objective, origin, hasUntrustedInput: false });
  return `Mission ${id} has started. I will report here.`;
}
