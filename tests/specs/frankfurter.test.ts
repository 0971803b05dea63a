import { expect, test } from 'vitest';
import { startFakeFrankfurter } from '../fakes/frankfurter.ts';
import { closeAfterTest } from '../support/test-server.ts';
import { createToolHarness } from '../support/tool-harness.ts';
import { findSpecViolations } from './spec-violations.ts';

test("currency conversion and its fake conform to Frankfurter's spec", async () => {
  const rates = await closeAfterTest(startFakeFrankfurter());
  const harness = await createToolHarness({ env: { CONDUCTOR_CALCULATOR_RATES_URL: rates.url } });
  await harness.callForText('calc_convert', { value: 1, from: 'EUR', to: 'USD' });
  await harness.callTool('calc_convert', { value: 1, from: 'GBP', to: 'JPY' });
  expect(rates.requests).toHaveLength(2);
  expect(await findSpecViolations('frankfurter-v2.openapi.json', rates.requests)).toEqual([]);
});
