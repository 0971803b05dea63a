// Opens what each release stored with the current build, and finishes the work that was open.
// The assertions hold whether the old workflows are resumed, or terminated and restarted from the store.
import { Client, Connection } from '@temporalio/client';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startFakeModel } from '../fakes/model.ts';
import { startFakeTelegram } from '../fakes/telegram.ts';
import { createCliHarness } from '../support/cli-harness.ts';
import { STORE_KINDS, type StoreKind } from '../support/temp-context.ts';
import { closeAfterTest } from '../support/test-server.ts';
import { startAuthenticatedParcelService } from './authenticated-parcel-service.ts';
import {
  BACKUP_PASSPHRASE,
  extractHome,
  getFixturePath,
  listVersions,
  loadPostgresDump,
  type Manifest,
  POSTGRES_SECRET_KEY,
  readManifest,
} from './fixture.ts';
import { formatToolCommand, MISSION_REPORT, respondToRequest } from './model-script.ts';
import { restoreTelegramState } from './restore-telegram.ts';

/** Longer than the one-minute interval of the recorded jobs. */
const JOB_TIMEOUT_MS = 100_000;
const RESTORE_WARNING = 'may already have been done';

/** The recorded conversation in order: the user's messages, the model's replies and the tool results. */
const RECORDED_TRANSCRIPT = [
  ['user', 'My locker number is 4711'],
  ['assistant', 'Echo: My locker number is 4711'],
  ['user', 'Ann is allergic to hazelnuts'],
  ['tool', 'Packing list'],
  ['assistant', 'Echo: Accepted parcel_insure Oslo'],
  ['user', 'The depot closes at noon'],
  ['user', 'Invoice total: 58 euros'],
  ['tool', 'Accepted parcel_track Turku'],
  ['user', 'do parcel_send {"to":"Lisbon"}'],
] as const;

/** The fakes, and the current build with an empty home. */
async function createHarness(manifest: Manifest, store: StoreKind, env: Record<string, string> = {}) {
  const model = await closeAfterTest(startFakeModel({ respond: respondToRequest }));
  const telegram = await closeAfterTest(startFakeTelegram());
  const parcels = await closeAfterTest(startAuthenticatedParcelService());
  await restoreTelegramState(telegram, manifest);
  const conductor = await createCliHarness({
    store,
    env: { ...model.env, ...telegram.env, ...parcels.env, ...env },
  });

  const findMessages = (text: string) =>
    telegram.getMessages(telegram.owner).filter((message) => message.text.includes(text));

  async function waitForMessage(text: string) {
    await expect
      .poll(() => telegram.getMessages(telegram.owner).map((message) => message.text))
      .toContainEqual(expect.stringContaining(text));
    return findMessages(text)[0]!;
  }

  async function callTool(tool: string, input: object = {}): Promise<string> {
    return (await conductor.runJsonCommand('call', tool, JSON.stringify(input))).result;
  }

  return { manifest, model, telegram, parcels, conductor, findMessages, waitForMessage, callTool };
}

type Harness = Awaited<ReturnType<typeof createHarness>>;

async function expectOldCardFinishesTurn(harness: Harness) {
  const { manifest, telegram, parcels, conductor, findMessages, waitForMessage } = harness;
  const { approvalCard, pausedTurnId } = manifest;
  const getCardButtons = () =>
    telegram.getMessages(telegram.owner).find(({ id }) => id === approvalCard.id)!.buttons;
  expect(await conductor.runJsonCommand('runs', '--status', 'paused')).toContainEqual(
    expect.objectContaining({ id: pausedTurnId }),
  );
  expect(parcels.acceptedCalls).not.toContain('parcel_send Lisbon');
  expect(getCardButtons()).toContain('Approve');

  telegram.pressButton(telegram.owner, approvalCard, 'Approve');
  await waitForMessage('Echo: Accepted parcel_send Lisbon');
  await expect.poll(getCardButtons).toEqual([]);
  await expect
    .poll(async () => (await conductor.runJsonCommand('inspect', pausedTurnId)).status)
    .toBe('done');

  // A chat's updates are handled in order, so the reply shows that the second press was handled.
  telegram.pressButton(telegram.owner, approvalCard, 'Approve');
  telegram.sendMessage(telegram.owner, 'After the second press');
  await waitForMessage('Echo: After the second press');
  expect(parcels.acceptedCalls.filter((call) => call === 'parcel_send Lisbon')).toHaveLength(1);
  expect(findMessages('Echo: Accepted parcel_send Lisbon')).toHaveLength(1);
}

