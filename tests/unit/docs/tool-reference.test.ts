import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { toolReference } from '../../../scripts/tool-reference.ts';

test('docs/tools.md matches the registry', () => {
  expect(readFileSync('docs/tools.md', 'utf8'), 'Run `npm run docs:tools`').toBe(toolReference());
});
