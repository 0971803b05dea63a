import { setTimeout as sleep } from 'node:timers/promises';
import { TERMINAL_CHANNEL } from '../../domain/channels/registry.ts';
import type { Turn } from '../../domain/conversations/turn.ts';
import { toConductorError } from '../../domain/errors.ts';
import { getConversation } from '../../store/conversations.ts';
import { withLease } from '../../store/leases.ts';
import { listOutboxMessages, saveDraft } from '../../store/outbox.ts';
import { getTurn } from '../../store/turns.ts';
import type { ActivityContext } from '../activity-context.ts';
import { type ChannelDestination, isRecipientLinked, sendOutboxMessage } from './send-outbox.ts';

const POLL_INTERVAL_MS = { terminal: 40, platform: 300 };
/** A reply that completes within this delay is sent as one message, without drafts. */
const FIRST_DRAFT_DELAY_MS = 1500;
const TYPING_INTERVAL_MS = 4000;
/** Bounds how long an in-flight draft request can delay the final reply. */
const REQUEST_TIMEOUT_MS = 10_000;

/** The earliest time at which this process may send another draft, by platform rate limit key. */
const nextAllowedAtByKey = new Map<string, number>();

/**
 * Streams a turn's progress: a typing indicator, then the partial reply or the name of the running tool. It
 * bypasses the workflow, and its failures do not affect the final reply.
 */
export class ReplyStreamer {
  readonly #context: ActivityContext;
  readonly #turn: Turn;
  readonly #signal: AbortSignal;
  /** Markdown displayed while `#text` is empty. Never stored. */
  readonly #progressText: string;
  #text = '';
  #activeLoop: { readonly controller: AbortController; readonly finished: Promise<void> } | undefined;

  constructor(context: ActivityContext, turn: Turn, signal: AbortSignal, progressText = '') {
    this.#context = context;
    this.#turn = turn;
    this.#signal = signal;
    this.#progressText = progressText;
    if (turn.channel !== TERMINAL_CHANNEL) this.#startLoop();
  }

  append(delta: string): void {
    this.#text += delta;
    this.#startLoop();
  }

  /** Stops streaming. Await it before storing the reply, so that no draft is written afterwards. */
  async close(): Promise<void> {
    this.#activeLoop?.controller.abort();
    await this.#activeLoop?.finished;
    this.#activeLoop = undefined;
    this.#text = '';
  }

  #startLoop(): void {
    const { kind, channel, replyTo } = this.#turn;
    if (this.#activeLoop || kind !== 'chat' || !replyTo) return;
    const controller = new AbortController();
    const signal = AbortSignal.any([controller.signal, this.#signal]);
    const loop =
      channel === TERMINAL_CHANNEL
        ? this.#runDraftSaveLoop(replyTo, signal)
        : this.#runDraftSendLoop(replyTo, signal);
    this.#activeLoop = { controller, finished: loop.catch(() => {}) };
  }

  async #runDraftSaveLoop(conversationId: string, signal: AbortSignal): Promise<void> {
    for (let savedText = ''; ;) {
      await sleep(POLL_INTERVAL_MS.terminal, undefined, { signal });
      if (this.#text === savedText || !this.#text.trim()) continue;
      savedText = this.#text;
      await saveDraft(this.#context.db, this.#turn.id, conversationId, savedText);
    }
  }

  async #runDraftSendLoop(conversationId: string, signal: AbortSignal): Promise<void> {
    const { db } = this.#context;
    const firstDraftAt = Date.now() + FIRST_DRAFT_DELAY_MS;
    await sleep(POLL_INTERVAL_MS.platform, undefined, { signal });
    const channel = await this.#context.getChannel(this.#turn.channel);
    if (!channel) return;
    const destination = { channel, address: (await getConversation(db, conversationId)).address };
    const { rateLimitKey, minIntervalMs } = channel.getRateLimit(destination.address);

    for (
      let sentText = '', typingSentAt = 0;
      ;
      await sleep(POLL_INTERVAL_MS.platform, undefined, { signal })
    ) {
      const now = Date.now();
      const currentText = this.#text.trim() || this.#progressText;
      if (
        currentText !== sentText &&
        now >= Math.max(firstDraftAt, nextAllowedAtByKey.get(rateLimitKey) ?? 0)
      ) {
        nextAllowedAtByKey.set(rateLimitKey, now + minIntervalMs);
        try {
          await this.#sendDraft(conversationId, destination, currentText, signal);
          sentText = currentText;
        } catch (error) {
          signal.throwIfAborted();
          nextAllowedAtByKey.set(
            rateLimitKey,
            Date.now() + (toConductorError(error).retryAfterMs ?? REQUEST_TIMEOUT_MS),
          );
        }
      } else if (now - typingSentAt >= TYPING_INTERVAL_MS) {
        typingSentAt = now;
        if ((await getTurn(db, this.#turn.id)).status !== 'running') return;
        // Only a new message clears the typing indicator, and a draft is finalized by an edit.
        if ((await listOutboxMessages(db, conversationId, ['draft'])).length > 0) continue;
        await channel
          .showTyping?.(destination.address, AbortSignal.timeout(REQUEST_TIMEOUT_MS))
          .catch(() => {});
      }
    }
  }

  /** Concurrent tools share the turn's single draft, so sending it requires a lease. */
  #sendDraft(
    conversationId: string,
    destination: ChannelDestination,
    text: string,
    signal: AbortSignal,
  ): Promise<void> {
    const { db } = this.#context;
    const saveAndSendDraft = async (): Promise<void> => {
      if (!(await isRecipientLinked(this.#context, await getConversation(db, conversationId)))) return;
      const draft = await saveDraft(db, this.#turn.id, conversationId, this.#text);
      if (draft)
        await sendOutboxMessage(db, destination, { ...draft, text }, AbortSignal.timeout(REQUEST_TIMEOUT_MS));
    };
    // `signal` aborts the wait, so that a lease held by a killed process does not delay the final reply.
    return withLease(db, `draft:${this.#turn.id}`, REQUEST_TIMEOUT_MS, saveAndSendDraft, signal);
  }
}
