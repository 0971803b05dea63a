import { z } from 'zod';
import { ConductorError, ignoreNotFound } from '../../domain/errors.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import {
  createDataSchema,
  getAuthenticatedUser,
  getUserByUsername,
  pageMetaSchema,
  usernameField,
  type XClientFactory,
  xIdField,
  xUserSchema,
} from './api.ts';

/** Tolerance for X's clock lagging behind the local clock. */
const CLOCK_SKEW_MS = 60_000;
const URL_PATTERN = /https?:\/\/\S+|\b[a-z\d-]+(\.[a-z\d-]+)*\.[a-z]{2,}\b(\/\S*)?/gi;

/** X escapes only these three HTML entities. */
const unescapedTextSchema = z
  .string()
  .transform((text) => text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&'));

const postSchema = z.object({
  id: z.string(),
  text: unescapedTextSchema,
  note_post: z.object({ text: unescapedTextSchema }).optional(),
  author_id: z.string().optional(),
  created_at: z.string().optional(),
  public_metrics: z
    .object({ like_count: z.number().optional(), reply_count: z.number().optional() })
    .optional(),
});

const POST_FIELDS = { 'post.fields': 'created_at,note_post,public_metrics' };

const postPageSchema = z
  .object({
    data: z.array(postSchema).default([]),
    includes: z.object({ users: z.array(xUserSchema).optional() }).optional(),
    meta: pageMetaSchema,
  })
  .transform((response) => ({
    items: response.data.map((post) => ({
      id: post.id,
      by: response.includes?.users?.find(({ id }) => id === post.author_id)?.username,
      at: post.created_at,
      text: post.note_post?.text ?? post.text,
      likes: post.public_metrics?.like_count,
      replies: post.public_metrics?.reply_count,
    })),
    nextPageToken: response.meta?.next_token,
  }));

/** Normalizes what X rewrites (URLs, whitespace and a reply's leading mentions) for comparison. */
function normalizePostText(text: string): string {
  return text
    .normalize()
    .replace(/^\s*(@\w+\s+)+/, '')
    .replace(URL_PATTERN, '<link>')
    .replace(/\s+/g, ' ')
    .trim();
}

const formatPostResult = (id: string): object => ({ id, link: `https://x.com/i/status/${id}` });

export function createXPostTools(createClient: XClientFactory): Tool[] {
  const paginationFields = {
    maxResults: z.int().min(1).max(100).default(10),
    pageToken: z.string().optional(),
  };
  return [
    defineTool({
      name: 'x_search',
      description: 'Search posts of the last 7 days. Each post read is paid for; 10 is the least.',
      input: z.object({
        query: z.string().trim().min(1),
        sortOrder: z.enum(['recency', 'relevancy']).optional(),
        ...paginationFields,
      }),
      effect: 'read',
      outside: true,
      run: ({ query, maxResults, sortOrder, pageToken }, context) =>
        createClient(context)(['tweets', 'search', 'recent'], postPageSchema, {
          query: {
            ...POST_FIELDS,
            query,
            max_results: Math.max(10, maxResults),
            sort_order: sortOrder,
            next_token: pageToken,
            expansions: 'author_id',
          },
        }),
    }),
    defineTool({
      name: 'x_get_timeline',
      description: "A user's latest posts. Each post read is paid for.",
      input: z.object({
        username: usernameField,
        excludeReplies: z.boolean().optional(),
        excludeRetweets: z.boolean().optional(),
        ...paginationFields,
      }),
      effect: 'read',
      outside: true,
      async run(input, context) {
        const api = createClient(context);
        const exclude = [input.excludeReplies && 'replies', input.excludeRetweets && 'retweets']
          .filter(Boolean)
          .join();
        return api(['users', (await getUserByUsername(api, input.username)).id, 'tweets'], postPageSchema, {
          query: {
            ...POST_FIELDS,
            max_results: Math.max(5, input.maxResults),
            exclude: exclude || undefined,
            pagination_token: input.pageToken,
          },
        });
      },
    }),
    defineTool({
      name: 'x_post_tweet',
      description:
        'Post on X: 280 characters without Premium. X allows a reply only to a post that mentions the user.',
      input: z.object({ text: z.string().trim().min(1).max(25_000), replyToId: xIdField.optional() }),
      effect: 'reach',
      async prepare(input, context) {
        const { id, username } = await getAuthenticatedUser(createClient(context));
        return { ...input, account: username, accountId: id };
      },
      describe({ text, replyToId, account }) {
        const price = text.match(URL_PATTERN) ? '$0.20, as it holds a link' : '$0.015';
        return `${replyToId ? `Reply to post ${replyToId}` : 'Post'} publicly as @${account} (about ${price})`;
      },
      async run({ text, replyToId }, context) {
        await context.runStepOnce('began', async () => Date.now());
        const json = { text, reply: replyToId && { in_reply_to_tweet_id: replyToId } };
        return formatPostResult(
          (await createClient(context)(['tweets'], createDataSchema(postSchema), { json })).id,
        );
      },
      async findExistingResult({ text, accountId }, context) {
        const startedAtMs = context.getStepResult('began');
        if (typeof startedAtMs !== 'number') return undefined;
        const start_time = new Date(startedAtMs - CLOCK_SKEW_MS).toISOString().replace(/\.\d+/, '');
        const { items } = await createClient(context)(['users', accountId, 'tweets'], postPageSchema, {
          query: { ...POST_FIELDS, start_time, max_results: 20 },
        });
        const match = items.find(
          (candidate) => normalizePostText(candidate.text) === normalizePostText(text),
        );
        return match && formatPostResult(match.id);
      },
    }),
    defineTool({
      name: 'x_delete_tweet',
      description: "Delete one of the user's posts.",
      input: z.object({ tweetId: xIdField }),
      effect: 'destroy',
      repeatable: true,
      async prepare({ tweetId }, context) {
        return {
          tweetId,
          text: (await createClient(context)(['tweets', tweetId], createDataSchema(postSchema))).text,
        };
      },
      describe: ({ text }) => `Delete the post "${text}"`,
      async run({ tweetId }, context) {
        const api = createClient(context);
        const response = await api(
          ['tweets', tweetId],
          createDataSchema(z.object({ deleted: z.boolean() })),
          {
            method: 'DELETE',
          },
        ).catch(ignoreNotFound);
        // A retry also gets `deleted: false`, so it is a failure only if the post still exists.
        if (
          response?.deleted === false &&
          (await api(['tweets', tweetId], createDataSchema(postSchema)).catch(ignoreNotFound))
        ) {
          throw new ConductorError('failed', 'X did not delete the post.');
        }
        return 'Deleted.';
      },
    }),
  ];
}
