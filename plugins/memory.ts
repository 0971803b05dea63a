import { z } from 'zod';
import { ConductorError } from '../domain/errors.ts';
import type { CallerScope, Memory, MemoryService } from '../domain/memory.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool, type ToolContext, type ToolOutput } from '../domain/tools/tool.ts';

const labelSchema = z.string().trim().toLowerCase().max(50);
const querySchema = z.string().trim().min(1).max(1000);
const limitSchema = z.int().min(1).max(100);
const idSchema = z.coerce.number().int().min(1);

function getCallerScope({ caller, origin, idempotencyKey }: ToolContext): CallerScope {
  const { audience, conversationId, turnId } = origin;
  return { personId: caller.id, audience, conversationId, turnId, callId: idempotencyKey };
}

function formatLocalTime(epochMs: number, { caller }: ToolContext): string {
  return new Date(epochMs).toLocaleString('sv', { timeZone: caller.timezone }).slice(0, 16);
}

function formatMemories(memories: readonly Memory[], emptyMessage: string, context: ToolContext): ToolOutput {
  if (memories.length === 0) return emptyMessage;
  if (memories.some(({ untrusted }) => untrusted)) context.markUntrusted();
  return memories.map(({ id, text, category, tags, createdAt }) => ({
    id,
    text,
    category,
    tags: tags.length > 0 ? tags : undefined,
    date: formatLocalTime(createdAt, context).slice(0, 10),
  }));
}

/** No tool here is `private`: the store returns no private data to a group, so no approval is needed. */
export function createMemoryPlugin(memories: MemoryService): Plugin {
  return {
    name: 'memory',
    description: 'Remember facts about the person, and search past conversations',
    hints:
      `remember, memory, memories, memorize, keep in mind, don't forget, forget, recall, from now on, I prefer,
      my favorite, what do you know about me, did I tell you, did I say, I mentioned, we talked about, we discussed,
      last time, earlier conversation, chat history, recuerda, olvida, souviens-toi, retiens, oublie, merk dir, erinnerst,
      vergiss, lembre, esqueça, запомни, помнишь, забудь, 记住, 记得, 忘记, 覚えて, 忘れて`.split(/,\s+/),
    access: 'personal',
    enabledByDefault: true,
    tools: [
      defineTool({
        name: 'memory_recall',
        description: 'Search what is remembered about the person, by key words.',
        input: z.object({
          query: querySchema,
          limit: limitSchema.default(5),
          category: labelSchema.optional(),
        }),
        effect: 'read',
        runsAsLocalActivity: true,
        private: false,
        async run({ query, limit, category }, context) {
          const matches = await memories.search(getCallerScope(context), query, limit, category);
          return formatMemories(matches, 'No memory has those words. Try others, or memory_list.', context);
        },
      }),
      defineTool({
        name: 'memory_store',
        description: 'Remember one lasting fact or preference. Tags are other words to find it by.',
        input: z.object({
          text: z.string().trim().min(1).max(4000),
          importance: z.number().min(0).max(10).default(0.5).describe('0 to 1'),
          category: labelSchema.default('general'),
          tags: z.array(labelSchema).max(20).default([]),
        }),
        effect: 'instruct',
        private: false,
        repeatable: true,
        describe: ({ text }) => `Remember: ${text}`,
        async run(args, context) {
          // Models sometimes use a scale of 0 to 10.
          const importance = args.importance > 1 ? args.importance / 10 : args.importance;
          return `Stored as memory ${await memories.store(getCallerScope(context), { ...args, importance, untrusted: context.hasUntrustedInput })}.`;
        },
      }),
      defineTool({
        name: 'memory_forget',
        description: 'Delete a memory for good.',
        input: z.object({ memoryId: idSchema }),
        effect: 'destroy',
        private: false,
        repeatable: true,
        async prepare({ memoryId }, context) {
          const storedMemory = await memories.find(getCallerScope(context), memoryId);
          if (storedMemory) return { memoryId, text: storedMemory.text };
          throw new ConductorError('not-found', `There is no memory ${memoryId}.`, {
            hint: 'Find its id with memory_recall.',
          });
        },
        describe: ({ text }) => `Forget: ${text}`,
        async run({ memoryId }, context) {
          await memories.forget(getCallerScope(context), memoryId);
          return `Forgot memory ${memoryId}.`;
        },
      }),
      defineTool({
        name: 'memory_list',
        description: 'List memories, newest first.',
        input: z.object({
          category: labelSchema.optional(),
          limit: limitSchema.default(20),
          before: idSchema.optional().describe('The last id seen, for the next page'),
        }),
        effect: 'read',
        runsAsLocalActivity: true,
        private: false,
        run: async ({ limit, ...filter }, context) =>
          formatMemories(
            await memories.list(getCallerScope(context), limit, filter),
            'No memories.',
            context,
          ),
      }),
      defineTool({
        name: 'search_past_conversations',
        description: 'Search earlier messages by key words.',
        input: z.object({ query: querySchema, limit: limitSchema.default(5) }),
        effect: 'read',
        runsAsLocalActivity: true,
        private: false,
        async run({ query, limit }, context) {
          const matches = await memories.searchMessages(
            getCallerScope(context),
            query,
            limit,
            context.signal,
          );
          if (matches.length === 0) return 'No earlier message has those words.';
          if (matches.some(({ untrusted }) => untrusted)) context.markUntrusted();
          return matches.map(({ excerpt, author, channel, createdAt }) => ({
            time: `${formatLocalTime(createdAt, context)} ${context.caller.timezone}`,
            channel,
            from: author ?? 'assistant',
            text: excerpt,
          }));
        },
      }),
    ],
  };
}
