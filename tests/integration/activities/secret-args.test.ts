import { expect, test } from 'vitest';
import { z } from 'zod';
import { listOpenWorkflows } from '../../../infrastructure/temporal/open-workflows.ts';
import { finishTurn } from '../../../services/conversations/end-turn.ts';
import { stopConversation } from '../../../services/conversations/stop-conversation.ts';
import { recoverWorkflows } from '../../../services/recovery/recover-workflows.ts';
import { createDirectCall } from '../../../services/tool-calls/direct-calls.ts';
import { getToolCall } from '../../../store/tool-calls.ts';
import { createChatHarness, createTestPlugin } from '../../support/chat-harness.ts';
import { STORE_KINDS } from '../../support/temp-context.ts';

const SECRET = 'sk_live_4821abcd';

async function createVaultFixture(options: object = {}) {
  const receivedArgs: unknown[] = [];
  const vault = createTestPlugin('vault', {
    vault_set: {
      input: z.object({ value: z.string() }),
      effect: 'deploy',
      secretArgs: ['value'],
      run: (args) => String(receivedArgs.push(args)),
    },
  });
  const chat = await createChatHarness({
    ...options,
    plugins: [vault],
    provider: 'claude',
    respond: ({ messages }) =>
      messages.at(-1)!.text.includes('Set it to')
        ? { calls: [{ name: 'vault_set', input: { value: SECRET } }] }
        : { text: 'Fine.' },
  });
  const dumpStoredRows = async () =>
    JSON.stringify([
      await chat.db.selectFrom('calls').selectAll().execute(),
      await chat.db.selectFrom('messages').selectAll().execute(),
    ]);
  return { chat, receivedArgs, dumpStoredRows };
}

test.each(STORE_KINDS)('on %s, a secret is used once and is erased after its turn', async (store) => {
  const { chat, receivedArgs, dumpStoredRows } = await createVaultFixture({ store });
  await chat.sendAndWait(`Set it to ${SECRET}`);
  await chat.decideApproval(true);
  expect(receivedArgs).toEqual([{ value: SECRET }]);
  expect(await dumpStoredRows()).not.toContain(SECRET);
  await chat.sendAndWait('Thanks');
  expect(JSON.stringify(chat.getLastRequest())).toContain('Set it to [hidden]');
  expect(JSON.stringify(chat.getLastRequest())).not.toContain(SECRET);
});

test('the secret of a stopped turn is erased by the next turn', async () => {
  const { chat, dumpStoredRows } = await createVaultFixture();
  await chat.sendAndWait(`Set it to ${SECRET}`);
  // Only the store is changed, as when the hub exits before it signals the approval workflow.
  await stopConversation(chat.db, undefined, chat.id);
  expect(await dumpStoredRows()).toContain(SECRET);
  await chat.sendAndWait('Never mind');
  expect(await dumpStoredRows()).not.toContain(SECRET);
});

test('a direct call erases its secret, and the mask is never accepted as a secret', async () => {
  const { chat, receivedArgs, dumpStoredRows } = await createVaultFixture({
    config: { security: { approvals: { vault_set: 'allow' } } },
  });
  for (const value of [SECRET, '[hidden]']) {
    const call = { kind: 'call', channel: 'terminal', personId: 'owner', tool: 'vault_set' } as const;
    const callId = await createDirectCall(chat.db, { ...call, input: { value } });
    await chat.activityContext.temporal.signalToolCall(callId, 'toolCall');
    await chat.waitUntilIdle();
  }
  expect(receivedArgs).toEqual([{ value: SECRET }]);
  expect(await dumpStoredRows()).not.toContain(SECRET);
});

test.each(STORE_KINDS)(
  'on %s, an upgrade erases the secret of a finished turn, and keeps that of a waiting call',
  async (store) => {
    const { chat, receivedArgs, dumpStoredRows } = await createVaultFixture({ store });
    const { db, activityContext } = chat;
    const { temporal } = activityContext;
    await chat.sendAndWait(`Set it to ${SECRET}`);
    // The state after a crash between the end of a turn and the erasure, whose workflow is still open.
    const leakedSecret = 'sk_live_9930wxyz';
    const call = { kind: 'call', channel: 'terminal', personId: 'owner', tool: 'vault_set' } as const;
    const callId = await createDirectCall(db, { ...call, input: { value: leakedSecret } });
    await finishTurn(db, (await getToolCall(db, callId)).turnId, { status: 'failed', text: '' });
    await temporal.client.workflow.start('toolCall', { workflowId: callId, taskQueue: 'conductor' });
    await expect.poll(() => listOpenWorkflows(temporal, ['conductor'])).toHaveLength(1);
    expect(await dumpStoredRows()).toContain(leakedSecret);

    await recoverWorkflows(activityContext, temporal);
    expect(await dumpStoredRows()).not.toContain(leakedSecret);
    await chat.decideApproval(true);
    expect(receivedArgs).toEqual([{ value: SECRET }]);
  },
);
