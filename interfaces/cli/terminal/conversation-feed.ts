import { TERMINAL_CHANNEL } from '../../../domain/channels/registry.ts';
import type { OutboxMessage } from '../../../domain/conversations/outbox-message.ts';
import { generateId } from '../../../domain/ids.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import type { ToolCall } from '../../../domain/tool-calls/tool-call.ts';
import { readOutbox } from '../../../services/conversations/outbox-reader.ts';
import type { Db } from '../../../store/database.ts';
import { isConversationBusy } from '../../../store/open-work.ts';
import { getToolCall, listStartedToolCalls } from '../../../store/tool-calls.ts';
import { createInboundHandler } from '../../chat/inbound-handler.ts';
import type { Cli } from '../cli.ts';

export interface FeedListener {
  /** Receives the full text streamed so far, not a delta. */
  onDraft?(this: void, text: string): void;
  onToolStart?(name: string): void;
  onMessage(row: OutboxMessage): void;
  onApprovalRequest(call: ToolCall): void;
}

export async function sendTerminalMessage(cli: Cli, address: string, text: string): Promise<void> {
  const handleInbound = createInboundHandler(await cli.getContext(), await cli.getNotifier());
  await handleInbound({
    channel: TERMINAL_CHANNEL,
    address,
    audience: 'private',
    key: generateId(),
    sender: { id: OWNER_ID, name: '' },
    text,
  });
}

/**
 * Polls the store for a terminal conversation's output. A message passed to the listener is marked delivered.
 */
export class ConversationFeed {
  readonly #db: Db;
  readonly #conversationId: string;
  readonly #listener: FeedListener;
  readonly #emittedCallIds = new Set<string>();
  readonly #startTime = Date.now();

  constructor(db: Db, conversationId: string, listener: FeedListener) {
    this.#db = db;
    this.#conversationId = conversationId;
    this.#listener = listener;
  }

  /** Passes new output to the listener. Returns true if the conversation is still busy. */
  async pollUpdates(): Promise<boolean> {
    // Read the busy state before the outbox, so that no message written before the turn ended is missed.
    const wasBusy = await isConversationBusy(this.#db, this.#conversationId);
    if (wasBusy) await this.#emitToolStarts();
    await readOutbox(this.#db, this.#conversationId, {
      onDraft: this.#listener.onDraft,
      deliver: (message) => this.#deliverMessage(message),
    });
    return wasBusy;
  }

  async #deliverMessage(message: OutboxMessage): Promise<'sent'> {
    // A tool may have started since the last check, and its line must precede the reply.
    await this.#emitToolStarts();
    const call =
      message.kind === 'card' && message.callId ? await getToolCall(this.#db, message.callId) : undefined;
    if (!call) this.#listener.onMessage(message);
    else if (call.status === 'waiting') this.#listener.onApprovalRequest(call);
    return 'sent';
  }

  async #emitToolStarts(): Promise<void> {
    const calls = await listStartedToolCalls(this.#db, this.#conversationId, this.#startTime);
    for (const { id, tool } of calls.filter((call) => !this.#emittedCallIds.has(call.id))) {
      this.#emittedCallIds.add(id);
      this.#listener.onToolStart?.(tool);
    }
  }
}
