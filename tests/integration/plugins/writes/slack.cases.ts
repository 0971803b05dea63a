import { startFakeSlack } from '../../../fakes/slack.ts';
import { closeAfterTest } from '../../../support/test-server.ts';
import { createToolHarness } from '../../../support/tool-harness.ts';
import { defineWriteCases } from './write-cases.ts';

export default defineWriteCases({
  plugin: 'slack',
  async start() {
    const fake = await closeAfterTest(startFakeSlack());
    return { fake, harness: await createToolHarness({ env: fake.env }) };
  },
  cases: [
    {
      tool: 'slack_send_message',
      input: { channel: '#ops', text: 'Deployed' },
      countWrites: ({ fake }) => fake.getMessages('C0OPS').length,
      expectedStatus: 'done',
    },
  ],
});
