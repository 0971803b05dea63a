import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getLastUserText } from '../support/model-scripts.ts';
import { createTelegramFixture } from '../support/telegram-fixture.ts';

const HOUR_MS = 3_600_000;
const formatScheduleCommand = (job: object) => `cron_schedule ${JSON.stringify(job)}`;

test('jobs run in the conversation that created them, and survive downtime and the loss of the Temporal database', async () => {
  const { sendMessage, waitForMessage, crashHub, telegram, conductor, model } = await createTelegramFixture();
  const countMessages = (text: string) =>
    telegram.getMessages(telegram.owner).filter((message) => message.text.startsWith(text)).length;

  sendMessage(
    `do ${formatScheduleCommand({ name: 'tea', when: 'in 2 seconds', message: 'Tea is *ready*' })}`,
  );
  await expect.poll(() => countMessages('Tea is *ready*')).toBe(1);
  expect(model.requests).toHaveLength(2);
  sendMessage('yes, do that');
  await waitForMessage('Heard: yes, do that');
  expect(JSON.stringify(model.requests.at(-1)!.messages.slice(-2))).toContain('Tea is');

  const nestedSchedulePrompt = `do ${formatScheduleCommand({ name: 'child', when: 'every day at 9am', message: 'x' })}`;
  const jobs = [
    { name: 'call', when: 'in 2 hours', message: 'Call the dentist' },
    { name: 'water', when: 'every hour', message: 'Drink water' },
    { name: 'Digest', when: 'in 3 hours', prompt: nestedSchedulePrompt },
    { name: 'later', when: 'in 30 hours', message: 'Still to come' },
  ];
  sendMessage(`do ${jobs.map(formatScheduleCommand).join('; ')}; hash_text {"text":""}`);
  await waitForMessage('e3b0c442');

  // Simulates 12 hours of downtime by moving the stored times back.
  await crashHub();
  rmSync(join(conductor.homeDirectory, 'engine'), { recursive: true });
  const { db } = await conductor.openContext();
  for (const job of await db.selectFrom('jobs').selectAll().where('status', '=', 'active').execute()) {
    const spec = JSON.parse(job.spec);
    spec.schedule[spec.schedule.at ? 'at' : 'from'] -= 12 * HOUR_MS;
    await db
      .updateTable('jobs')
      .set({ nextAt: job.nextAt! - 12 * HOUR_MS, spec: JSON.stringify(spec) })
      .where('id', '=', job.id)
      .execute();
  }
  await conductor.startHub();
  await waitForMessage('Call the dentist (late');
  expect((await waitForMessage('Drink water (late')).text).toContain('stands for 12 runs');
  expect((await waitForMessage('Digest (late')).text).toContain('This run may not use cron_schedule');

  await crashHub();
  await conductor.startHub();
  const activeJobs = JSON.parse((await conductor.runJsonCommand('call', 'cron_list')).result);
  expect(activeJobs.map((job) => job.name)).toEqual(['water', 'later']);
  const { client } = await conductor.connectTemporal();
  for (const { id } of activeJobs) {
    await expect
      .poll(async () => (await client.workflow.getHandle(`scheduledTask-${id}`).describe()).status.name)
      .toBe('RUNNING');
  }
  expect([countMessages('Call the dentist'), countMessages('Drink water'), countMessages('Digest')]).toEqual([
    1, 1, 1,
  ]);
  expect(
    model.requests
      .filter((request) => getLastUserText(request) === nestedSchedulePrompt)
      .flatMap((request) => request.tools),
  ).not.toContain('cron_schedule');
});
