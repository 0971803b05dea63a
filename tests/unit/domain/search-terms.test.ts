import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { extractIndexTerms, extractQueryTerms } from '../../../domain/text/search-terms.ts';

const textArbitrary = fc.string({
  unit: fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 1 }),
    fc.constantFrom(...Array.from('ae "é猫カーの서')),
  ),
});

test('terms contain no query syntax, and the index terms of a text include its query terms', async () => {
  await fc.assert(
    fc.property(textArbitrary, (text) => {
      const terms = extractIndexTerms(text);
      for (const term of terms) expect(term).toMatch(/^(?:[a-z\d]|\P{ASCII})+$/u);
      expect(terms).toEqual(expect.arrayContaining(extractQueryTerms(text)));
      expect(extractIndexTerms(text.normalize('NFD'))).toEqual(terms);
    }),
    { seed: 1, numRuns: 500 },
  );
});
