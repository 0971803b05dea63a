import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { getSettingSchema, listSettingPaths } from '../../../domain/settings/setting-paths.ts';
import { SETTING_VARIABLES } from '../../../infrastructure/config/environment.ts';
import { parseSettingValue } from '../../../interfaces/cli/setting-value.ts';

const parseValue = (path: string, input: string) => parseSettingValue(path, input, getSettingSchema(path));

test.each([
  ['temporal.ui', 'Yes', true],
  ['temporal.ui', 'off', false],
  ['ai.provider', 'Claude', 'claude'],
  ['ai.model', '4', '4'],
  ['ai.budget.person_tokens', 'none', null],
  ['telegram.owner_id', '12345678901234567890', '12345678901234567890'],
  ['user.name', "'Ada'", 'Ada'],
  ['plugins.enabled', 'github, notion', ['github', 'notion']],
  ['plugins.enabled', '[github,notion]', ['github', 'notion']],
  ['plugins.enabled', '["github"]', ['github']],
  ['security.approvals.gmail_send', 'ASK', 'ask'],
])('%s %s', (path, input, expected) => expect(parseValue(path, input)).toEqual(expected));

test('a number is parsed with or without digit grouping, and a decimal comma is rejected', async () => {
  await fc.assert(
    fc.property(fc.nat(), (count) =>
      [String(count), count.toLocaleString('en')].every(
        (input) => parseValue('ai.budget.person_tokens', input) === count,
      ),
    ),
    { seed: 1 },
  );
  expect(() => parseValue('mcp.wait_seconds', '1,5')).toThrow('takes a number');
});

test('the manual names every setting and its variable', () => {
  const manual = readFileSync(new URL('../../../docs/configuration.md', import.meta.url), 'utf8');
  const names = [...listSettingPaths(), ...Object.keys(SETTING_VARIABLES)];
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