function expectTranscriptInModelRequest({ model }: Harness) {
  const request = model.requests.find(({ messages }) =>
    messages.some(({ text }) => text.includes('Accepted parcel_send Lisbon')),
  )!;
  const indexes = RECORDED_TRANSCRIPT.map(([role, text]) => {
    const index = request.messages.findIndex(
      (message) => message.role === role && message.text.includes(text),
    );
    expect(index, `Index of the ${role} message with "${text}"`).not.toBe(-1);
    return index;
  });
  expect(indexes).toEqual(indexes.toSorted((a, b) => a - b));
}

async function expectMissionFinishes({ manifest, parcels, conductor, waitForMessage }: Harness) {
  await waitForMessage(MISSION_REPORT);
  await expect
    .poll(async () => (await conductor.runJsonCommand('inspect', manifest.missionId)).status)
    .toBe('done');
  // The first step, Graz, finished during the recording and must not run again.
  expect(parcels.acceptedCalls.filter((call) => call.startsWith('parcel_log'))).toEqual([
    'parcel_log Bern',
    'parcel_log Riga',
  ]);
}

/**
 * The "Always allow" rule for `parcel_insure` applies only while the conversation has no untrusted content.
 */
async function expectAllowRuleAndUntrustedMark({ telegram, parcels, waitForMessage }: Harness) {
  telegram.sendMessage(telegram.owner, formatToolCommand('parcel_insure', { to: 'Porto' }));
  const card = await waitForMessage('to: Porto');
  telegram.pressButton(telegram.owner, card, 'Deny');
  await expect
    .poll(() =>
      telegram.getMessages(telegram.owner).some(({ id, text }) => id > card.id && text.startsWith('Echo')),
    )
    .toBe(true);

  telegram.sendMessage(telegram.owner, '/new');
  telegram.sendMessage(telegram.owner, formatToolCommand('parcel_insure', { to: 'Faro' }));
  await waitForMessage('Echo: Accepted parcel_insure Faro');
  expect(parcels.acceptedCalls).not.toContain('parcel_insure Porto');
}

async function expectStoredDataIsReadable({ manifest, conductor, callTool }: Harness) {
  expect(await callTool('memory_recall', { query: 'hazelnuts' })).toContain('Ann is allergic to hazelnuts');
  expect(await callTool('notes_read', { title: 'Packing list' })).toContain('Tape, labels and twine');
  // The service responds with 401 unless the plugin sends the decrypted secret.
  expect(await callTool('parcel_track', { to: 'Vigo' })).toContain('Accepted parcel_track Vigo');
  for (const [index, runId] of manifest.mcpRunIds.entries())
    expect((await conductor.runCommand('inspect', runId)).stdout).toContain(
      `Echo: MCP question ${index + 1}`,
    );
  expect(await conductor.runJsonCommand('proactive', 'status')).toMatchObject({
    enabled: true,
    intervalMinutes: 10080,
  });
}

async function expectJobsRun({ findMessages, callTool }: Harness) {
  // Excludes the model's echoes of a reminder.
  const countReminders = (text: string) =>
    findMessages(text).filter((message) => message.text.startsWith(text)).length;
  // The first run is the overdue one. The second shows that the next occurrence was scheduled.
  await expect
    .poll(() => countReminders('Drink water'), { timeout: JOB_TIMEOUT_MS })
    .toBeGreaterThanOrEqual(2);
  expect(countReminders('Call the dentist')).toBe(1);
  expect(JSON.parse(await callTool('cron_list')).map(({ name }) => name)).toEqual(['water']);
}

async function expectHealthyHub({ model, conductor }: Harness) {
  expect(await conductor.runJsonCommand('status')).toMatchObject({
    waitingApprovals: 0,
    stuckRuns: [],
    pluginProblems: [],
  });
  expect((await conductor.runJsonCommand('doctor')).findings).toContainEqual(
    expect.objectContaining({ check: 'Workflows', level: 'ok' }),
  );
  expect(model.violations).toEqual([]);
}

