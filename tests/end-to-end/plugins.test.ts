import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createCliHarness } from '../support/cli-harness.ts';
import { defineStdioServer } from '../support/mcp.ts';
import { isProcessAlive, runCommand } from '../support/processes.ts';
import { createTempDirectory } from '../support/temp-context.ts';

const createPluginSource = (
  name: string,
  toolMembers: string,
  pluginMembers = '',
) => `export default { name: '${name}', description: '', ${pluginMembers}
  tools: [{ name: '${name}_run', description: '', inputSchema: { type: 'object' }, execute: () => 'ran', ${toolMembers} }] };`;

function readAllFiles(directory: string) {
  return readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('');
}

test('a broken plugin disables only itself, and status reports the reason', async () => {
  const brokenPlugins = {
    clashes: [createPluginSource('clashes', "name: 'base64_encode'"), 'taken by hash'],
    empty: ['export const n = 1;', 'exports no plugin'],
    exits: ['process.exit(1);', 'ends the process'],
    loops: ['for (;;);', 'Loading it took more than 5 s'],
    renamed: [
      createPluginSource('renamed', "run: () => 'ran', runs: ['cycle']"),
      'Rename `runs` of the tool renamed_run to `allowedRunKinds`',
    ],
    schema: [
      createPluginSource('schema', "inputSchema: { type: 'object', required: 'a' }"),
      'required must be array',
    ],
    spins: [
      createPluginSource('spins', '', 'initialize() { for (;;); },'),
      'initialize() took more than 5 s',
    ],
    syntax: ['export default {', 'plugins/syntax.mjs: Unexpected end'],
    throws: ['throw new Error("No database");', 'No database'],
    waits: [
      createPluginSource('waits', '', 'initialize: () => new Promise(() => {}),'),
      'initialize() took more than 5 s',
    ],
  };
  const plugins = Object.fromEntries(
    Object.entries(brokenPlugins).map(([name, [source]]) => [`${name}.mjs`, source!]),
  );
  plugins['works.js'] = createPluginSource('works', '').replace('export default', 'module.exports =');
  const conductor = await createCliHarness({ plugins });

  const tools = (await conductor.runJsonCommand('tools')).map((tool: { name: string }) => tool.name);
  expect(tools).toEqual(expect.arrayContaining(['base64_encode', 'works_run']));
  expect((await conductor.runJsonCommand('status')).pluginProblems).toEqual(
    Object.entries(brokenPlugins).map(([plugin, [, reason]]) => ({
      plugin,
      reason: expect.stringContaining(reason!),
    })),
  );
});

test('a running hub applies create, enable, disable and mcp add, and its MCP servers exit with it', async () => {
  const fields = "[{ name: 'key', label: 'Key', type: 'string', secret: true, required: true }]";
  const keyedPluginSource = createPluginSource(
    'keyed',
    'execute: () => `${key.length} characters`',
    `configSchema: { fields: ${fields} }, initialize(config) { key = config.get('keyed.key'); }, isConfigured: () => !!key,`,
  );
  const conductor = await createCliHarness({ plugins: { 'keyed.mjs': `let key; ${keyedPluginSource}` } });
  const { runJsonCommand, homeDirectory } = conductor;
  await conductor.startHub();

  await conductor.runCommand('plugin', 'create', 'my-tools');
  expect(
    execFileSync(process.execPath, ['--test'], { cwd: join(homeDirectory, 'plugins') }).toString(),
  ).toContain('pass 1');
  expect((await runJsonCommand('call', 'my_tools_greet', '{"name":"Ada"}')).result).toBe('Hello, Ada!');
  await conductor.runCommand('plugins', 'disable', 'my-tools');
  expect((await runJsonCommand('call', 'my_tools_greet', '{"name":"Ada"}')).status).toBe('failed');

  expect(await conductor.runCommand('plugins', 'enable', 'keyed')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('CONDUCTOR_KEYED_KEY'),
  });
  expect((await conductor.runCommand('plugins', 'enable', 'keyed', '--set', 'key=canary=1234')).code).toBe(0);
  expect((await runJsonCommand('call', 'keyed_run')).result).toBe('11 characters');

  const server = defineStdioServer({ TOKEN: 'canary-5678' });
  const mcpServers = { shop: server.definition, absent: { command: 'no-such-mcp-server' } };
  const addResult = await runCommand(conductor.env, ['mcp', 'add', '-'], JSON.stringify({ mcpServers }));
  expect(addResult).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Mounted shop'),
    stderr: expect.stringContaining('absent was not added'),
  });
  await conductor.runCommand('status');
  expect(server.listPids()).toHaveLength(2);

  const { id, status } = await runJsonCommand('call', 'shop__write', '{"text":"a"}');
  expect([status, server.listCalls()]).toEqual(['waiting', []]);
  expect((await runJsonCommand('approve', id)).result).toBe('write: a');
  expect(readAllFiles(homeDirectory)).not.toContain('canary');
  expect(server.listPids().filter(isProcessAlive)).toHaveLength(2);
  await conductor.killHub();
  await expect.poll(() => server.listPids().filter(isProcessAlive)).toEqual([]);

  await conductor.runCommand('mcp', 'remove', 'shop');
  const userPlugins = (await runJsonCommand('plugins', 'list')).filter(
    (plugin: { source: string }) => plugin.source !== 'built-in',
  );
  expect(userPlugins).toMatchObject([
    { name: 'keyed', enabled: true },
    { name: 'my-tools', enabled: false },
  ]);
});

test('enabling files and shell sets their security settings, and disabling clears them', async () => {
  const conductor = await createCliHarness();
  const { config } = await conductor.openContext();
  const directory = createTempDirectory();
  expect(await conductor.runCommand('plugins', 'enable', 'files')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--path'),
  });
  await conductor.runCommand('plugins', 'enable', 'files', '--path', directory);
  await conductor.runCommand('plugins', 'enable', 'shell');
  expect(config.getSettings().security).toMatchObject({
    filesystem_access: { enabled: true, allowed_paths: [directory] },
    system_commands: true,
  });
  await conductor.runCommand('plugins', 'disable', 'shell');
  expect(config.getSettings().security.system_commands).toBe(false);
});

test('a plugin can use a tool name of the built-in plugin of the same name once that one is disabled', async () => {
  const conductor = await createCliHarness({
    plugins: { 'hash.mjs': createPluginSource('hash', "name: 'base64_encode'") },
  });
  const { runJsonCommand } = conductor;
  await conductor.runCommand('plugins', 'disable', 'built-in:hash');
  expect(
    (await runJsonCommand('plugins', 'list')).filter(({ name }: { name: string }) => name === 'hash'),
  ).toMatchObject([
    { source: 'built-in', enabled: false },
    { source: 'home', enabled: true, problems: [] },
  ]);
});
