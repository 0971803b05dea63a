import { z } from 'zod';

const MAX_PAGES = 30;

/** The slice of a list that a tool call requests. */
export interface PageRange {
  readonly limit: number;
  readonly offset?: number;
}

export interface Page<T> {
  readonly items: readonly T[];
  /** Falsy on the last page. */
  readonly nextCursor: string | number | null | undefined;
}

export interface PaginatedResult<T> {
  readonly items: readonly T[];
  /** Continuation hint for the model. Absent if `items` reaches the end of the list. */
  readonly more?: string;
}

/** Input schema fields shared by paginated tools. */
export const pageRangeFields = {
  limit: z.int().min(1).max(100).default(20),
  offset: z.int().min(0).optional(),
};

/** Makes `paginate` read every page, up to `MAX_PAGES`. */
export const UNLIMITED_RANGE: PageRange = { limit: Number.POSITIVE_INFINITY };

/**
 * Fetches pages until `limit` items after `offset` are collected, and reports whether more remain. Offsets
 * hide cursors from the model, and stay exact when `fetchPage` filters its results.
 */
export async function collectPages<T>(
  { limit, offset = 0 }: PageRange,
  fetchPage: (pageSize: number, cursor: string | undefined) => Promise<Page<T>>,
): Promise<PaginatedResult<T>> {
  const endIndex = offset + limit;
  const pageSize = Math.min(100, Math.max(30, endIndex + 1));
  const fetchedItems: T[] = [];
  let cursor: string | undefined;
  for (let pageIndex = 0; pageIndex < MAX_PAGES; pageIndex++) {
    const page = await fetchPage(pageSize, cursor);
    fetchedItems.push(...page.items);
    const items = fetchedItems.slice(offset, endIndex);
    if (fetchedItems.length > endIndex)
      return { items, more: `There is more: call again with offset ${endIndex}.` };
    if (!page.nextCursor) return { items };
    cursor = String(page.nextCursor);
  }
  return {
    items: fetchedItems.slice(offset, endIndex),
    more: `Stopped after ${MAX_PAGES} pages: narrow the request.`,
  };
}
