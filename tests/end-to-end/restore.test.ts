import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createDirectCall } from '../../services/tool-calls/direct-calls.ts';
import { getToolCall } from '../../store/tool-calls.ts';
import { createCliHarness } from '../support/cli-harness.ts';
import { createTelegramFixture } from '../support/telegram-fixture.ts';
import { createTempDirectory, STORE_KINDS } from '../support/temp-context.ts';

test('an approval requested in one home can be granted in its restored copy, on each store', async () => {
  const { sendMessage, waitForMessage, telegram, parcelService, model, conductor } =
    await createTelegramFixture();
  sendMessage('do cron_schedule {"name":"Plants","when":"in 3 days","message":"Water them"}');
  await waitForMessage('Result:');
  sendMessage('do parcel_send {"to":"Lisbon"}');
  await waitForMessage('Approval needed');
  const backupFile = join(createTempDirectory(), 'backup');
  expect((await conductor.runCommand('backup', backupFile)).code).toBe(0);
  const { findings } = await conductor.runJsonCommand('doctor');
  expect(findings).toContainEqual({
    check: 'Workflows',
    level: 'ok',
    text: expect.stringMatching(/^[1-9] open/),
  });
  await conductor.killHub();

  for (const [index, store] of STORE_KINDS.entries()) {
    const restoredConductor = await createCliHarness({ store, env: { ...model.env, ...telegram.env } });
    expect(await restoredConductor.runCommand('restore', backupFile, '--yes')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Approvals waiting: 1'),
    });
    const hub = await restoredConductor.startHub();
    expect((await restoredConductor.runCommand('status')).stdout).toMatch(
      /Approvals +1 waiting\nSchedules +Plants, in 3 days/,
    );
    const listRestoredCards = () =>
      telegram.getMessages(telegram.owner).filter(({ text }) => text.includes('may already have been done'));
    await expect.poll(() => listRestoredCards().at(-1)?.buttons).toContain('Approve');
    telegram.pressButton(telegram.owner, listRestoredCards().at(-1)!, 'Approve');
    const listReplies = () =>
      telegram.getMessages(telegram.owner).filter(({ text }) => text.includes('Heard: Accepted for Lisbon'));
    await expect.poll(listReplies).toHaveLength(index + 1);
    expect(parcelService.accepted).toHaveLength(index + 1);
    expect(await hub.kill('SIGTERM')).toBe(0);
  }
}, 240_000);

test('SIGTERM lets an in-flight write finish', async () => {
  const pluginSource = `
    export default {
      name: 'slow', description: 'Slow',
      tools: [{
        name: 'slow_write', description: 'Write', inputSchema: { type: 'object', properties: {} },
        async execute() {
          process.kill(process.pid, 'SIGTERM');
          await new Promise((resolve) => setTimeout(resolve, 1500));
          return { success: true, data: 'written' };
        },
      }],
    };`;
  const conductor = await createCliHarness({ plugins: { 'slow.mjs': pluginSource } });
  await conductor.startHub();
  const { db } = await conductor.openContext();
  const id = await createDirectCall(db, {
    kind: 'call',
    channel: 'terminal',
    personId: 'owner',
    tool: 'slow_write',
    input: {},
  });
  await (await conductor.connectTemporal()).signalToolCall(id, 'toolCall');
  await expect.poll(conductor.readLog).toContain('The hub has stopped');
  expect(await getToolCall(db, id)).toMatchObject({ status: 'done', attempts: 1 });
});
