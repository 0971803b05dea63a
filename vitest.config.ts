import { defineConfig } from 'vitest/config';

/** Starts PostgreSQL and locates the Temporal binary. */
const globalSetup = 'tests/support/global-setup.ts';

/**
 * Files share worker processes, since loading the libraries for each file costs a quarter of the CPU time.
 * So a test must restore any global that it changes, and cannot use `vi.mock`.
 */
const isolate = false;

export default defineConfig({
  test: {
    maxWorkers: 3,
    // Generous, since these only end a hang: no test measures speed.
    testTimeout: 240_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 45_000, interval: 50 } },
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['tests/unit/**/*.test.ts', 'tests/chaos/check.test.ts'] },
      },
      {
        extends: true,
        test: {
          name: 'integration',
          include: ['tests/integration/**/*.test.ts'],
          globalSetup: [globalSetup, 'tests/support/temporal-setup.ts'],
          isolate,
        },
      },
      {
        extends: true,
        test: {
          name: 'end-to-end',
          include: ['tests/{end-to-end,upgrade}/**/*.test.ts', 'tests/chaos/short-run.test.ts'],
          globalSetup,
          isolate,
        },
      },
    ],
  },
});
