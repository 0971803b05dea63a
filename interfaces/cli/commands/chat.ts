import { clearLine, createInterface, cursorTo, type Interface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { MAIN_TERMINAL_ADDRESS } from '../../../domain/channels/registry.ts';
import {
  getTerminalConversation,
  withTerminalPresence,
} from '../../../services/conversations/delivery-targets.ts';
import type { Cli } from '../cli.ts';
import {
  type ApprovalRequest,
  formatApprovalRequest,
  toApprovalRequest,
} from '../terminal/approval-prompt.ts';
import { ConversationFeed, sendTerminalMessage } from '../terminal/conversation-feed.ts';
import { createPoller } from '../terminal/poller.ts';
import { TerminalScreen } from '../terminal/screen.ts';

const IDLE_POLL_INTERVAL_MS = 1000;
/** Lines received within this interval are treated as one pasted message. */
const PASTE_WINDOW_MS = 20;
const APPROVAL_SHORTCUTS: Readonly<Record<string, string>> = {
  y: 'approve',
  yes: 'approve',
  n: 'deny',
  no: 'deny',
  a: 'always',
};

export async function runChatCommand(cli: Cli): Promise<void> {
  await cli.getNotifier();
  await withTerminalPresence((await cli.getContext()).db, () => new ChatSession(cli).run());
}

class ChatSession {
  readonly #cli: Cli;
  readonly #screen = new TerminalScreen();
  readonly #readline: Interface;
  readonly #pendingLines: string[] = [];
  /** Queue of pending approval requests. The prompt refers to the first. */
  readonly #approvalRequests: ApprovalRequest[] = [];
  #idleController = new AbortController();
  #isBusy = false;
  #isPromptVisible = false;
  #isClosed = false;

  constructor(cli: Cli) {
    this.#cli = cli;
    this.#readline = createInterface({
      input: process.stdin,
      output: cli.isInteractive ? process.stdout : undefined,
    });
    this.#readline.on('line', (line) => this.#handleLine(line));
    this.#readline.on('SIGINT', () => (this.#isBusy ? this.#handleLine('/stop') : this.#readline.close()));
    this.#readline.on('close', () => {
      this.#isClosed = true;
      this.#idleController.abort();
    });
  }

  async run(): Promise<void> {
    const { db } = await this.#cli.getContext();
    const { isInteractive } = this.#cli;
    const feed = new ConversationFeed(db, (await getTerminalConversation(db, MAIN_TERMINAL_ADDRESS)).id, {
      onDraft: (text) => this.#prepareScreen().writeDraft(text),
      onToolStart: (name) => this.#prepareScreen().writeLine(`· ${name}`, 'dim'),
      onMessage: ({ kind, text }) =>
        kind === 'reply' ? this.#prepareScreen().writeReply(text) : this.#prepareScreen().writeNotice(text),
      onApprovalRequest: (call) => {
        this.#approvalRequests.push(toApprovalRequest(call));
        this.#prepareScreen().writeLine(formatApprovalRequest(toApprovalRequest(call)), 'yellow');
      },
    });
    if (isInteractive)
      this.#screen.writeLine('/help lists the commands. Ctrl-C stops a turn; Ctrl-D leaves.', 'dim');

    const waitForNextPoll = createPoller(this.#cli);
    for (;;) {
      this.#isBusy = await feed.pollUpdates();
      // Interactive input is sent during a running turn. Piped input waits for the previous reply.
      if (this.#pendingLines.length > 0 && (isInteractive || !this.#isBusy)) await this.#sendPendingInput();
      else if (this.#isClosed && (isInteractive || !this.#isBusy)) break;
      else await (this.#isBusy ? waitForNextPoll() : this.#waitForInput());
    }
    if (isInteractive) this.#prepareScreen();
  }

  #handleLine(line: string): void {
    this.#isPromptVisible = false;
    if (/^\/(exit|quit)$/.test(line.trim())) return this.#readline.close();
    this.#pendingLines.push(line);
    this.#idleController.abort();
  }

  async #sendPendingInput(): Promise<void> {
    if (this.#cli.isInteractive) await sleep(PASTE_WINDOW_MS);
    const text = this.#pendingLines
      .splice(0, this.#cli.isInteractive ? this.#pendingLines.length : 1)
      .join('\n')
      .trim();
    if (!text) return;
    // Input other than a shortcut clears the queue without deciding, so a later "yes" is an ordinary message.
    const request = this.#approvalRequests.shift();
    const approvalCommand =
      request &&
      Object.hasOwn(APPROVAL_SHORTCUTS, text.toLowerCase()) &&
      APPROVAL_SHORTCUTS[text.toLowerCase()];
    if (!approvalCommand) this.#approvalRequests.length = 0;
    await sendTerminalMessage(
      this.#cli,
      MAIN_TERMINAL_ADDRESS,
      approvalCommand ? `/${approvalCommand} ${request.id}` : text,
    );
  }

  async #waitForInput(): Promise<void> {
    if (!this.#isPromptVisible) {
      const [request] = this.#approvalRequests;
      this.#readline.setPrompt(
        request
          ? `Approve ${request.id}? [y]es, [n]o${request.offerAlways ? ', [a]lways' : ''}, or say something else: `
          : '> ',
      );
      this.#readline.prompt(true);
      this.#isPromptVisible = true;
    }
    this.#idleController = new AbortController();
    await sleep(IDLE_POLL_INTERVAL_MS, undefined, { signal: this.#idleController.signal }).catch(() => {});
  }

  /** Erases the input prompt and returns the screen for writing. */
  #prepareScreen(): TerminalScreen {
    if (this.#isPromptVisible && this.#cli.isInteractive) {
      clearLine(process.stdout, 0);
      cursorTo(process.stdout, 0);
    }
    this.#isPromptVisible = false;
    return this.#screen;
  }
}
