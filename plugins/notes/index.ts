import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import type { Config } from '../../domain/ports.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool, type ToolContext, type ToolEffect } from '../../domain/tools/tool.ts';
import { hasEmbeddedContent } from '../shared/has-embedded-content.ts';
import type { Notebook } from './notebook.ts';

const TEMPLATES = {
  meeting: '## Attendees\n\n## Decisions\n\n## Action items\n',
  project: '## Goal\n\n## Tasks\n\n## Links\n',
  todo: '- [ ] \n',
  journal: '## What happened\n\n## What is next\n',
};

const ADDITIVE_KEYS = ['id', 'append', 'addTags'];

const nameSchema = z.string().trim().min(1).max(500);
const tagsSchema = z.array(z.string()).optional();
const flagSchema = z.boolean().optional();
const textSchema = z.string().optional();
const limitSchema = z.int().min(1).max(100).default(20);
const offsetSchema = z.int().min(0).optional();

function getAppendEffect(markdown: string | undefined): ToolEffect {
  return hasEmbeddedContent(markdown) ? 'change' : 'add';
}

export function createNotesPlugin(config: Config): Plugin {
  async function createNotebook(context: ToolContext): Promise<Notebook> {
    return new (await import('./notebook.ts')).Notebook(config.homeDirectory, context);
  }
  const findAppliedChange = async (context: ToolContext): Promise<object | undefined> =>
    (await createNotebook(context)).findAppliedChange();

  return {
    name: 'notes',
    description: 'Your Markdown notes and daily journal',
    hints: [
      'note',
      'notes',
      'notebook',
      'write down',
      'jot down',
      'make a note',
      'take a note',
      'save this',
      'journal',
      'diary',
      'daily note',
      'log this',
      'my list',
      'shopping list',
      'todo list',
      'checklist',
      'meeting notes',
      'minutes',
      'idea',
      'pin',
      'tagged',
      'backlinks',
      'obsidian',
      'what did I write',
      'nota',
      'apunta',
      'anota',
      'diario',
      'carnet',
      'prends note',
      'notiz',
      'notiere',
      'tagebuch',
      'anotação',
      'заметка',
      'запиши',
      'дневник',
      '笔记',
      '记下',
      '日记',
      'メモ',
      'ノート',
      '日記',
    ],
    access: 'personal',
    enabledByDefault: true,
    local: true,
    tools: [
      defineTool({
        name: 'notes_create',
        description: 'Create a Markdown note. [[Title]] links to another.',
        input: z.object({
          title: nameSchema,
          content: textSchema,
          template: z.enum(['meeting', 'project', 'todo', 'journal']).optional(),
          tags: tagsSchema,
          pin: flagSchema,
        }),
        effect: 'change',
        getEffect: ({ content }) => getAppendEffect(content),
        repeatable: true,
        describe: ({ title }) => `Create the note "${title}"`,
        async run({ template, ...note }, context) {
          const content = [note.content, template && TEMPLATES[template]].filter(Boolean).join('\n\n');
          return (await createNotebook(context)).create({ ...note, content });
        },
      }),
      defineTool({
        name: 'notes_read',
        description: 'Read a note by id or title, with its backlinks.',
        input: z.object({ id: textSchema, title: textSchema, offset: offsetSchema }),
        effect: 'read',
        runsAsLocalActivity: true,
        async run(args, context) {
          const idOrTitle = args.id || args.title;
          if (!idOrTitle) throw new ConductorError('invalid', 'Give the id or the title of the note.');
          return (await createNotebook(context)).read(idOrTitle, args.offset);
        },
      }),
      defineTool({
        name: 'notes_update',
        description: 'Change a note. content and tags replace; append and addTags add.',
        input: z.object({
          id: nameSchema,
          content: textSchema,
          append: textSchema,
          title: nameSchema.optional(),
          tags: tagsSchema,
          addTags: tagsSchema,
          pin: flagSchema,
          archive: flagSchema,
        }),
        effect: 'change',
        getEffect: (args) =>
          Object.keys(args).every((key) => ADDITIVE_KEYS.includes(key))
            ? getAppendEffect(args.append)
            : 'change',
        describe: ({ id }) => `Change the note "${id}"`,
        async run({ id, ...change }, context) {
          if (Object.keys(change).length === 0) throw new ConductorError('invalid', 'Say what to change.');
          return (await createNotebook(context)).update(id, change);
        },
        findExistingResult: (_, context) => findAppliedChange(context),
      }),
      defineTool({
        name: 'notes_search',
        description: 'Search notes by words, "a phrase" or tags.',
        input: z.object({
          query: z.string().max(500).optional(),
          tags: tagsSchema,
          includeArchived: flagSchema,
          limit: limitSchema,
        }),
        effect: 'read',
        run: async (args, context) => (await createNotebook(context)).select(args),
      }),
      defineTool({
        name: 'notes_list',
        description: 'List notes, pinned ones first.',
        input: z.object({
          tag: textSchema,
          pinnedOnly: flagSchema,
          includeArchived: flagSchema,
          sortBy: z.enum(['updated', 'created', 'title']).optional(),
          limit: limitSchema,
          offset: offsetSchema,
        }),
        effect: 'read',
        run: async ({ tag, ...args }, context) =>
          (await createNotebook(context)).select({ ...args, tags: tag ? [tag] : [] }),
      }),
      defineTool({
        name: 'notes_delete',
        description: 'Move a note to the trash folder.',
        input: z.object({ id: nameSchema }),
        effect: 'change',
        repeatable: true,
        describe: ({ id }) => `Move the note "${id}" to the trash`,
        run: async ({ id }, context) => (await createNotebook(context)).delete(id),
      }),
      defineTool({
        name: 'notes_daily',
        description: "Read today's daily note, or append to it.",
        input: z.object({ append: textSchema }),
        effect: 'change',
        getEffect: ({ append }) => (append ? getAppendEffect(append) : 'read'),
        describe: ({ append }) => `${append ? 'Add to' : 'Read'} today's note`,
        run: async ({ append }, context) => (await createNotebook(context)).readOrAppendDaily(append),
        findExistingResult: (_, context) => findAppliedChange(context),
      }),
      defineTool({
        name: 'notes_stats',
        description: 'Counts of notes, words and tags.',
        input: z.object({}),
        effect: 'read',
        run: async (_, context) => (await createNotebook(context)).getStats(),
      }),
    ],
  };
}
