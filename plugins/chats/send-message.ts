import type { ChatAccount, ChatService } from '../../domain/channels/channel.ts';
import type { PlatformName } from '../../domain/channels/registry.ts';
import { ConductorError } from '../../domain/errors.ts';
import type { Tool, ToolContext } from '../../domain/tools/tool.ts';

export interface Recipient {
  /** Display name for the approval card. */
  readonly to: string;
  readonly address: string;
  /** Set if `address` is the caller's private chat. */
  readonly own?: true;
}

export interface ResolvedMessage extends Recipient {
  readonly text: string;
}

const SELF_PATTERN = /^@?(me|myself|self)$/i;

/** Returns the caller's private chat if `target` refers to it. */
export function findSelfRecipient(
  platform: PlatformName,
  target: string,
  accounts: readonly ChatAccount[],
  { caller }: ToolContext,
): Recipient | undefined {
  const callerAccount = accounts.find(
    ({ personId, id }) => personId === caller.id && (SELF_PATTERN.test(target) || id === target),
  );
  if (callerAccount) return { to: 'you', address: callerAccount.id, own: true };
  if (!SELF_PATTERN.test(target)) return undefined;
  throw new ConductorError('configuration', `No ${platform} account is linked to you.`, {
    hint: `The owner links one with \`conductor people link ${caller.id}\`.`,
  });
}

/** The tool members shared by the Slack and Telegram send tools. They take a resolved recipient. */
export function createSendHandlers(
  platform: PlatformName,
  chats: ChatService,
): Required<
  Pick<Tool<unknown, ResolvedMessage>, 'effect' | 'getEffect' | 'describe' | 'run' | 'findExistingResult'>
> {
  async function recordSentMessage(
    { to, address, own, text }: ResolvedMessage,
    context: ToolContext,
  ): Promise<string> {
    const record = { key: `sent:${context.idempotencyKey}`, text, untrusted: context.hasUntrustedInput };
    if (own) await chats.recordSentMessage(platform, { id: address, personId: context.caller.id }, record);
    return `Sent to ${to}.`;
  }

  return {
    effect: 'reach',
    getEffect: ({ own }) => (own ? 'add' : 'reach'),
    describe: ({ to }) => `Send a ${platform === 'slack' ? 'Slack' : 'Telegram'} message to ${to}`,
    async run(message, context) {
      const channel = await chats.getChannel(platform);
      const bodies = channel.splitMessage(message.text);
      if (bodies.length === 0) throw new ConductorError('invalid', 'The message has no visible text.');
      for (const [index, body] of bodies.entries()) {
        const part = { key: `${context.idempotencyKey}.${index}`, body, buttons: [] };
        await context.runStepOnce(`part ${index}`, () => channel.send(message.address, part, context.signal));
      }
      return recordSentMessage(message, context);
    },
    async findExistingResult(message, context) {
      const channel = await chats.getChannel(platform);
      // Parts are sent in order, so if the last part exists, all were sent.
      const key = `${context.idempotencyKey}.${channel.splitMessage(message.text).length - 1}`;
      const existingMessage = await channel.find?.(message.address, key, context.proposedAt, context.signal);
      return existingMessage ? recordSentMessage(message, context) : undefined;
    },
  };
}
