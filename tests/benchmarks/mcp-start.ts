// Times spawn to tool list, against a one-tool server on the same SDK:
// npm run build && node tests/benchmarks/mcp-start.ts
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { EXECUTABLE_PATH, runCommand } from '../support/processes.ts';

const ROUND_COUNT = 15;
const MAX_RATIO = 1.5;
const tempDirectory = mkdtempSync(join(tmpdir(), 'conductor-benchmark-'));

async function measureStartup(args: string[], env: Record<string, string> = {}) {
  const client = new Client({ name: 'benchmark', version: '1.0.0' });
  const startedAt = performance.now();
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  const { tools } = await client.listTools();
  const ms = performance.now() - startedAt;
  await client.close();
  return { ms, tools: tools.length };
}

const measureConductorStartup = (env: Record<string, string>) =>
  measureStartup([EXECUTABLE_PATH, 'mcp', 'start'], env);
const defaultEnv = { CONDUCTOR_HOME: join(tempDirectory, 'default') };
const plugins: { name: string }[] = JSON.parse(
  (await runCommand(defaultEnv, ['plugins', 'list', '--json'])).stdout,
);
const allPluginsEnv = {
  CONDUCTOR_HOME: join(tempDirectory, 'all-plugins'),
  CONDUCTOR_CONFIG: JSON.stringify({
    plugins: { enabled: plugins.map(({ name }) => name) },
    security: { system_commands: true, filesystem_access: { enabled: true } },
  }),
};
await measureConductorStartup(allPluginsEnv);

const subjects = {
  'one-tool server': () => measureStartup([fileURLToPath(new URL('one-tool-server.mjs', import.meta.url))]),
  'default plugins': () => measureConductorStartup(defaultEnv),
  'every plugin': () => measureConductorStartup(allPluginsEnv),
  'first start in a new home': () =>
    measureConductorStartup({ CONDUCTOR_HOME: mkdtempSync(join(tempDirectory, 'new-')) }),
};

// Interleaved, so that a change in system load affects all subjects equally.
const samples = new Map<string, { ms: number; tools: number }[]>();
for (let round = 0; round < ROUND_COUNT; round++) {
  for (const [name, run] of Object.entries(subjects))
    samples.set(name, [...(samples.get(name) ?? []), await run()]);
}
rmSync(tempDirectory, { recursive: true });

const medians = [...samples].map(([name, runs]) => ({
  name,
  ...runs.sort((a, b) => a.ms - b.ms)[ROUND_COUNT >> 1]!,
}));
const rows = medians.map(({ name, tools, ms }) => ({
  name,
  tools,
  ms: Math.round(ms),
  ratio: +(ms / medians[0]!.ms).toFixed(2),
}));
console.table(rows);
if (rows.some(({ ratio }) => ratio > MAX_RATIO)) process.exitCode = 1;
