import type { Client } from '@notionhq/client';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { collectPages, UNLIMITED_RANGE } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool, type ToolEffect } from '../../domain/tools/tool.ts';
import { runPreWriteStep } from '../shared/run-pre-write-step.ts';
import { createNotionClient } from './client.ts';
import { getDataSource, getPage, type NotionObject, notionIdField } from './objects.ts';
import { toProperties } from './properties.ts';

const valuesField = z.record(z.string(), z.unknown());

/** The page or database to write to. These keys are stored with the call's resolved arguments. */
interface WriteTarget {
  readonly placeId: string;
  readonly place: string;
  readonly published: boolean;
}

function toWriteTarget({ id, title, public_url }: NotionObject): WriteTarget {
  return { placeId: id, place: title, published: Boolean(public_url) };
}

function formatWriteTarget({ place, published }: WriteTarget): string {
  return `"${place}" in Notion${published ? ', which is public on the web' : ''}`;
}

/** Notion does not expose who can view a page, so every write is at least a `change`. */
function getWriteEffect({ published }: WriteTarget): ToolEffect {
  return published ? 'reach' : 'change';
}

/**
 * Lists the ids of the parent's children with this `title`, or `undefined` if the list is truncated. Reads
 * the parent directly, since Notion's search is eventually consistent.
 */
async function listPageIdsByTitle(
  notion: Client,
  page: WriteTarget & { title: string; isRow: boolean },
): Promise<readonly string[] | undefined> {
  const { placeId, title } = page;
  const { items, more } = await collectPages(UNLIMITED_RANGE, async (page_size, start_cursor) => {
    if (page.isRow) {
      const filter = { property: 'title', title: { equals: title } };
      const rows = await notion.dataSources.query({
        data_source_id: placeId,
        filter,
        page_size,
        start_cursor,
      });
      return { items: rows.results.map(({ id }) => id), nextCursor: rows.next_cursor };
    }
    const blocks = await notion.blocks.children.list({ block_id: placeId, page_size, start_cursor });
    const pages = blocks.results.filter((block) => 'child_page' in block && block.child_page.title === title);
    return { items: pages.map(({ id }) => id), nextCursor: blocks.next_cursor };
  });
  return more ? undefined : items;
}

/** Counts `content` in the page, comparing only letters and digits, since Notion rewrites Markdown syntax. */
async function countOccurrences(
  notion: Client,
  { placeId, content }: WriteTarget & { content: string },
): Promise<number> {
  const stripFormatting = (text: string): string => text.replace(/^[ \t]*\d+[.)]|[^\p{L}\p{N}]/gmu, '');
  const { markdown } = await notion.pages.retrieveMarkdown({ page_id: placeId });
  return stripFormatting(content) ? stripFormatting(markdown).split(stripFormatting(content)).length - 1 : 0;
}

function formatPageCreated(id: string): string {
  return `Created page ${id}: https://www.notion.so/${id.replaceAll('-', '')}`;
}

const APPENDED_MESSAGE = 'Added to the end of the page.';

const createPageTool = defineTool({
  name: 'notion_create_page',
  description: 'Create a Notion page under a page, or a row in a database. content is Markdown.',
  input: z.object({
    title: z.string().trim().min(1),
    content: z.string().optional(),
    parentPageId: notionIdField.optional(),
    parentDatabaseId: notionIdField.optional(),
    properties: valuesField.optional(),
  }),
  effect: 'reach',
  async prepare({ title, content, parentPageId, parentDatabaseId, properties }, context) {
    const notion = await createNotionClient(context);
    const parentId =
      parentDatabaseId ??
      parentPageId ??
      notionIdField.safeParse(await context.getOptionalSetting('parentPage')).data;
    if (!parentId || (parentPageId && parentDatabaseId)) {
      throw new ConductorError('invalid', 'A new page needs one parent.', {
        hint: 'Find one with notion_search, and give either parentPageId or parentDatabaseId.',
      });
    }
    const isRow = parentDatabaseId !== undefined;
    const parent = await (isRow ? getDataSource : getPage)(notion, parentId);
    const columns = isRow ? parent.properties : { title: { type: 'title' } };
    return {
      ...toWriteTarget(parent),
      title,
      content,
      isRow,
      properties: toProperties({ ...properties, title }, columns),
    };
  },
  getEffect: (args) => getWriteEffect(args),
  describe: (args) => `Create the page "${args.title}" under ${formatWriteTarget(args)}`,
  async run(args, context) {
    const notion = await createNotionClient(context);
    await context.runStepOnce('earlier', () => runPreWriteStep(listPageIdsByTitle(notion, args)));
    const parent = args.isRow ? { data_source_id: args.placeId } : { page_id: args.placeId };
    return formatPageCreated(
      (await notion.pages.create({ parent, properties: args.properties, markdown: args.content })).id,
    );
  },
  async findExistingResult(args, context) {
    const existingIds = context.getStepResult('earlier');
    if (!Array.isArray(existingIds)) return undefined;
    const id = (await listPageIdsByTitle(await createNotionClient(context), args))?.find(
      (pageId) => !existingIds.includes(pageId),
    );
    return id && formatPageCreated(id);
  },
});

const appendToPageTool = defineTool({
  name: 'notion_append_to_page',
  description: 'Add Markdown to the end of a Notion page.',
  input: z.object({ pageId: notionIdField, content: z.string().min(1) }),
  effect: 'reach',
  prepare: async ({ pageId, content }, context) => ({
    ...toWriteTarget(await getPage(await createNotionClient(context), pageId)),
    content,
  }),
  getEffect: (args) => getWriteEffect(args),
  describe: (args) => `Add text to ${formatWriteTarget(args)}`,
  async run(args, context) {
    const notion = await createNotionClient(context);
    await context.runStepOnce('earlier', () => runPreWriteStep(countOccurrences(notion, args)));
    const insert_content = { content: args.content, position: { type: 'end' } } as const;
    await notion.pages.updateMarkdown({ page_id: args.placeId, type: 'insert_content', insert_content });
    return APPENDED_MESSAGE;
  },
  async findExistingResult(args, context) {
    const previousCount = context.getStepResult('earlier');
    if (typeof previousCount !== 'number') return undefined;
    return (await countOccurrences(await createNotionClient(context), args)) > previousCount
      ? APPENDED_MESSAGE
      : undefined;
  },
});

const updatePageTool = defineTool({
  name: 'notion_update_page',
  description:
    'Set properties of a Notion page, as plain values: {"Status":"Done","Due":"2027-03-01"}. null clears one.',
  input: z.object({
    pageId: notionIdField,
    properties: valuesField.refine(
      (values) => Object.keys(values).length > 0,
      'expected at least one property',
    ),
  }),
  effect: 'reach',
  repeatable: true,
  async prepare({ pageId, properties }, context) {
    const page = await getPage(await createNotionClient(context), pageId);
    return { ...toWriteTarget(page), properties: toProperties(properties, page.properties) };
  },
  getEffect: (args) => getWriteEffect(args),
  describe: (args) => `Set ${Object.keys(args.properties).join(', ')} of ${formatWriteTarget(args)}`,
  async run({ placeId, properties }, context) {
    await (await createNotionClient(context)).pages.update({ page_id: placeId, properties });
    return 'Updated.';
  },
});

export const notionWriteTools: readonly Tool[] = [createPageTool, appendToPageTool, updatePageTool];
