// npm run bench -- [measure...] [--peers]. Without a measure name, runs all measures and the peers.
// docs/performance.md describes the method.
import { parseArgs } from 'node:util';
import { ensureTemporalBinary } from '../../infrastructure/temporal/binary.ts';
import { startPostgres } from '../support/postgres.ts';
import { rerunInNetworkNamespace } from './harness/network-namespace.ts';
import { exitOnUnknownName, printMetrics, selectEntries } from './harness/report.ts';
import { describeMachine, formatLoadAverage } from './harness/timing.ts';
import { withFixture } from './harness/with-fixture.ts';
import { measureCommands } from './measures/commands.ts';
import { measureCrashRecovery } from './measures/crash.ts';
import { createIdleMeasure } from './measures/idle.ts';
import { measureInterfaces } from './measures/interfaces.ts';
import { createLongChatMeasure } from './measures/long-chat.ts';
import type { Measure, Metrics } from './measures/measure.ts';
import { measurePlugins } from './measures/plugins.ts';
import { measureRequestBytes, measureSlowModel, measureThroughput, measureTurn } from './measures/turns.ts';
import { createPostgresLoopStarter, startSyncedTemporal, startTemporal } from './subjects/bare-loops.ts';
import { startConductor } from './subjects/conductor.ts';
import { startConnectedConductor } from './subjects/connected.ts';
import { installPeers } from './subjects/install-peers.ts';
import { startOpenClaw } from './subjects/openclaw.ts';
import type { BenchmarkSubject, SubjectStarter } from './subjects/subject.ts';
import { evaluateTargets } from './targets.ts';

const TURN_MEASURES = { turn: measureTurn, slow: measureSlowModel, throughput: measureThroughput };

const CONDUCTOR_MEASURES = {
  bytes: measureRequestBytes,
  // Long enough to include one of the hub's periodic recovery passes.
  idle: createIdleMeasure(60_000),
  commands: measureCommands,
  long: createLongChatMeasure([10, 200, 2000]),
  crash: measureCrashRecovery,
};

const CONNECTED_MEASURES = { plugins: measurePlugins, interfaces: measureInterfaces };

const BARE_LOOPS = {
  Temporal: startTemporal,
  'Temporal, our flags': startSyncedTemporal,
  LangGraph: createPostgresLoopStarter('langgraph'),
  DBOS: createPostgresLoopStarter('dbos'),
};

const { positionals: names, values } = parseArgs({
  allowPositionals: true,
  options: { peers: { type: 'boolean' }, isolated: { type: 'boolean' } },
});
exitOnUnknownName({ ...TURN_MEASURES, ...CONDUCTOR_MEASURES, ...CONNECTED_MEASURES }, names);

if ((values.peers || names.length === 0) && !values.isolated) {
  // Download everything first, because the namespace has no network access.
  installPeers();
  await ensureTemporalBinary(process.env, console.log);
  await (await startPostgres())?.stop();
  process.exit(rerunInNetworkNamespace('--isolated'));
}

const results: Record<string, Metrics> = {};

async function runMeasures<S extends BenchmarkSubject>(
  title: string,
  startSubject: SubjectStarter<S>,
  measures: Record<string, Measure<S>>,
) {
  if (selectEntries(measures, names).length === 0) return;
  await withFixture(title, startSubject, async (fixture, subject) => {
    for (const [name, measure] of selectEntries(measures, names)) {
      console.log(`${title}: ${name} (${formatLoadAverage()})`);
      results[title] = { ...results[title], ...(await measure(fixture, subject)) };
    }
  });
}

console.log(describeMachine());
// A shared machine's speed drifts within minutes, so the single turns of all subjects are timed first.
await runMeasures('Conductor', startConductor, TURN_MEASURES);
if (values.isolated) {
  await runMeasures('OpenClaw', startOpenClaw, TURN_MEASURES);
  for (const [title, startSubject] of Object.entries(BARE_LOOPS))
    await runMeasures(title, startSubject, { turn: measureTurn, throughput: measureThroughput });
}
await runMeasures('Conductor', startConductor, CONDUCTOR_MEASURES);
if (values.isolated) {
  await runMeasures('LangGraph', createPostgresLoopStarter('langgraph', 'chat'), {
    long: createLongChatMeasure([10, 200]),
  });
  await runMeasures('OpenClaw', startOpenClaw, {
    bytes: measureRequestBytes,
    idle: createIdleMeasure(15_000),
    crash: measureCrashRecovery,
  });
}
await runMeasures('Conductor', startConnectedConductor, CONNECTED_MEASURES);

printMetrics(results);
console.table(evaluateTargets(results));
