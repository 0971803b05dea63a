import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../../infrastructure/config/config.ts';
import { createTempDirectory } from '../../support/temp-context.ts';

function createConfigFile(text: string, env = {}) {
  const homeDirectory = createTempDirectory();
  const file = join(homeDirectory, 'config.json');
  writeFileSync(file, text);
  const reloadErrors: unknown[] = [];
  return {
    file,
    reloadErrors,
    loadTestConfig: () =>
      loadConfig({ CONDUCTOR_HOME: homeDirectory, ...env }, (error) => reloadErrors.push(error)),
  };
}

test('a file with a BOM, CRLF, comments and trailing commas is parsed, and an edit preserves the rest', () => {
  const { file, loadTestConfig } = createConfigFile(
    '\ufeff{\r\n  // mine\r\n  "user": { "name": "Zoë", },\r\n  "later": 1\r\n}',
  );
  const config = loadTestConfig();
  config.set('ai.model', 'small');
  expect(config.getSettings()).toMatchObject({ user: { name: 'Zoë' }, ai: { model: 'small' }, later: 1 });
  expect(readFileSync(file, 'utf8')).toContain('// mine');
});

test.each([
  ['{\n"user": {"name": “Ann”}\n}', /line 2: put names and text in straight double quotes/],
  ['{\n"a": "C:\\Users"\n}', /line 2: write each backslash twice/],
  ['{\n"ai": {\n"provider": "claud"}}', /line 3: ai.provider is not valid.*"claude"/],
  ['{"user": {"timezone": "Paris"}}', /Europe\/Paris/],
  ['[]', /one JSON object/],
])('%j is rejected with its cause', (text, message) => {
  expect(createConfigFile(text).loadTestConfig).toThrow(message);
});

test('the environment overrides the file, and is never written into it', () => {
  const env = { CONDUCTOR_PROVIDER: 'ollama', CONDUCTOR_CONFIG: '{"user": {"name": "Ann"}}' };
  const { file, loadTestConfig } = createConfigFile('{"ai": {"provider": "claude", "model": "big"}}', env);
  const config = loadTestConfig();
  config.set('temporal.ui', true);
  expect([config.get('ai.provider'), config.get('ai.model'), config.get('user.name')]).toEqual([
    'ollama',
    undefined,
    'Ann',
  ]);
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({
    ai: { provider: 'claude', model: 'big' },
    temporal: { ui: true },
  });
});

test('a file that becomes invalid keeps the last valid settings, and is not overwritten', () => {
  const { file, loadTestConfig, reloadErrors } = createConfigFile('{"user": {"name": "Ann"}}');
  const config = loadTestConfig();
  expect(() => config.set('ai.provider', 'nobody')).toThrow('Not saved: ai.provider');
  writeFileSync(file, '{"user": ');
  expect(config.get('user.name')).toBe('Ann');
  expect(reloadErrors).toHaveLength(1);
  expect(() => config.set('user.name', 'Bob')).toThrow('line 1');
  expect(readFileSync(file, 'utf8')).toBe('{"user": ');
});
