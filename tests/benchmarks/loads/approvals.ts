import { setTimeout as sleep } from 'node:timers/promises';
import { generateId } from '../../../domain/ids.ts';
import type { Chat } from '../harness/bot-api.ts';
import type { BenchmarkFixture } from '../harness/fixture.ts';
import { getProcessUsage } from '../harness/process-tree.ts';
import { computeMedian, createRange, measureDuration, measureDurations } from '../harness/timing.ts';
import { runCheckedCommand } from '../measures/commands.ts';
import type { Conductor } from '../subjects/conductor.ts';
import type { LoadScenario } from './load-scenario.ts';

const IDLE_SAMPLE_MS = 60_000;

const selectWaitingCalls = ({ db }: Conductor) =>
  db.selectFrom('calls').selectAll().where('status', '=', 'waiting');

async function requestApproval(fixture: BenchmarkFixture, chat: Chat) {
  const { id, text } = fixture.registerTask({
    calls: [{ name: 'parcel_send', input: { to: generateId() } }],
  });
  await fixture.sendAndWaitForText(chat, text, /Approval needed/);
  return id;
}

/**
 * Clones a waiting call's rows until there are `size`. The next hub start creates their workflows, as after a
 * restore.
 */
async function cloneWaitingCalls(size: number, conductor: Conductor) {
  const { db } = conductor;
  const calls = await selectWaitingCalls(conductor).execute();
  const call = calls[0]!;
  const turn = await db
    .selectFrom('turns')
    .selectAll()
    .where('id', '=', call.turnId)
    .executeTakeFirstOrThrow();
  await db.transaction().execute(async (tx) => {
    for (const id of createRange(size - calls.length).map(() => generateId())) {
      const args = JSON.stringify({ to: id });
      await tx
        .insertInto('turns')
        .values({ ...turn, id })
        .execute();
      await tx
        .insertInto('calls')
        .values({ ...call, id, turnId: id, messageId: null, input: args, args })
        .execute();
    }
  });
}

async function waitForApprovalWorkflows(size: number, conductor: Conductor) {
  const query = "ExecutionStatus = 'Running' AND WorkflowType = 'approval'";
  for (const _ of createRange(900)) {
    if ((await conductor.withTemporalClient((client) => client.workflow.count(query))).count >= size) return;
    await sleep(1000);
  }
  throw new Error(`Timed out waiting for ${size} approval workflows.`);
}

async function waitUntilIdle(conductor: Conductor) {
  for (const _ of createRange(300)) {
    const cpuMsBefore = getProcessUsage(conductor.getPids()).cpuMs;
    await sleep(1000);
    if (getProcessUsage(conductor.getPids()).cpuMs - cpuMsBefore < 100) return;
  }
}

export const approvalsLoad: LoadScenario = {
  sizes: [1000, 10_000],
  async measureSize(size, fixture, conductor) {
    await requestApproval(fixture, conductor.createChat());
    await cloneWaitingCalls(size, conductor);
    await conductor.killAndRestart();
    const recoveryMs = await measureDuration(() =>
      waitForApprovalWorkflows(size, conductor).then(() => waitUntilIdle(conductor)),
    );
    const chat = conductor.createChat();
    const restartMs = await measureDuration(() =>
      conductor.killAndRestart().then(() => fixture.runTask(chat)),
    );
    await waitUntilIdle(conductor);
    const cpuMsBefore = getProcessUsage(conductor.getPids()).cpuMs;
    await sleep(IDLE_SAMPLE_MS);
    const { cpuMs, mib } = getProcessUsage(conductor.getPids());

    const turnDurations = await measureDurations(15, () => fixture.runTask(chat, conductor.threeToolTask));
    const cardDurations = await measureDurations(5, () => requestApproval(fixture, conductor.createChat()));
    const { id } = await selectWaitingCalls(conductor).orderBy('createdAt', 'desc').executeTakeFirstOrThrow();
    return {
      'Workflows made for the new rows, s': recoveryMs / 1000,
      'kill -9 to the next answer, ms': restartMs,
      'Idle CPU, % of a core': ((cpuMs - cpuMsBefore) / IDLE_SAMPLE_MS) * 100,
      'Idle memory, MiB': mib,
      '3-tool turn, ms': computeMedian(turnDurations),
      'One more card, ms': computeMedian(cardDurations),
      'Approving one, ms': await measureDuration(() =>
        fixture.sendAndWaitForText(chat, `/approve ${id}`, /Approved by Owner, done/),
      ),
      '/approvals, ms': await measureDuration(() =>
        fixture.sendAndWaitForText(chat, '/approvals', /parcel_send/),
      ),
      'conductor approvals, ms': await measureDuration(() => runCheckedCommand(conductor, 'approvals')),
      'conductor status, ms': await measureDuration(() => runCheckedCommand(conductor, 'status')),
    };
  },
};
