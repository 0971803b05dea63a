// Scores routing, with every plugin on, against a file of {"text", "plugins", "tools"?} lines:
//   node tests/benchmarks/routing.ts [file] [--lines odd|even] [--misses]
// routing-messages.jsonl, the default, is model-written and model-labelled, and routing was tuned on it.
// routing-unseen.jsonl is model-written and model-labelled too. Tune nothing on it.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { BUILT_IN_PERSONAS } from '../../domain/routing/personas.ts';
import { getRouter } from '../../domain/routing/router.ts';
import { listCatalogEntries } from '../../domain/tools/catalog.ts';
import type { RecordedRequest } from '../fakes/model.ts';
import { computeQuantile } from './harness/timing.ts';
import { captureModelRequest, catalog, closeChat, measureCpuMs } from './in-process-chat.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { lines: { type: 'string' }, misses: { type: 'boolean' } },
});
const cases: { text: string; plugins: string[]; tools?: string[] }[] = readFileSync(
  positionals[0] ?? new URL('routing-messages.jsonl', import.meta.url),
  'utf8',
)
  .split('\n')
  .filter((line, index) => line.trim() && (!values.lines || (index % 2 === 0) === (values.lines === 'odd')))
  .map((line) => JSON.parse(line));

const formatHitRate = (hits: boolean[]) => `${hits.filter(Boolean).length}/${hits.length}`;

async function scoreRouting(title: string, getAddress: (index: number) => string) {
  const rows: { request: RecordedRequest; missingPlugins: string[]; missingTools?: string[] }[] = [];
  for (const [index, { text, plugins, tools }] of cases.entries()) {
    const request = await captureModelRequest(getAddress(index), text);
    const activePlugins = request.tools.map((name) => catalog.find(name)!.plugin.name);
    const missingPlugins = plugins.filter((name) => !activePlugins.includes(name));
    const missingTools = tools?.filter((name) => !request.tools.includes(name));
    if (values.misses && (missingPlugins.length > 0 || missingTools?.length))
      console.log(`  ${text} -> ${missingPlugins.join()} ${missingTools?.join() ?? ''}`);
    rows.push({ request, missingPlugins, missingTools });
  }
  const toolHits = rows.flatMap(({ missingTools }) => (missingTools ? missingTools.length === 0 : []));
  console.log(
    `${title}: every plugin on offer ${formatHitRate(rows.map(({ missingPlugins }) => missingPlugins.length === 0))}`,
  );
  if (toolHits.length > 0) console.log(`${title}: every tool on offer ${formatHitRate(toolHits)}`);
  return rows.map(({ request }) => request);
}

console.log(`${catalog.enabled.length} plugins, ${listCatalogEntries(catalog.enabled).length} tools`);
const firstRequests = await scoreRouting('First message', (index) => `chat-${index}`);
await scoreRouting('All in one chat', () => 'one');
const requestSizes = firstRequests.map((request) => request.bytes);
console.log(
  `Tools in a first request: ${(firstRequests.flatMap((request) => request.tools).length / firstRequests.length).toFixed(1)}`,
);
console.log(
  `First request: median ${computeQuantile(requestSizes, 0.5)} bytes, largest ${computeQuantile(requestSizes, 1)}`,
);

const router = getRouter(catalog.enabled, BUILT_IN_PERSONAS);
const permittedTools = listCatalogEntries(catalog.enabled);
const texts = cases.map(({ text }) => text);
for (const [title, messages] of [
  ['a message', texts],
  ['200,000 characters', texts.map((text) => `${text} ${texts.join(' ')}`.repeat(400).slice(0, 200_000))],
] as const) {
  const durations: number[] = [];
  for (const text of messages)
    durations.push(await measureCpuMs(10, () => router.route({ text, permittedTools })));
  console.log(
    `Routing ${title}: median ${computeQuantile(durations, 0.5).toFixed(2)} ms of CPU, p99 ${computeQuantile(durations, 0.99).toFixed(2)}`,
  );
}
await closeChat();
