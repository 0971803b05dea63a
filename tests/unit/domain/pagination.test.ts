import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { collectPages } from '../../../domain/tools/pagination.ts';
import { getPage } from '../../fakes/routes.ts';

test('returns exactly the requested range of a filtered list, and reports whether more items exist', async () => {
  const cases = fc.record({
    length: fc.nat(400),
    divisor: fc.integer({ min: 1, max: 50 }),
    limit: fc.integer({ min: 1, max: 100 }),
    offset: fc.nat(120),
  });
  await fc.assert(
    fc.property(cases, async ({ length, divisor, limit, offset }) => {
      const allItems = Array.from({ length }, (_, index) => index);
      const filterItems = (numbers: number[]) => numbers.filter((number) => number % divisor === 0);
      const result = await collectPages({ limit, offset }, async (size, cursor) => {
        const { items, next } = getPage(allItems, size, cursor);
        return { items: filterItems(items), nextCursor: next };
      });
      expect(result.items).toEqual(filterItems(allItems).slice(offset, offset + limit));
      expect(result.more !== undefined).toBe(filterItems(allItems).length > offset + limit);
    }),
    { seed: 7 },
  );
});

test('an endless list stops at the page limit and is reported as incomplete', async () => {
  const result = await collectPages({ limit: 5 }, async () => ({ items: [], nextCursor: 'again' }));
  expect(result).toEqual({ items: [], more: 'Stopped after 30 pages: narrow the request.' });
});
