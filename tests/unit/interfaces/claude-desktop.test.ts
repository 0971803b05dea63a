import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  addDesktopEntry,
  createServerEntry,
  getDesktopConfigPath,
  removeDesktopEntry,
} from '../../../interfaces/mcp/claude-desktop.ts';
import { createTempDirectory } from '../../support/temp-context.ts';

const CONFIG_FILE_NAME = 'claude_desktop_config.json';
const entry = createServerEntry('/opt/conductor.js', '/data/home');
const readJsonFile = (file: string) => JSON.parse(readFileSync(file, 'utf8'));

test('the config path is resolved on each platform', () => {
  const HOME = createTempDirectory();
  const env = { HOME, USERPROFILE: HOME };
  expect(getDesktopConfigPath(env, 'darwin')).toBe(
    join(HOME, 'Library/Application Support/Claude', CONFIG_FILE_NAME),
  );
  expect(getDesktopConfigPath(env, 'linux')).toBe(join(HOME, '.config/Claude', CONFIG_FILE_NAME));
  expect(getDesktopConfigPath(env, 'win32')).toBe(join(HOME, 'AppData/Roaming/Claude', CONFIG_FILE_NAME));
  const packageDirectory = join(HOME, 'AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude');
  mkdirSync(packageDirectory, { recursive: true });
  expect(getDesktopConfigPath(env, 'win32')).toBe(join(packageDirectory, CONFIG_FILE_NAME));
});

test('other entries are kept, the file is backed up, and repeating changes nothing', () => {
  const directory = createTempDirectory();
  const file = join(directory, CONFIG_FILE_NAME);
  const otherSettings = { theme: 'dark', mcpServers: { other: { command: 'x' } } };
  const oldEntry = { command: 'npx', env: { EXTRA: '1' } };
  const original = `\ufeff${JSON.stringify({ ...otherSettings, mcpServers: { ...otherSettings.mcpServers, conductor: oldEntry } })}`;
  writeFileSync(file, original);

  expect(readFileSync(addDesktopEntry(file, entry).backup!, 'utf8')).toBe(original);
  expect(readJsonFile(file).mcpServers.conductor).toEqual({
    command: process.execPath,
    args: ['/opt/conductor.js', 'mcp', 'start'],
    env: { EXTRA: '1', CONDUCTOR_HOME: '/data/home' },
  });
  expect(addDesktopEntry(file, entry)).toEqual({ changed: false });
  expect(readdirSync(directory)).toHaveLength(2);
  expect(removeDesktopEntry(file).changed).toBe(true);
  expect(readJsonFile(file)).toEqual(otherSettings);
  expect(removeDesktopEntry(file)).toEqual({ changed: false });
});

test.each([undefined, '', '{}', '{"mcpServers": null}'])(
  'an entry is added to the initial content %j',
  (content) => {
    const file = join(createTempDirectory(), content === undefined ? 'Claude' : '', CONFIG_FILE_NAME);
    if (content !== undefined) writeFileSync(file, content);
    addDesktopEntry(file, entry);
    expect(readJsonFile(file)).toEqual({ mcpServers: { conductor: entry } });
  },
);

test.each(['{"mcpServers": {"a": {}\n"b": {}}}', '{"mcpServers": []}'])(
  '%j is rejected and left unchanged',
  (content) => {
    const file = join(createTempDirectory(), CONFIG_FILE_NAME);
    writeFileSync(file, content);
    expect(() => addDesktopEntry(file, entry)).toThrow(file);
    expect(readFileSync(file, 'utf8')).toBe(content);
  },
);
