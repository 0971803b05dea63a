import { startFakeTelegram } from '../../../fakes/telegram.ts';
import { closeAfterTest } from '../../../support/test-server.ts';
import { createToolHarness } from '../../../support/tool-harness.ts';
import { defineWriteCases } from './write-cases.ts';

export default defineWriteCases({
  plugin: 'telegram',
  async start() {
    const fake = await closeAfterTest(startFakeTelegram());
    return { fake, harness: await createToolHarness({ env: fake.env }) };
  },
  cases: [
    {
      tool: 'telegram_send_message',
      input: { chat: '-50', text: 'Deployed' },
      countWrites: ({ fake }) => fake.getMessages(-50).length,
      expectedStatus: 'unknown',
    },
  ],
});
