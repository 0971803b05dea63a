// npm run load -- [load...] [--sizes 10,100]. docs/performance.md has the method.
import { parseArgs } from 'node:util';
import { exitOnUnknownName, printMetrics, selectEntries } from './harness/report.ts';
import { describeMachine, formatLoadAverage, measureDurations } from './harness/timing.ts';
import { withFixture } from './harness/with-fixture.ts';
import { approvalsLoad } from './loads/approvals.ts';
import { chatsLoad, floodLoad, soakLoad } from './loads/concurrency.ts';
import type { LoadScenario } from './loads/load-scenario.ts';
import { messagesLoad } from './loads/messages.ts';
import { sizesLoad } from './loads/sizes.ts';
import type { Metrics } from './measures/measure.ts';
import { startConductor } from './subjects/conductor.ts';

const LOADS: Record<string, LoadScenario> = {
  chats: chatsLoad,
  flood: floodLoad,
  sizes: sizesLoad,
  messages: messagesLoad,
  approvals: approvalsLoad,
  soak: soakLoad,
};

const { positionals: names, values } = parseArgs({
  allowPositionals: true,
  options: { sizes: { type: 'string' } },
});
exitOnUnknownName(LOADS, names);
console.log(describeMachine());
for (const [name, defaults] of selectEntries(LOADS, names)) {
  const load = { ...defaults, sizes: values.sizes?.split(',').map(Number) ?? defaults.sizes };
  const columns: Record<string, Metrics> = {};
  await withFixture(name, startConductor, async (fixture, conductor) => {
    const warmUpChat = conductor.createChat();
    await measureDurations(20, () => fixture.runTask(warmUpChat, conductor.threeToolTask));
    for (const size of load.sizes) {
      console.log(`${name}: ${size} (${formatLoadAverage()})`);
      columns[size] = await load.measureSize(size, fixture, conductor);
    }
  });
  printMetrics(columns);
}
