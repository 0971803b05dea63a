import type { QueryDataSourceParameters } from '@notionhq/client';
import { z } from 'zod';
import { collectPages, pageRangeFields } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import { createNotionClient } from './client.ts';
import {
  getDataSource,
  getPage,
  notionIdField,
  notionObjectSchema,
  summarizeNotionObject,
} from './objects.ts';
import { toPlainValues } from './properties.ts';

const paginationFields = { maxResults: pageRangeFields.limit, offset: pageRangeFields.offset };

const searchTool = defineTool({
  name: 'notion_search',
  description: 'Find Notion pages and databases by title.',
  input: z.object({
    query: z.string(),
    filter: z.enum(['page', 'database']).optional(),
    ...paginationFields,
  }),
  effect: 'read',
  outside: true,
  async run({ query, filter: kind, maxResults: limit, offset }, context) {
    const notion = await createNotionClient(context);
    const filter = kind && ({ property: 'object', value: kind === 'page' ? 'page' : 'data_source' } as const);
    return collectPages({ limit, offset }, async (page_size, start_cursor) => {
      const page = await notion.search({ query, filter, page_size, start_cursor });
      return {
        items: page.results.map((result) => summarizeNotionObject(notionObjectSchema.parse(result))),
        nextCursor: page.next_cursor,
      };
    });
  },
});

const getPageTool = defineTool({
  name: 'notion_get_page',
  description: "Show a Notion page's properties, by id or link.",
  input: z.object({ pageId: notionIdField }),
  effect: 'read',
  outside: true,
  async run({ pageId }, context) {
    const page = await getPage(await createNotionClient(context), pageId);
    return { ...summarizeNotionObject(page), properties: toPlainValues(page.properties) };
  },
});

const readPageTool = defineTool({
  name: 'notion_read_page',
  description: 'Read a Notion page as Markdown, by id or link.',
  input: z.object({
    pageId: notionIdField,
    maxChars: z.int().min(1).max(100_000).default(10_000),
    offset: z.int().min(0).default(0),
  }),
  effect: 'read',
  outside: true,
  async run({ pageId, maxChars, offset }, context) {
    const notion = await createNotionClient(context);
    const { markdown, truncated } = await notion.pages.retrieveMarkdown({ page_id: pageId });
    const end = offset + maxChars;
    const text = markdown.slice(offset, end).toWellFormed();
    if (markdown.length > end) return `${text}\n[There is more: call again with offset ${end}.]`;
    return truncated
      ? `${text}\n[Notion left out part of this page, as it is very large.]`
      : text || '[No text.]';
  },
});

const queryDatabaseTool = defineTool({
  name: 'notion_query_database',
  description:
    'List rows of a Notion database. filter is in Notion\'s form: {"property":"Status","status":{"equals":"Done"}}.',
  input: z.object({
    databaseId: notionIdField,
    filter: z.record(z.string(), z.unknown()).optional(),
    sortBy: z.string().optional(),
    descending: z.boolean().optional(),
    ...paginationFields,
  }),
  effect: 'read',
  outside: true,
  async run({ databaseId, filter, sortBy, descending, maxResults: limit, offset }, context) {
    const notion = await createNotionClient(context);
    const source = await getDataSource(notion, databaseId);
    const columns = Object.entries(source.properties);
    const query: QueryDataSourceParameters = {
      data_source_id: source.id,
      // Notion validates the filter and returns descriptive errors.
      filter: filter as QueryDataSourceParameters['filter'],
      sorts: sortBy ? [{ property: sortBy, direction: descending ? 'descending' : 'ascending' }] : undefined,
      // Ids arrive percent-encoded, and the client would encode them again.
      filter_properties: columns.map(([, { id }]) => decodeURIComponent(id)),
    };
    const rows = await collectPages({ limit, offset }, async (page_size, start_cursor) => {
      const page = await notion.dataSources.query({ ...query, page_size, start_cursor });
      const parsedRows = page.results.map((row) => notionObjectSchema.parse(row));
      return {
        items: parsedRows.map(({ id, properties }) => ({ id, properties: toPlainValues(properties) })),
        nextCursor: page.next_cursor,
      };
    });
    return {
      database: source.title,
      columns: Object.fromEntries(columns.map(([name, { type }]) => [name, type])),
      ...rows,
    };
  },
});

export const notionReadTools: readonly Tool[] = [searchTool, getPageTool, readPageTool, queryDatabaseTool];
