import { expect, test } from 'vitest';
import { toConductorError } from '../../../domain/errors.ts';
import { collectGarbage } from '../../support/collect-garbage.ts';

test('an AbortSignal.timeout that only AbortSignal.any references fires after garbage collection', async () => {
  const combinedSignal = AbortSignal.any([new AbortController().signal, AbortSignal.timeout(500)]);
  await collectGarbage();
  await expect.poll(() => combinedSignal.aborted, { timeout: 10_000 }).toBe(true);
  expect(toConductorError(combinedSignal.reason).code).toBe('outcome-unknown');
});
