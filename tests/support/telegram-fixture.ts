import { expect } from 'vitest';
import type { ProviderName } from '../../domain/models/model.ts';
import { type FakeModelOptions, startFakeModel } from '../fakes/model.ts';
import { startFakeParcelService } from '../fakes/parcel-service.ts';
import { startFakeTelegram } from '../fakes/telegram.ts';
import { createCliHarness } from './cli-harness.ts';
import { followCommands } from './model-scripts.ts';
import type { TempContextOptions } from './temp-context.ts';
import { closeAfterTest } from './test-server.ts';

interface TelegramFixtureOptions extends TempContextOptions {
  provider?: ProviderName;
  respond?: FakeModelOptions['respond'];
}

/** A running hub with a fake model, the owner linked on a fake Telegram, and a fake message service. */
export async function createTelegramFixture({
  provider,
  respond = followCommands,
  ...options
}: TelegramFixtureOptions = {}) {
  const model = await closeAfterTest(startFakeModel({ provider, respond }));
  const telegram = await closeAfterTest(startFakeTelegram());
  const parcelService = await closeAfterTest(startFakeParcelService());
  const env = { ...model.env, ...telegram.env, ...options.env };
  const conductor = await createCliHarness({ ...options, env, plugins: parcelService.plugins });
  await conductor.startHub();

  /** Waits for a message in `chatId` that contains `text`, and returns it. */
  async function waitForMessage(text: string, chatId: number = telegram.owner) {
    await expect
      .poll(() => telegram.getMessages(chatId).map((message) => message.text))
      .toContainEqual(expect.stringContaining(text));
    return telegram.getMessages(chatId).find((message) => message.text.includes(text))!;
  }

  /**
   * Kills the hub with SIGKILL once no outbox message is pending, because an interrupted Telegram send may be
   * repeated.
   */
  async function crashHub() {
    const { db } = await conductor.openContext();
    await expect
      .poll(() => db.selectFrom('outbox').select('id').where('status', '=', 'pending').execute())
      .toEqual([]);
    await conductor.killHub();
  }

  return {
    crashHub,
    model,
    telegram,
    parcelService,
    conductor,
    waitForMessage,
    sendMessage: (text: string) => telegram.sendMessage(telegram.owner, text),
  };
}
