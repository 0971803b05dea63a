import { z } from 'zod';
import type { InboundFile, InboundMessage } from '../../domain/channels/channel.ts';
import type { TelegramBotApi } from './bot-api.ts';

const userSchema = z.object({
  id: z.number(),
  is_bot: z.boolean().optional(),
  first_name: z.string().default(''),
  last_name: z.string().optional(),
});

const fileSchema = z.object({
  file_id: z.string(),
  file_name: z.string().optional(),
  mime_type: z.string().optional(),
  file_size: z.number().default(0),
});

const chatAddressSchema = z.object({
  chat: z.object({ id: z.number(), type: z.string() }),
  message_thread_id: z.number().optional(),
  is_topic_message: z.boolean().optional(),
});

const contentSchema = z.looseObject({
  message_id: z.number(),
  from: userSchema.optional(),
  text: z.string().optional(),
  caption: z.string().optional(),
  photo: z.array(fileSchema).optional(),
  document: fileSchema.optional(),
  voice: fileSchema.optional(),
  audio: fileSchema.optional(),
});

const messageSchema = contentSchema.extend({
  ...chatAddressSchema.shape,
  from: userSchema,
  reply_to_message: contentSchema.optional(),
  quote: z.object({ text: z.string() }).optional(),
  location: z.object({ latitude: z.number(), longitude: z.number() }).optional(),
});

const updateSchema = z.union([
  z.object({ message: messageSchema }),
  z.object({
    callback_query: z.object({
      id: z.string(),
      from: userSchema,
      data: z.string(),
      message: chatAddressSchema,
    }),
  }),
]);

const UNSUPPORTED_CONTENT_TYPES = [
  'sticker',
  'video',
  'video_note',
  'contact',
  'poll',
  'dice',
  'story',
  'game',
];

interface BotIdentity {
  readonly id: number;
  readonly username: string;
}

/** Returns `undefined` unless `update` is a message from a person to the bot. */
export function parseTelegramUpdate(
  update: unknown,
  bot: BotIdentity,
  api: TelegramBotApi,
): InboundMessage | undefined {
  const { data } = updateSchema.safeParse(update);
  if (!data) return undefined;
  if ('message' in data) return parseMessage(data.message, bot, api);
  const callbackQuery = data.callback_query;
  return {
    ...buildEnvelope(callbackQuery.message, callbackQuery.from),
    key: `${bot.id}:press:${callbackQuery.id}`,
    text: callbackQuery.data,
  };
}

function parseMessage(
  message: z.infer<typeof messageSchema>,
  bot: BotIdentity,
  api: TelegramBotApi,
): InboundMessage | undefined {
  const { location, chat } = message;
  const rawText =
    message.text ?? message.caption ?? (location ? `📍 ${location.latitude}, ${location.longitude}` : '');
  const text = rawText.replace(
    new RegExp(`(?<=^|\\s|^/\\w+)@${bot.username}\\b ?`, 'gi'),
    (mention, offset) => (/\S/.test(rawText[offset - 1] ?? '') && mention.endsWith(' ') ? ' ' : ''),
  );
  // In a forum, every message is a reply to the message that created its topic.
  const parent = message.reply_to_message?.forum_topic_created ? undefined : message.reply_to_message;
  const isAddressedToBot =
    chat.type === 'private' || text !== rawText || parent?.from?.id === bot.id || /^\/\w+(\s|$)/.test(text);
  const attachedFiles = listInboundFiles(message, api);
  if (message.from.is_bot || !isAddressedToBot || (!rawText && attachedFiles.length === 0)) return undefined;

  const isForwarded = message.forward_origin !== undefined || message.via_bot !== undefined;
  const quote = message.quote?.text ?? parent?.text ?? parent?.caption;
  const quotedFiles = parent ? listInboundFiles(parent, api).filter((quoted) => 'download' in quoted) : [];
  return {
    ...buildEnvelope(message, message.from),
    key: `${bot.id}:${chat.id}:${message.message_id}`,
    // The sender did not write forwarded text, so it is passed as `quote` and never parsed as a command.
    ...(isForwarded ? { text: '', quote: rawText } : { text: text.trim(), quote }),
    files: [...attachedFiles, ...quotedFiles],
    untrusted: isForwarded || quote !== undefined || quotedFiles.length > 0,
  };
}

function buildEnvelope(
  { chat, message_thread_id, is_topic_message }: z.infer<typeof chatAddressSchema>,
  from: z.infer<typeof userSchema>,
): Omit<InboundMessage, 'key' | 'text'> {
  // A private chat is addressed by the sender's ID, so a callback query cannot claim another person's chat.
  const root = chat.type === 'private' ? from.id : chat.id;
  return {
    channel: 'telegram',
    address: is_topic_message ? `${root}:${message_thread_id}` : String(root),
    audience: chat.type === 'private' ? 'private' : 'group',
    sender: { id: String(from.id), name: `${from.first_name} ${from.last_name ?? ''}`.trim() },
  };
}

function listInboundFiles(message: z.infer<typeof contentSchema>, api: TelegramBotApi): InboundFile[] {
  const candidates = [
    // `photo` lists several sizes, the largest last.
    [message.photo?.at(-1), 'photo.jpg', 'image/jpeg'],
    [message.voice, 'voice.ogg', 'audio/ogg'],
    [message.audio, 'audio.mp3', 'audio/mpeg'],
    [message.document, 'file', 'application/octet-stream'],
  ] as const;
  const supportedFiles = candidates.flatMap(([file, name, mediaType]): InboundFile[] => {
    if (!file) return [];
    const metadata = {
      name: file.file_name ?? name,
      mediaType: file.mime_type ?? mediaType,
      size: file.file_size,
    };
    return [
      {
        ...metadata,
        isVoiceNote: file === message.voice,
        download: (signal) => api.downloadFile(file.file_id, signal),
      },
    ];
  });
  const unsupportedTypes = UNSUPPORTED_CONTENT_TYPES.filter((kind) => kind in message);
  return [
    ...supportedFiles,
    ...unsupportedTypes.map((kind) => ({ name: kind.replace('_', ' '), mediaType: '', size: 0 })),
  ];
}
