import { expect, inject, test } from 'vitest';
import { createDatabase } from '../support/postgres.ts';
import { createTempDirectory } from '../support/temp-context.ts';
import { STEPS } from './journal.ts';
import { copyProduct } from './product-copy.ts';
import { runChaos } from './run-chaos.ts';

test('three kills with network faults violate no invariant', { timeout: 300_000 }, async () => {
  const directory = createTempDirectory();
  const postgres = inject('postgres');
  const databaseUrl = postgres && (await createDatabase(postgres));
  const { violations, crashes, counts } = await runChaos(
    { directory, executable: copyProduct(directory), temporalBinary: inject('temporal'), databaseUrl },
    {
      seed: 'short',
      targets: ['hub', 'engine', 'hub'],
      killPointPattern: /(depot (log|book|file|send)|slack send|model reply) acted/,
      steps: [...STEPS],
      faultRate: 0.03,
      randomKillRate: 0,
    },
  );
  expect({ violations, crashes }).toEqual({ violations: [], crashes: [] });
  expect(Object.keys(counts)).toEqual(expect.arrayContaining(['telegram jobs', 'slack jobs', 'mcp jobs']));
});
