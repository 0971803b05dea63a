import { z } from 'zod';
import type { ChatAccount, ChatService } from '../../domain/channels/channel.ts';
import { ConductorError } from '../../domain/errors.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool } from '../../domain/tools/tool.ts';
import {
  createSendHandlers,
  findSelfRecipient,
  type Recipient,
  type ResolvedMessage,
} from './send-message.ts';

const sendInputSchema = z.object({
  chat: z
    .union([z.string().trim().min(1), z.int()])
    .describe('"me", a member\'s name, a chat id or a public @channel'),
  text: z.string().min(1).max(20_000).describe('Markdown'),
});

function resolveRecipient(nameOrId: string, accounts: readonly ChatAccount[]): Recipient {
  const isChatId = /^(-?\d+(:\d+)?|@\w{4,32})$/.test(nameOrId);
  const matches = accounts.filter(({ id, name }) =>
    isChatId ? id === nameOrId : name.toLowerCase() === nameOrId.toLowerCase(),
  );
  const [match] = matches;
  if (match && matches.length === 1) return { to: `${match.name} (${match.id})`, address: match.id };
  if (isChatId) return { to: `the chat ${nameOrId}`, address: nameOrId };
  throw new ConductorError(
    'not-found',
    `${match ? 'Several members are' : 'No member is'} called "${nameOrId}" on Telegram.`,
    {
      hint: `A bot can write only to people who wrote to it first: ${accounts.map(({ name, id }) => `${name} (${id})`).join(', ')}.`,
    },
  );
}

export function createTelegramPlugin(chats: ChatService): Plugin {
  return {
    name: 'telegram',
    description: 'Send Telegram messages',
    hints:
      `telegram, tg, on telegram, telegram group, telegram channel, text me, message me, ping me, send a message,
      send it to my phone, chat message, enviar mensaje, envoyer un message, nachricht senden, mandar mensagem,
      телеграм, телега, отправь сообщение, 电报, 发消息, テレグラム, メッセージを送る`.split(/,\s+/),
    access: 'granted',
    enabledByDefault: false,
    isImplicitlyEnabled: (settings) => settings.telegram.owner_id !== undefined,
    tools: [
      defineTool<z.infer<typeof sendInputSchema>, ResolvedMessage>({
        name: 'telegram_send_message',
        description: 'Send a Telegram message as the bot. Not for answering in the present chat.',
        input: sendInputSchema,
        ...createSendHandlers('telegram', chats),
        async prepare({ chat, text }, context) {
          await chats.getChannel('telegram');
          const accounts = await chats.listAccounts('telegram');
          return {
            ...(findSelfRecipient('telegram', String(chat), accounts, context) ??
              resolveRecipient(String(chat), accounts)),
            text,
          };
        },
      }),
    ],
  };
}
