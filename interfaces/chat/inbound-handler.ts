import type { InboundHandler, InboundMessage } from '../../domain/channels/channel.ts';
import { TERMINAL_CHANNEL } from '../../domain/channels/registry.ts';
import { OWNER_ID, type Person } from '../../domain/person.ts';
import { escapeMarkdown } from '../../domain/text/format.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import type { AppContext } from '../../services/app-context.ts';
import { sendChatNotice } from '../../services/conversations/notices.ts';
import { findPerson, findPersonIdByIdentity } from '../../services/people/people.ts';
import { findOrCreateConversation } from '../../store/conversations.ts';
import { findMessageId, insertMessage } from '../../store/messages.ts';
import { enqueueOutboxMessage, hasOutboxKey, recordIdempotencyKey } from '../../store/outbox.ts';
import { type AuthenticatedMessage, parseCommand } from './command-request.ts';
import { runCommand } from './commands.ts';
import { ConversationLimiter, RateLimiter } from './limiters.ts';
import { PairingHandler } from './pairing-handler.ts';
import { readInboundFiles, type Transcriber } from './read-inbound-files.ts';

const MAX_MESSAGE_LENGTH = 200_000;
const MAX_QUOTE_LENGTH = 20_000;
const MINUTE_MS = 60_000;
/** Per-member limits, so that one member cannot starve the others. */
const MEMBER_QUOTA = { messagesPerMinute: 100, concurrentTurns: 8 };

/** Creates the inbound message handler for all interfaces. It stores a message, then signals its workflow. */
export function createInboundHandler(
  context: AppContext,
  notifier: WorkflowNotifier,
  transcribe?: Transcriber,
): InboundHandler {
  const pairingHandler = new PairingHandler(context, notifier);
  const rateLimiter = new RateLimiter(MEMBER_QUOTA.messagesPerMinute, MINUTE_MS);
  const conversationLimiter = new ConversationLimiter(MEMBER_QUOTA.concurrentTurns);

  return async (message) => {
    const { channel, address, audience } = message;
    const key = `${channel}:${message.key}`;
    const command = parseCommand(message);
    if (channel !== TERMINAL_CHANNEL && (await pairingHandler.tryRedeemInvitation(message, key, command)))
      return;
    const person = await authenticateSender(context, message);
    if (!person) return pairingHandler.rejectUnknownSender(message, command);

    const conversationAddress = {
      channel,
      address,
      audience,
      personId: audience === 'private' ? person.id : null,
    };
    if (person.role === 'member' && !rateLimiter.tryAcquire(person.id, key)) {
      const noticeKey = `flood:${person.id}:${Math.floor(Date.now() / MINUTE_MS)}`;
      const text = `That is over ${MEMBER_QUOTA.messagesPerMinute} messages in a minute, so I am skipping the rest. Wait a minute, then send them again.`;
      return (await hasOutboxKey(context.db, noticeKey))
        ? undefined
        : sendChatNotice(context, notifier, conversationAddress, noticeKey, text);
    }
    const authenticated = {
      context,
      notifier,
      person,
      key,
      conversation: await findOrCreateConversation(context.db, conversationAddress),
    };
    if (await hasOutboxKey(context.db, key)) return notifier.signalOutbox(authenticated.conversation.id);
    if (command)
      return sendReply(
        authenticated,
        await runCommand(command.name, { ...authenticated, args: command.args }),
      );
    const rejection = await getRejectionReason(authenticated, message, conversationLimiter);
    try {
      // A redelivery of a stored message must not be rejected or transcribed again.
      if ((rejection || message.files?.length) && (await isMessageStored(authenticated)))
        await notifier.signalInbox(authenticated.conversation.id);
      else
        await (rejection
          ? sendReply(authenticated, rejection)
          : storeMessage(authenticated, message, transcribe));
    } finally {
      conversationLimiter.release(authenticated);
    }
  };
}

async function authenticateSender(
  { db, config }: AppContext,
  { channel, sender }: InboundMessage,
): Promise<Person | undefined> {
  const settings = config.getSettings();
  const id =
    channel === TERMINAL_CHANNEL
      ? OWNER_ID
      : await findPersonIdByIdentity(db, settings, { channel, externalId: sender.id });
  return id === undefined ? undefined : findPerson(db, settings, id);
}

/** Stores the reply under the message's `key`, which is how a redelivery is detected. */
async function sendReply(
  { context, notifier, conversation, key }: AuthenticatedMessage,
  text: string | undefined,
): Promise<void> {
  if (text)
    await enqueueOutboxMessage(context.db, { key, conversationId: conversation.id, kind: 'notice', text });
  else await recordIdempotencyKey(context.db, key, conversation.id);
  await notifier.signalOutbox(conversation.id);
}

async function getRejectionReason(
  authenticated: AuthenticatedMessage,
  { text, quote, files }: InboundMessage,
  conversationLimiter: ConversationLimiter,
): Promise<string | undefined> {
  if (text.length > MAX_MESSAGE_LENGTH)
    return `That message is over the limit of ${MAX_MESSAGE_LENGTH} characters.`;
  if (!text.trim() && !quote && !files?.length) return 'Tell me what you need, or send `/help`.';
  if (authenticated.person.role === 'owner' || (await conversationLimiter.tryAcquire(authenticated)))
    return undefined;
  return `I am already working for you in ${MEMBER_QUOTA.concurrentTurns} other chats. Send this again once one of them is done.`;
}

async function isMessageStored({ context, key }: AuthenticatedMessage): Promise<boolean> {
  return (await findMessageId(context.db, key)) !== undefined;
}

async function storeMessage(
  authenticated: AuthenticatedMessage,
  message: InboundMessage,
  transcribe: Transcriber | undefined,
): Promise<void> {
  const { context, notifier, person, conversation, key } = authenticated;
  const { files = [] } = message;
  const fileResults = files.length > 0 ? await readInboundFiles(files, transcribe) : [];
  const errorMessages = fileResults.flatMap(({ errorMessage }) => errorMessage ?? []);
  const attachments = fileResults.flatMap(({ attachment }) => attachment ?? []);
  const texts = [...fileResults.flatMap(({ text }) => text ?? []), message.text].filter(Boolean);
  const quote = message.quote?.slice(0, MAX_QUOTE_LENGTH).toWellFormed();
  if (errorMessages.length > 0) {
    const text = errorMessages.map(escapeMarkdown).join('\n');
    if (texts.length + attachments.length === 0 && !quote) return sendReply(authenticated, text);
    await sendReply({ ...authenticated, key: `${key}:files` }, text);
    texts.unshift(`[${errorMessages.length} of the files could not be read, and the sender was told why.]`);
  }
  await insertMessage(context.db, {
    key,
    conversationId: conversation.id,
    role: 'user',
    personId: person.id,
    text: texts.join('\n\n'),
    metadata: quote || attachments.length > 0 ? { quote, attachments } : undefined,
    untrusted: message.untrusted || fileResults.some(({ untrusted }) => untrusted),
  });
  await notifier.signalInbox(conversation.id);
}
