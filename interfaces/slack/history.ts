import { z } from 'zod';
import type { SlackWebApi } from './web-api.ts';

const historyPageSchema = z.object({
  messages: z.array(z.looseObject({ ts: z.string(), text: z.string().default('') })),
  response_metadata: z.object({ next_cursor: z.string().optional() }).optional(),
});

type HistoryMessage = z.infer<typeof historyPageSchema>['messages'][number];

interface HistoryQuery {
  readonly channel: string;
  readonly thread?: string;
  /** In epoch milliseconds. */
  readonly since?: number;
}

/** Fetches the messages of a channel or of one thread, oldest first. */
export async function fetchSlackHistory(
  api: SlackWebApi,
  query: HistoryQuery,
  signal: AbortSignal,
): Promise<HistoryMessage[]> {
  const { channel, thread, since } = query;
  const method = thread ? 'conversations.replies' : 'conversations.history';
  const oldest = since && (since / 1000).toFixed(6);
  const messages: HistoryMessage[] = [];
  let cursor: string | undefined;
  do {
    const args = { channel, ts: thread, oldest, cursor, limit: 200, include_all_metadata: true };
    const page = await api.call(method, args, historyPageSchema, signal);
    messages.push(...page.messages);
    cursor = page.response_metadata?.next_cursor;
  } while (cursor);
  return messages.sort((a, b) => Number(a.ts) - Number(b.ts));
}
