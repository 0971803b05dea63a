import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { startFakeModel } from '../../fakes/model.ts';
import { startFakeTelegram } from '../../fakes/telegram.ts';
import { PARCEL_PLUGIN_SOURCE, startAuthenticatedParcelService } from '../authenticated-parcel-service.ts';
import { BACKUP_PASSPHRASE, type Manifest, PARCEL_API_KEY } from '../fixture.ts';
import { formatToolCommand, getLastPrompt, respondToRequest } from '../model-script.ts';
import { createBuildCli } from './build-cli.ts';

const WAIT_TIMEOUT_MS = 60_000;

const CONFIG = {
  user: { name: 'Ann', timezone: 'Europe/Lisbon' },
  // The system plugin would store readings of the recording machine in a proactive cycle.
  plugins: { disabled: ['system'] },
  proactive: { quiet_hours: 'off' },
};

interface RecordOptions {
  buildDirectory: string;
  homeDirectory: string;
  env?: Record<string, string>;
  /** If set, `conductor backup` writes this file just before the hub stops. */
  backupFile?: string;
}

async function waitUntil<T>(description: string, getValue: () => T) {
  for (const deadline = Date.now() + WAIT_TIMEOUT_MS; Date.now() < deadline; await sleep(50)) {
    const value = getValue();
    if (value) return value;
  }
  throw new Error(`Timed out after ${WAIT_TIMEOUT_MS} ms waiting for ${description}.`);
}

async function listOpenWorkflows(address: string) {
  const connection = await Connection.connect({ address });
  const executions = new Client({ connection }).workflow.list({ query: "ExecutionStatus = 'Running'" });
  const workflows = await Array.fromAsync(executions).finally(() => connection.close());
  return workflows.map(({ type, workflowId, runId }) => ({ type, workflowId, runId }));
}

/** Fills `homeDirectory` through the build's public interfaces, and stops the hub with work still open. */
export async function recordHome({ buildDirectory, homeDirectory, env, backupFile }: RecordOptions) {
  await using stack = new AsyncDisposableStack();
  let isMissionBlocked = false;
  const model = await startFakeModel({
    respond(request) {
      // The mission's second step gets no response, so its model call is in flight when the hub stops.
      if (!getLastPrompt(request).endsWith('{"to":"Bern"}')) return respondToRequest(request);
      isMissionBlocked = true;
      return new Promise(() => {});
    },
  });
  const telegram = await startFakeTelegram();
  const parcels = await startAuthenticatedParcelService();
  for (const fake of [model, telegram, parcels]) stack.defer(fake.close);

  /** Returns the first message that the bot sends after `sendUpdate` is called. */
  function sendAndWaitForReply(sendUpdate: () => { update_id: number }) {
    const { update_id: updateId } = sendUpdate();
    return waitUntil(`a reply to update ${updateId}`, () =>
      telegram.getMessages(telegram.owner).find(({ id }) => id > updateId),
    );
  }
  const sendText = (text: string) => sendAndWaitForReply(() => telegram.sendMessage(telegram.owner, text));
  const callTool = (tool: string, input: object) => sendText(formatToolCommand(tool, input));

  mkdirSync(join(homeDirectory, 'plugins'), { recursive: true, mode: 0o700 });
  writeFileSync(join(homeDirectory, 'plugins', 'parcels.mjs'), PARCEL_PLUGIN_SOURCE);
  writeFileSync(join(homeDirectory, 'config.json'), JSON.stringify(CONFIG, null, 2));
  const cli = createBuildCli(buildDirectory, {
    ...model.env,
    ...telegram.env,
    ...parcels.env,
    ...env,
    CONDUCTOR_HOME: homeDirectory,
    CONDUCTOR_BACKUP_PASSPHRASE: BACKUP_PASSPHRASE,
  });
  await cli.runCommand('plugins', 'enable', 'parcels', '--set', `apiKey=${PARCEL_API_KEY}`);
  stack.use(await cli.startHub());
  // The maximum interval, which minimizes the backlog that Temporal skips when an old fixture is opened.
  await cli.runCommand('proactive', 'start', '-i', '10080');

  const mcpClient = await cli.connectMcpClient();
  stack.defer(() => mcpClient.close());
  for (const number of [1, 2, 3])
    await mcpClient.callTool({ name: 'conductor_ask', arguments: { request: `MCP question ${number}` } });
  const mcpRuns = await cli.runJsonCommand('runs', '--channel', 'mcp');
  assert.equal(mcpRuns.length, 3);

  await sendText('My locker number is 4711');
  await callTool('memory_store', { text: 'Ann is allergic to hazelnuts' });
  await callTool('notes_create', { title: 'Packing list', content: 'Tape, labels and twine' });
  telegram.pressButton(telegram.owner, await callTool('parcel_insure', { to: 'Oslo' }), 'Always allow');
  await waitUntil('the reply to the approved call', () =>
    telegram
      .getMessages(telegram.owner)
      .some(({ text }) => text.includes('Echo: Accepted parcel_insure Oslo')),
  );
  await callTool('mission_start', { objective: 'Log the winter parcels' });
  await waitUntil("the model request of the mission's second step", () => isMissionBlocked);
  const [mission] = await cli.runJsonCommand('runs', '--kind', 'mission');

  // From here on the transcript contains untrusted content.
  const quotedMessage = { message_id: 1, text: 'The depot closes at noon' };
  await sendAndWaitForReply(() =>
    telegram.sendMessage(telegram.owner, 'Is this true?', { reply_to_message: quotedMessage }),
  );
  const attachment = Buffer.from('Invoice total: 58 euros');
  await sendAndWaitForReply(() =>
    telegram.sendFile(telegram.owner, 'invoice.txt', 'text/plain', attachment, 'Keep this invoice'),
  );
  await callTool('parcel_track', { to: 'Turku' });

  // Both jobs are due one minute after this, and so are overdue whenever the fixture is opened.
  await callTool('cron_schedule', { name: 'water', when: 'every 1 minute', message: 'Drink water' });
  await callTool('cron_schedule', { name: 'dentist', when: 'in 1 minute', message: 'Call the dentist' });
  const approvalCard = await callTool('parcel_send', { to: 'Lisbon' });
  assert.ok(approvalCard.data.Approve, `Expected an approval card, got: ${approvalCard.text}`);

  const [status, [pausedTurn]] = await Promise.all([
    cli.runJsonCommand('status'),
    cli.runJsonCommand('runs', '--status', 'paused'),
  ]);
  assert.equal(status.waitingApprovals, 1);
  assert.equal(status.nextSchedules.length, 2);
  if (backupFile) await cli.runCommand('backup', backupFile);
  const openWorkflows = await listOpenWorkflows(status.hub.engine.address);
  await stack.disposeAsync();

  assert.ok(Date.now() < status.nextSchedules[0].nextAt, 'A job became due before the hub stopped.');
  assert.deepEqual(parcels.acceptedCalls, ['parcel_insure Oslo', 'parcel_log Graz', 'parcel_track Turku']);
  assert.deepEqual(model.violations, []);
  return {
    recordedAt: new Date().toISOString(),
    lastTelegramId: telegram.sendUpdate({}).update_id,
    approvalCard,
    pausedTurnId: pausedTurn.id,
    missionId: mission.id,
    mcpRunIds: mcpRuns.map(({ id }) => id).reverse(),
    openWorkflows,
  } satisfies Manifest;
}
