import { z } from 'zod';
import type { Channel, MessagePart } from '../../domain/channels/channel.ts';
import { toConductorError } from '../../domain/errors.ts';
import { parseMarkdown } from '../markup/parse-markdown.ts';
import type { StyledText } from '../markup/styled-text.ts';
import { splitStyledText } from '../markup/styled-text.ts';
import { fetchSlackHistory } from './history.ts';
import { toRichTextBlock } from './rich-text.ts';
import type { SlackWebApi } from './web-api.ts';

const MESSAGE_LIMITS = { length: 3000, spans: 100 };
/** Slack rejects an edit whose `text` is longer. */
const MAX_NOTIFICATION_LENGTH = 4000;
/** Tolerance for the local clock being ahead of Slack's. */
const CLOCK_SKEW_MS = 5 * 60_000;

const writeResponseSchema = z.object({ ts: z.string() });
const keyedMessageSchema = z.object({
  ts: z.string(),
  metadata: z.object({ event_payload: z.object({ key: z.string() }) }),
});

/** An address is a user ID or channel ID, followed for a thread by `:` and the thread's `ts`. */
export function createSlackChannel(api: SlackWebApi): Channel {
  async function resolveAddress(
    address: string,
    signal: AbortSignal,
  ): Promise<{ channel: string; thread_ts?: string }> {
    const [id = '', thread_ts] = address.split(':');
    return { channel: await api.resolveChannelId(id, signal), thread_ts };
  }

  /** Retries without formatting, because Slack rejects the whole message if one link is invalid. */
  async function writeMessage(
    method: string,
    args: object,
    part: MessagePart,
    signal: AbortSignal,
  ): Promise<string> {
    const styledText: StyledText = JSON.parse(part.body);
    try {
      return (
        await api.call(
          method,
          { ...args, ...buildMessageContent(styledText, part) },
          writeResponseSchema,
          signal,
        )
      ).ts;
    } catch (error) {
      if (!/invalid_blocks|msg_blocks_too_long/.test(toConductorError(error).message)) throw error;
      return (
        await api.call(
          method,
          { ...args, ...buildMessageContent({ ...styledText, spans: [] }, part) },
          writeResponseSchema,
          signal,
        )
      ).ts;
    }
  }

  return {
    splitMessage: (markdown) =>
      splitStyledText(parseMarkdown(markdown), MESSAGE_LIMITS).map((chunk) => JSON.stringify(chunk)),
    async send(address, part, signal) {
      const metadata = { event_type: 'conductor_message', event_payload: { key: part.key } };
      return writeMessage(
        'chat.postMessage',
        { ...(await resolveAddress(address, signal)), metadata },
        part,
        signal,
      );
    },
    async edit(address, ts, part, signal) {
      await writeMessage(
        'chat.update',
        { channel: (await resolveAddress(address, signal)).channel, ts },
        part,
        signal,
      );
    },
    async remove(address, ts, signal) {
      await api.call(
        'chat.delete',
        { channel: (await resolveAddress(address, signal)).channel, ts },
        z.unknown(),
        signal,
      );
    },
    // Slack allows about 50 edits per minute per workspace.
    getRateLimit: () => ({ rateLimitKey: 'slack', minIntervalMs: 1500 }),
    async find(address, key, since, signal) {
      const { channel, thread_ts } = await resolveAddress(address, signal);
      const history = await fetchSlackHistory(
        api,
        { channel, thread: thread_ts, since: since - CLOCK_SKEW_MS },
        signal,
      );
      const keyedMessages = history.map((message) => keyedMessageSchema.safeParse(message).data);
      return keyedMessages.find((message) => message?.metadata.event_payload.key === key)?.ts;
    },
    async showTyping(address, signal) {
      const { channel, thread_ts } = await resolveAddress(address, signal);
      // Apps can set a status only in a thread.
      if (!thread_ts) return;
      const status = { channel_id: channel, thread_ts, status: 'is working…' };
      await api.call('assistant.threads.setStatus', status, z.unknown(), signal);
    },
  };
}

function buildMessageContent(styledText: StyledText, { buttons }: MessagePart): object {
  const elements = buttons.map(({ label, command }, index) => ({
    type: 'button',
    action_id: `command_${index}`,
    text: { type: 'plain_text', text: label },
    value: command,
  }));
  return {
    text: formatNotificationText(styledText.text),
    blocks: [toRichTextBlock(styledText), ...(elements.length > 0 ? [{ type: 'actions', elements }] : [])],
    parse: 'none',
    unfurl_links: false,
    unfurl_media: false,
  };
}

/** Escapes `text`, so that `<!channel>` in it does not trigger a mention. */
function formatNotificationText(text: string): string {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return escaped.slice(0, MAX_NOTIFICATION_LENGTH).toWellFormed();
}
