import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['tests/specs/**/*.test.ts'], maxWorkers: 2, testTimeout: 120_000 },
});
