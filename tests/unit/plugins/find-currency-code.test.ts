import { expect, test } from 'vitest';
import { findCurrencyCode } from '../../../plugins/shared/find-currency-code.ts';

test.each([
  ['US$', 'USD'],
  ['us dollars', 'USD'],
  ['Euros', 'EUR'],
  ['Canadian dollars', 'CAD'],
  ['rupees', 'INR'],
  ['btc', undefined],
])('%s is %s', (input, code) => {
  expect(findCurrencyCode(input)).toBe(code);
});
