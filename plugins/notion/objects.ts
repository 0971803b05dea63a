import type { Client } from '@notionhq/client';
import { z } from 'zod';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import { getTitlePropertyName, toPlainValue } from './properties.ts';

/** A page, or the data source that holds a database's rows. */
export const notionObjectSchema = z
  .object({
    object: z.string(),
    id: z.string(),
    url: z.string().optional(),
    public_url: z.string().nullish(),
    last_edited_time: z.string().optional(),
    title: z.array(z.unknown()).optional(),
    properties: z.record(z.string(), z.looseObject({ id: z.string(), type: z.string() })).default({}),
  })
  .transform((parsed) => {
    const title = toPlainValue(parsed.title ?? parsed.properties[getTitlePropertyName(parsed.properties)]);
    return { ...parsed, title: typeof title === 'string' ? title : 'Untitled' };
  });

export type NotionObject = z.infer<typeof notionObjectSchema>;

export function summarizeNotionObject({ object, id, title, url, last_edited_time }: NotionObject): object {
  return { type: object === 'page' ? 'page' : 'database', id, title, url, editedAt: last_edited_time };
}

export async function getPage(notion: Client, page_id: string): Promise<NotionObject> {
  return notionObjectSchema.parse(await notion.pages.retrieve({ page_id }));
}

/** `id` is either a data source id (from a search) or a database id (from a URL). */
export async function getDataSource(notion: Client, id: string): Promise<NotionObject> {
  const retrieveDataSource = async (data_source_id: string): Promise<NotionObject> =>
    notionObjectSchema.parse(await notion.dataSources.retrieve({ data_source_id }));
  try {
    return await retrieveDataSource(id);
  } catch (error) {
    if (!['not-found', 'invalid'].includes(toConductorError(error).code)) throw error;
  }
  const database = await notion.databases.retrieve({ database_id: id });
  const sources = 'data_sources' in database ? database.data_sources : [];
  if (sources[0] && sources.length === 1) return retrieveDataSource(sources[0].id);
  throw new ConductorError('invalid', `That database has ${sources.length} data sources.`, {
    hint: `Give the id of one: ${sources.map((source) => `${source.name} (${source.id})`).join(', ')}.`,
  });
}

const TRAILING_UUID_PATTERN = /([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})\/?$/i;

/** In a URL, the `p` parameter is the id of the open page and takes precedence. `v` is a view id. */
function parseNotionId(text: string): string | undefined {
  const url = URL.parse(text.trim(), 'https://www.notion.so');
  return TRAILING_UUID_PATTERN.exec(url?.searchParams.get('p') ?? url?.pathname ?? '')
    ?.slice(1)
    .join('-')
    .toLowerCase();
}

/** Accepts an id, with or without dashes, or a URL that ends in one. */
export const notionIdField = z
  .string()
  .transform(parseNotionId)
  .pipe(z.string('expected a Notion id or link; notion_search finds one by title'));
