import type { InlineKeyboardMarkup, MessageEntity } from 'telegraf/types';
import type { Channel, MessagePart } from '../../domain/channels/channel.ts';
import { toConductorError } from '../../domain/errors.ts';
import { parseMarkdown } from '../markup/parse-markdown.ts';
import { type StyledText, type StyleSpan, splitStyledText, type TextStyle } from '../markup/styled-text.ts';
import type { TelegramBotApi } from './bot-api.ts';

/** Telegram ignores all but the first 100 entities of a message. */
const MESSAGE_LIMITS = { length: 4096, spans: 100 };
const ENTITY_TYPES = {
  bold: 'bold',
  italic: 'italic',
  strike: 'strikethrough',
  code: 'code',
  quote: 'blockquote',
} as const;

interface MessageContent {
  readonly text: string;
  readonly entities: MessageEntity[];
  readonly reply_markup: InlineKeyboardMarkup;
  readonly link_preview_options: { readonly is_disabled: true };
}

/** An address is a chat ID, followed for a forum by `:` and the topic ID. */
export function createTelegramChannel(api: TelegramBotApi): Channel {
  return {
    splitMessage: (markdown) =>
      splitStyledText(suppressMentions(parseMarkdown(markdown)), MESSAGE_LIMITS).map((chunk) =>
        JSON.stringify(chunk),
      ),
    async send(address, part, signal) {
      const message = await withPlainTextFallback(part, (content) =>
        api.call('sendMessage', { ...parseAddress(address), ...content }, signal),
      );
      return String(message.message_id);
    },
    async edit(address, messageId, part, signal) {
      const message = { chat_id: parseAddress(address).chat_id, message_id: Number(messageId) };
      try {
        await withPlainTextFallback(part, (content) =>
          api.call('editMessageText', { ...message, ...content }, signal),
        );
      } catch (error) {
        if (!toConductorError(error).message.includes('message is not modified')) throw error;
      }
    },
    async remove(address, messageId, signal) {
      await api.call(
        'deleteMessage',
        { chat_id: parseAddress(address).chat_id, message_id: Number(messageId) },
        signal,
      );
    },
    getRateLimit(address) {
      // Telegram allows about 1 message per second in a private chat, and 20 per minute in a group.
      const rateLimitKey = parseAddress(address).chat_id;
      return { rateLimitKey, minIntervalMs: rateLimitKey.startsWith('-') ? 3500 : 1500 };
    },
    async showTyping(address, signal) {
      await api.call('sendChatAction', { ...parseAddress(address), action: 'typing' }, signal);
    },
  };
}

function parseAddress(address: string): { chat_id: string; message_thread_id?: number } {
  const [chatId = '', topicId] = address.split(':');
  return { chat_id: chatId, message_thread_id: topicId ? Number(topicId) : undefined };
}

/** Retries without formatting, because Telegram rejects the whole message if one link is invalid. */
async function withPlainTextFallback<T>(
  part: MessagePart,
  request: (content: MessageContent) => Promise<T>,
): Promise<T> {
  const { text, spans }: StyledText = JSON.parse(part.body);
  const row = part.buttons.map(({ label, command }) => ({ text: label, callback_data: command }));
  const buildContent = (includedSpans: readonly StyleSpan[]): MessageContent => ({
    text,
    // Splitting the text or dropping a link can expose another mention.
    entities: suppressMentions({ text, spans: includedSpans }).spans.map(toMessageEntity),
    reply_markup: { inline_keyboard: row.length > 0 ? [row] : [] },
    link_preview_options: { is_disabled: true },
  });
  try {
    return await request(buildContent(spans));
  } catch (error) {
    const { code, message } = toConductorError(error);
    if (code !== 'invalid' || !/entit|URL/i.test(message)) throw error;
    return request(buildContent([]));
  }
}

function toMessageEntity({ style, start, end, detail }: StyleSpan): MessageEntity {
  const range = { offset: start, length: end - start };
  if (style === 'link') return { ...range, type: 'text_link', url: detail ?? '' };
  if (style === 'block') return { ...range, type: 'pre', language: detail };
  return { ...range, type: ENTITY_TYPES[style] };
}

const MENTION_PATTERN = /(?<![\p{L}\p{N}_])@\w+/gu;

/** Telegram does not detect mentions inside these styles. */
const MENTION_SAFE_STYLES: readonly TextStyle[] = ['code', 'block', 'link'];

/** Formats each `@username` as code, which preserves the text without notifying the user. */
function suppressMentions({ text, spans }: StyledText): StyledText {
  const safeSpans = spans.filter(({ style }) => MENTION_SAFE_STYLES.includes(style));
  const mentions = [...text.matchAll(MENTION_PATTERN)]
    .map(({ 0: name, index }): StyleSpan => ({ style: 'code', start: index, end: index + name.length }))
    .filter((mention) => !safeSpans.some(({ start, end }) => start < mention.end && end > mention.start));
  return { text, spans: [...spans, ...mentions].sort((a, b) => a.start - b.start || b.end - a.end) };
}
