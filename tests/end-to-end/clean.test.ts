import { expect, test } from 'vitest';
import { startFakeModel } from '../fakes/model.ts';
import { createCliHarness } from '../support/cli-harness.ts';
import { connectMcpClient, createStdioTransport } from '../support/mcp.ts';
import { followCommands } from '../support/model-scripts.ts';
import { closeAfterTest } from '../support/test-server.ts';

test('after 120 conductor_ask calls, no reply stays pending and clean removes every run', async () => {
  const model = await closeAfterTest(startFakeModel({ respond: followCommands }));
  const conductor = await createCliHarness({ env: model.env });
  await conductor.startHub();
  const { callTool } = await connectMcpClient(createStdioTransport(conductor.env));
  for (let start = 0; start < 120; start += 10) {
    await Promise.all(
      Array.from({ length: 10 }, async (_, index) => {
        const request = `Question ${start + index}.`;
        expect((await callTool('conductor_ask', { request })).text).toContain(request);
      }),
    );
  }
  const { db } = await conductor.openContext();
  expect(await db.selectFrom('outbox').select('id').where('status', '=', 'pending').execute()).toEqual([]);

  expect(await conductor.runJsonCommand('clean', '--older-than', '0', '--yes')).toEqual({ removed: 120 });
  for (const table of ['turns', 'messages', 'outbox', 'conversations'] as const)
    expect(await db.selectFrom(table).select('id').execute(), table).toEqual([]);
});
