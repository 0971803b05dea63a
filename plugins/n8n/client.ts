import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { buildUrl, type HttpRequestOptions } from '../../domain/http/http-client.ts';
import { collectPages, type PageRange, type PaginatedResult } from '../../domain/tools/pagination.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';

/** Accepts a string or a number, since both n8n and models send either. */
export const idSchema = z.preprocess(
  (value) => (typeof value === 'number' ? String(value) : value),
  z.string().min(1),
);

/** Returns the `url` setting without a trailing API or editor path, which users often include. */
export async function getInstanceUrl(context: PluginContext): Promise<string> {
  const url = await context.getSetting('url');
  if (/^https?:\/\/./.test(url)) return url.replace(/(\/api\/v1|\/home\/workflows)?\/*$/, '');
  throw new ConductorError('configuration', `The n8n address "${url}" must start with https:// or http://.`);
}

async function parseErrorResponse({ status }: Response): Promise<ConductorError | undefined> {
  if (status === 405) return new ConductorError('not-found', 'This version of n8n does not offer that.');
  if (status !== 401) return undefined;
  return new ConductorError('configuration', 'n8n refused the API key.', {
    hint: 'Run `conductor plugins enable n8n` with a new key.',
  });
}

export async function requestN8n<T>(
  context: PluginContext,
  path: readonly string[],
  schema: z.ZodType<T>,
  options?: HttpRequestOptions,
): Promise<T> {
  const url = path.reduce(
    (prefix, segment) => buildUrl`${prefix}/${segment}`,
    `${await getInstanceUrl(context)}/api/v1`,
  );
  const headers = { 'x-n8n-api-key': await context.getSetting('apiKey') };
  return context.http.json(url, schema, { ...options, headers, parseErrorResponse });
}

interface ListOptions<T> {
  readonly query?: HttpRequestOptions['query'];
  /** Client-side filter, for criteria that the n8n API does not support. */
  readonly predicate?: (item: T) => boolean;
}

export function listCollection<T>(
  context: PluginContext,
  collection: string,
  itemSchema: z.ZodType<T>,
  range: PageRange,
  { query, predicate = () => true }: ListOptions<T> = {},
): Promise<PaginatedResult<T>> {
  const schema = z.object({ data: z.array(itemSchema), nextCursor: z.string().nullish() });
  return collectPages(range, async (limit, cursor) => {
    const page = await requestN8n(context, [collection], schema, { query: { ...query, limit, cursor } });
    return { items: page.data.filter(predicate), nextCursor: page.nextCursor };
  });
}

export function includesIgnoreCase(text: string, substring = ''): boolean {
  return text.toLowerCase().includes(substring.toLowerCase());
}
