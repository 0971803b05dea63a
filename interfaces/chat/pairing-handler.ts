import { Mutex } from 'async-mutex';
import type { InboundMessage } from '../../domain/channels/channel.ts';
import { UNKNOWN_SENDER_KEY_PREFIX } from '../../domain/conversations/outbox-message.ts';
import { OWNER_ID, type Pairing } from '../../domain/person.ts';
import { escapeMarkdown } from '../../domain/text/format.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import type { AppContext } from '../../services/app-context.ts';
import { sendChatNotice } from '../../services/conversations/notices.ts';
import {
  getOrCreatePairingCode,
  INVITATION_CODE_LENGTH,
  redeemInvitation,
} from '../../services/people/pairing.ts';
import { hasOutboxKey } from '../../store/outbox.ts';
import type { ParsedCommand } from './command-request.ts';
import { RateLimiter } from './limiters.ts';

const HOUR_MS = 60 * 60_000;
const REJECTION_INTERVAL_MS = 10 * 60_000;
const UNAUTHORIZED_TEXT = 'This assistant is private, and you are not admitted.';
const WELCOME_TEXT = 'Tell me what you need, or send `/help`.';

/** Handles messages from unauthorized accounts. Never calls a model or stores the message text. */
export class PairingHandler {
  readonly #context: AppContext;
  readonly #notifier: WorkflowNotifier;
  readonly #redemptionLimiter = new RateLimiter(5, HOUR_MS);
  readonly #rejectionLimiter = new RateLimiter(60, HOUR_MS);
  /** Serializes the creation of pairing codes, so that concurrent senders cannot exceed the pending limit. */
  readonly #codeMutex = new Mutex();

  constructor(context: AppContext, notifier: WorkflowNotifier) {
    this.#context = context;
    this.#notifier = notifier;
  }

  /** Links the sender's account if `command` has a valid invitation code. Returns whether it was linked. */
  async tryRedeemInvitation(
    message: InboundMessage,
    key: string,
    command: ParsedCommand | undefined,
  ): Promise<boolean> {
    const { channel, address, audience, sender } = message;
    if (!hasInvitationCode(command) || audience !== 'private') return false;
    if (!this.#redemptionLimiter.tryAcquire(`${channel}:${sender.id}`, key)) return false;
    const personId = await redeemInvitation(this.#context.db, command.args, {
      channel,
      externalId: sender.id,
    });
    if (!personId) return false;
    const text = `This account is now linked${personId === OWNER_ID ? ', as the owner' : ''}. ${WELCOME_TEXT}`;
    await sendChatNotice(this.#context, this.#notifier, { channel, address, audience, personId }, key, text);
    return true;
  }

  /** Replies to an unknown sender, once per `REJECTION_INTERVAL_MS` and subject to a global rate limit. */
  async rejectUnknownSender(message: InboundMessage, command: ParsedCommand | undefined): Promise<void> {
    const { channel, address, audience, sender, isThreadFollowUp } = message;
    const intervalIndex = Math.floor(Date.now() / REJECTION_INTERVAL_MS);
    const key = `${UNKNOWN_SENDER_KEY_PREFIX}${channel}:${sender.id}:${audience}:${intervalIndex}:${hasInvitationCode(command)}`;
    if (
      isThreadFollowUp ||
      (await hasOutboxKey(this.#context.db, key)) ||
      !this.#rejectionLimiter.tryAcquire('strangers', key)
    )
      return;
    const text = await this.#buildRejectionText(message, command);
    await sendChatNotice(
      this.#context,
      this.#notifier,
      { channel, address, audience, personId: null },
      key,
      text,
    );
  }

  async #buildRejectionText(
    { channel, audience, sender }: InboundMessage,
    command: ParsedCommand | undefined,
  ): Promise<string> {
    if (audience === 'group')
      return `${escapeMarkdown(sender.name)}: ${UNAUTHORIZED_TEXT} Write to me directly to ask.`;
    if (hasInvitationCode(command))
      return 'That code is wrong, used or over an hour old. Ask the owner for a new one.';
    const code = await this.#codeMutex.runExclusive(() =>
      getOrCreatePairingCode(this.#context.db, { channel, externalId: sender.id }, sender.name),
    );

    if (!code) return `${UNAUTHORIZED_TEXT} Too many people wait to be let in; try again tomorrow.`;
    return `${UNAUTHORIZED_TEXT} Give its owner the code \`${code}\` within a day. They let you in with \`conductor people accept ${code}\`.`;
  }
}

function hasInvitationCode(command: ParsedCommand | undefined): command is ParsedCommand {
  return (
    (command?.name === 'start' || command?.name === 'pair') && command.args.length === INVITATION_CODE_LENGTH
  );
}

/** Notifies the sender of `pairing` that the owner accepted the code. */
export function sendWelcomeMessage(
  context: AppContext,
  notifier: WorkflowNotifier,
  pairing: Pairing & { readonly personId: string },
): Promise<void> {
  const { channel, externalId: address, personId, code } = pairing;
  const conversationAddress = { channel, address, personId, audience: 'private' } as const;
  return sendChatNotice(
    context,
    notifier,
    conversationAddress,
    `welcome:${code}`,
    `You are admitted. ${WELCOME_TEXT}`,
  );
}
