import { text as readText } from 'node:stream/consumers';
import { getOutageKey } from '../../../domain/conversations/outbox-message.ts';
import { ConductorError } from '../../../domain/errors.ts';
import { generateId } from '../../../domain/ids.ts';
import { getTerminalConversation } from '../../../services/conversations/delivery-targets.ts';
import { stopConversation } from '../../../services/conversations/stop-conversation.ts';
import { listTurnToolCalls } from '../../../store/tool-calls.ts';
import { getTurn } from '../../../store/turns.ts';
import type { Cli } from '../cli.ts';
import { EXIT_CODES, type OutputOptions, printResult, printToStderr } from '../output.ts';
import {
  type ApprovalRequest,
  formatApprovalInstructions,
  formatApprovalRequest,
  promptForDecision,
  toApprovalRequest,
} from '../terminal/approval-prompt.ts';
import { ConversationFeed, sendTerminalMessage } from '../terminal/conversation-feed.ts';
import { toToolCallJson } from '../terminal/poll-tool-call.ts';
import { createPoller } from '../terminal/poller.ts';
import { TerminalScreen } from '../terminal/screen.ts';

export async function askQuestion(cli: Cli, words: readonly string[], options: OutputOptions): Promise<void> {
  const text = words.join(' ') === '-' ? await readText(process.stdin) : words.join(' ');
  if (!text.trim()) throw new ConductorError('invalid', 'There is nothing to ask: the text is empty.');
  // A unique address prevents concurrent invocations from being merged into one turn.
  const address = `ask:${generateId()}`;
  const conversationId = (await getTerminalConversation((await cli.getContext()).db, address)).id;
  await pollConversation(cli, conversationId, options, () => sendTerminalMessage(cli, address, text));
}

/** Prints a terminal conversation until it is idle or waiting for approval, and sets the exit code. */
export async function pollConversation(
  cli: Cli,
  conversationId: string,
  options: OutputOptions,
  onStart?: () => Promise<void>,
): Promise<void> {
  const { db } = await cli.getContext();
  const screen = options.json ? undefined : new TerminalScreen();
  const requests: ApprovalRequest[] = [];
  const undecidedRequests: ApprovalRequest[] = [];
  const state = { turnId: '', reply: '', outage: false };
  const feed = new ConversationFeed(db, conversationId, {
    onDraft: (text) => process.stdout.isTTY && screen?.writeDraft(text),
    onToolStart: (name) =>
      process.stdout.isTTY ? screen?.writeLine(`· ${name}`, 'dim') : printToStderr(`· ${name}`),
    onApprovalRequest(call) {
      state.turnId = call.turnId;
      requests.push(toApprovalRequest(call));
    },
    onMessage({ key, text, turnId }) {
      Object.assign(state, {
        turnId: turnId ?? state.turnId,
        reply: text,
        outage: key === getOutageKey(turnId ?? ''),
      });
      if (!state.outage) screen?.writeReply(text);
    },
  });

  await onStart?.();
  const waitForNextPoll = createPoller(cli);
  while (((await feed.pollUpdates()) || requests.length > 0) && !state.outage) {
    for (const request of requests.splice(0)) {
      const canPrompt = screen && cli.isInteractive;
      if (canPrompt && (await promptForDecision(cli, request))) continue;
      screen?.writeLine(
        `${canPrompt ? '' : `${formatApprovalRequest(request)}\n`}${formatApprovalInstructions(request.id)}`,
      );
      undecidedRequests.push(request);
    }
    await waitForNextPoll();
  }

  if (state.outage) {
    // The command is about to exit, so stop the turn: it must not resume unattended after the outage.
    await stopConversation(db, await cli.getNotifier(), conversationId);
    throw new ConductorError('connection-failed', state.reply.split('\n')[0] ?? '');
  }
  const status = state.turnId ? (await getTurn(db, state.turnId)).status : 'done';
  if (undecidedRequests.length > 0) process.exitCode = EXIT_CODES.waiting;
  else if (status !== 'done') process.exitCode = EXIT_CODES.failed;
  const calls = (await listTurnToolCalls(db, state.turnId)).map(toToolCallJson);
  if (options.json)
    printResult(
      options,
      { id: state.turnId, status, reply: state.reply, calls, approvals: undecidedRequests },
      String,
    );
}