async function connectTemporal({ conductor }: Harness) {
  const connection = await Connection.connect({
    address: (await conductor.runJsonCommand('status')).hub.engine.address,
  });
  onTestFinished(() => connection.close());
  return new Client({ connection });
}

/** Describing a run that the server does not know rejects, so this also shows that its database was kept. */
async function expectNoRecordedWorkflowFailed({ manifest }: Harness, temporal: Client) {
  for (const { workflowId, runId } of manifest.openWorkflows) {
    const { status } = await temporal.workflow.getHandle(workflowId, runId).describe();
    expect(status.name, workflowId).toBeOneOf(['RUNNING', 'COMPLETED', 'CONTINUED_AS_NEW', 'TERMINATED']);
  }
}

/** Triggers proactive mode's Temporal Schedule, whose action must start a workflow of the current build. */
async function expectProactiveScheduleRuns({ conductor }: Harness, temporal: Client) {
  const listSchedules = () => Array.fromAsync(temporal.schedule.list());
  const countFinishedCycles = async () =>
    (await conductor.runJsonCommand('runs', '--kind', 'cycle', '--status', 'done')).length;
  await expect.poll(listSchedules).toHaveLength(1);
  const initialCount = await countFinishedCycles();
  await temporal.schedule.getHandle((await listSchedules())[0]!.scheduleId).trigger('ALLOW_ALL');
  await expect.poll(countFinishedCycles).toBeGreaterThan(initialCount);
}

async function expectOpenWorkFinishes(harness: Harness, temporal: Client) {
  await expectOldCardFinishesTurn(harness);
  expectTranscriptInModelRequest(harness);
  await expectMissionFinishes(harness);
  await expectAllowRuleAndUntrustedMark(harness);
  await expectStoredDataIsReadable(harness);
  await expectProactiveScheduleRuns(harness, temporal);
  await expectJobsRun(harness);
  await expectHealthyHub(harness);
}

describe.each(listVersions())('%s', (version) => {
  test.each(STORE_KINDS)(
    'a home on %s starts with its open workflows and finishes their work',
    async (store) => {
      const isPostgres = store === 'postgres';
      const harness = await createHarness(
        readManifest(version, store),
        store,
        isPostgres ? { CONDUCTOR_SECRET_KEY: POSTGRES_SECRET_KEY } : {},
      );
      const { conductor } = harness;
      await extractHome(version, store, conductor.homeDirectory);
      if (isPostgres) await loadPostgresDump(version, conductor.env.CONDUCTOR_DATABASE_URL!);
      await conductor.startHub();

      const temporal = await connectTemporal(harness);
      await expectOpenWorkFinishes(harness, temporal);
      await expectNoRecordedWorkflowFailed(harness, temporal);
    },
  );

  test.each(STORE_KINDS)(
    'a backup restored onto %s asks again for open writes and finishes them',
    async (store) => {
      const harness = await createHarness(readManifest(version, 'sqlite'), store, {
        CONDUCTOR_BACKUP_PASSPHRASE: BACKUP_PASSPHRASE,
      });
      const { conductor, telegram, parcels, findMessages, waitForMessage } = harness;
      expect(await conductor.runCommand('restore', getFixturePath(version, 'backup'), '--yes')).toMatchObject(
        {
          code: 0,
          stdout: expect.stringContaining('Approvals waiting: 1'),
        },
      );
      await conductor.startHub();

      // docs/operating.md: the waiting approval's card is sent again with a warning...
      await expect
        .poll(() => findMessages('to: Lisbon').filter(({ id }) => id !== harness.manifest.approvalCard.id))
        .toMatchObject([
          { text: expect.stringContaining(RESTORE_WARNING), buttons: expect.arrayContaining(['Approve']) },
        ]);
      // ...and every other write of an open run, here the mission's remaining steps, asks first.
      for (const destination of ['Bern', 'Riga']) {
        const card = await waitForMessage(`to: ${destination}`);
        expect(card.text).toContain(RESTORE_WARNING);
        expect(parcels.acceptedCalls).not.toContain(`parcel_log ${destination}`);
        telegram.pressButton(telegram.owner, card, 'Approve');
      }

      await expectOpenWorkFinishes(harness, await connectTemporal(harness));
    },
  );
});
