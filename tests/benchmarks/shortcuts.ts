// Times the build with and without each shortcut in docs/architecture.md, alternating between the two:
// npm run build && node tests/benchmarks/shortcuts.ts

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { copyProduct, type Patch } from '../chaos/product-copy.ts';
import { spawnCommand, startProcess } from '../support/processes.ts';
import { startFixture } from './harness/fixture.ts';
import {
  computeMedian,
  createRange,
  describeMachine,
  measureDuration,
  roundMetric,
} from './harness/timing.ts';
import { startConductor } from './subjects/conductor.ts';

const SAMPLE_COUNT = 30;
const WARM_UP_COUNT = 10;
/** Lets the work after an operation finish, so that it does not delay the next one. */
const PAUSE_MS = 50;

/** Prepares `executable` in `directory`, and returns the operation to time. */
type Scenario = (
  executable: string,
  directory: string,
  resources: AsyncDisposableStack,
) => Promise<() => Promise<unknown>>;

const runThreeToolTurn: Scenario = async (executable, directory, resources) => {
  const fixture = resources.adopt(await startFixture(), ({ close }) => close());
  const hub = resources.adopt(await startConductor(fixture, directory, {}, executable), ({ stop }) => stop());
  const chat = hub.createChat();
  return () => fixture.runTask(chat, hub.threeToolTask);
};

async function connectClient(executable: string, homeDirectory: string) {
  const client = new Client({ name: 'benchmark', version: '1.0.0' });
  const env = { CONDUCTOR_HOME: homeDirectory };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [executable, 'mcp', 'start'], env }),
  );
  return client;
}

const callPureToolOverMcp: Scenario = async (executable, directory, resources) => {
  const homeDirectory = join(directory, 'home');
  resources.adopt(await startProcess({ CONDUCTOR_HOME: homeDirectory }, ['start'], executable), (hub) =>
    hub.kill(),
  );
  const client = resources.adopt(await connectClient(executable, homeDirectory), (opened) => opened.close());
  return async () =>
    assert(!(await client.callTool({ name: 'hash_text', arguments: { text: 'one' } })).isError);
};

const listToolsInNewHome: Scenario = async (executable, directory) => async () => {
  const client = await connectClient(executable, mkdtempSync(join(directory, 'home-')));
  assert((await client.listTools()).tools.length > 0);
  await client.close();
};

const listRunsInTerminal: Scenario = async (executable, directory) => async () => {
  const child = spawnCommand({ CONDUCTOR_HOME: join(directory, 'home') }, ['runs'], executable);
  child.stdout.resume();
  assert.equal((await once(child, 'exit'))[0], 0);
};

const SHORTCUTS: { name: string; operation: string; scenario: Scenario; removal: Patch }[] = [
  {
    name: 'Tools as local activities',
    operation: '3-tool turn',
    scenario: runThreeToolTurn,
    removal: { file: 'activities/tool-calls.js', from: "'local'", to: "'read'" },
  },
  {
    name: 'Inline delivery',
    operation: '3-tool turn',
    scenario: runThreeToolTurn,
    removal: { file: 'activities/delivery/deliver-replies.js', from: "context.role !== 'alone'", to: 'true' },
  },
  {
    name: 'Pure MCP calls in process',
    operation: 'hash_text over MCP',
    scenario: callPureToolOverMcp,
    removal: {
      file: 'services/tool-calls/execute-in-process.js',
      from: 'const { db } = context;',
      to: 'return false;',
    },
  },
  {
    name: 'Tool list from the build',
    operation: 'MCP tool list, in a new home',
    scenario: listToolsInNewHome,
    removal: { file: 'services/catalog/built-in-catalog.js', from: '!existsSync(METADATA_FILE)', to: 'true' },
  },
  {
    name: 'Kysely in one file',
    operation: 'conductor runs',
    scenario: listRunsInTerminal,
    removal: { file: 'kysely.js', from: /^[^]*$/, to: "export * from 'kysely';" },
  },
];

console.log(describeMachine());
const rows: object[] = [];
for (const { name, operation, scenario, removal } of SHORTCUTS) {
  await using resources = new AsyncDisposableStack();
  const variants = await Array.fromAsync([[], [removal]], async (patches) => {
    const directory = mkdtempSync(join(tmpdir(), 'conductor-bench-'));
    resources.defer(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
    return {
      run: await scenario(copyProduct(directory, patches), directory, resources),
      durations: [] as number[],
    };
  });
  for (const index of createRange(WARM_UP_COUNT + SAMPLE_COUNT)) {
    for (const { run, durations } of variants) {
      const ms = await measureDuration(run);
      if (index >= WARM_UP_COUNT) durations.push(ms);
      await sleep(PAUSE_MS);
    }
  }
  const [withMs, withoutMs] = variants.map(({ durations }) => computeMedian(durations)) as [number, number];
  rows.push({
    name,
    operation,
    withMs: roundMetric(withMs),
    withoutMs: roundMetric(withoutMs),
    ratio: roundMetric(withMs / withoutMs),
  });
}
console.table(rows);
