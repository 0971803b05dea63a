import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { ConductorError, type ErrorCode } from '../../../domain/errors.ts';
import { defineTool, type Tool } from '../../../domain/tools/tool.ts';
import { executeToolCall } from '../../../services/tool-calls/execute-tool-call.ts';
import { getToolCall, transitionToolCall } from '../../../store/tool-calls.ts';
import { createTestPlugin } from '../../support/chat-harness.ts';
import { collectGarbage } from '../../support/collect-garbage.ts';
import { STORE_KINDS } from '../../support/temp-context.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

const ATTEMPT = { number: 1, signal: new AbortController().signal };

describe.each(STORE_KINDS)('the tool executor on %s', (store) => {
  /** A harness with one write tool, which throws each of `errorCodes` in order before it succeeds. */
  async function createWriteHarness(tool: Partial<Tool<any>> = {}, errorCodes: ErrorCode[] = []) {
    const sentArgs: unknown[] = [];
    const writeTool = defineTool({
      name: 'write',
      description: '',
      input: z.object({ to: z.string().default('ann') }),
      effect: 'add',
      run(args) {
        const code = errorCodes[sentArgs.push(args) - 1];
        if (code) throw new ConductorError(code, `It was ${code}.`);
        return 'sent';
      },
      ...tool,
    });
    const plugin = {
      name: 'test',
      description: '',
      hints: [],
      access: 'granted' as const,
      enabledByDefault: true,
      tools: [writeTool],
    };
    return { ...(await createToolHarness({ store, plugins: [plugin] })), sentArgs };
  }

  test('concurrent attempts send a write once', async () => {
    const harness = await createWriteHarness();
    const toolCall = await getToolCall(harness.db, await harness.createCall('write'));
    await Promise.all(Array.from({ length: 8 }, () => executeToolCall(harness, toolCall, ATTEMPT)));
    expect(harness.sentArgs).toHaveLength(1);
    expect((await getToolCall(harness.db, toolCall.id)).status).toBe('done');
  });

  test('a retry during a stalled attempt sends nothing, and the late result is recorded', async () => {
    const resolvers: ((result: string) => void)[] = [];
    const harness = await createWriteHarness({
      run: () => new Promise<string>((resolve) => resolvers.push(resolve)),
    });
    const id = await harness.createCall('write');
    const stalled = harness.executeCall(id);
    await expect.poll(() => resolvers).toHaveLength(1);
    expect((await harness.executeCall(id)).status).toBe('unknown');
    resolvers[0]!('sent');
    expect(await stalled).toMatchObject({ status: 'done', attempts: 1 });
  });

  test.each<[ErrorCode[], Partial<Tool>, string, number]>([
    [['connection-failed', 'rate-limited'], {}, 'done', 3],
    [['outcome-unknown'], {}, 'unknown', 1],
    [['outcome-unknown'], { findExistingResult: async () => 'found' }, 'done', 1],
    [['outcome-unknown'], { findExistingResult: async () => undefined }, 'unknown', 1],
    [['outcome-unknown'], { repeatable: true }, 'done', 2],
    [
      ['outcome-unknown', 'connection-failed', 'connection-failed', 'connection-failed'],
      { repeatable: true },
      'unknown',
      4,
    ],
    [['outcome-unknown', 'configuration'], { repeatable: true }, 'unknown', 2],
    [['invalid'], {}, 'failed', 1],
    [Array(9).fill('outcome-unknown'), { effect: 'read' }, 'failed', 4],
  ])('errors %j with %j end as %s after %i sends', async (errorCodes, tool, expectedStatus, sendCount) => {
    const harness = await createWriteHarness(tool, errorCodes);
    expect((await harness.callTool('write')).status).toBe(expectedStatus);
    expect(harness.sentArgs).toHaveLength(sendCount);
  });

  test('a write that times out ends as unknown', async () => {
    const harness = await createWriteHarness({ timeoutMs: 20, run: () => new Promise(() => {}) });
    expect((await harness.callTool('write')).status).toBe('unknown');
  });

  test('an approved call runs with the arguments that were resolved for its approval', async () => {
    let recipient = 'ann@example.com';
    const harness = await createWriteHarness({ effect: 'reach', prepare: () => ({ to: recipient }) });
    const waiting = await harness.proposeCall('write');
    expect(waiting.approval!.fields).toEqual({ to: 'ann@example.com' });
    expect((await harness.executeCall(waiting.id)).status).toBe('waiting');
    recipient = 'bob@example.com';
    await harness.approveCall(waiting.id);
    await harness.executeCall(waiting.id);
    expect(harness.sentArgs).toEqual([{ to: 'ann@example.com' }]);
  });

  test('permissions are checked again when an approved call runs', async () => {
    const harness = await createWriteHarness({ effect: 'reach' });
    await harness.db
      .insertInto('people')
      .values({ id: 'bob', name: 'Bob', role: 'member', grants: '["test"]' })
      .execute();
    const waiting = await harness.proposeCall('write', {}, { personId: 'bob' });
    expect(waiting.approverId).toBe('owner');
    await harness.db.updateTable('people').set({ grants: '[]' }).execute();
    expect((await harness.approveCall(waiting.id)).status).toBe('refused');
    expect(harness.sentArgs).toEqual([]);
  });

  test('an interrupted write whose plugin was removed is unknown, not failed', async () => {
    const harness = await createWriteHarness();
    const id = await harness.createCall('gone');
    await transitionToolCall(harness.db, id, ['proposed'], { status: 'running', effect: 'reach' });
    expect((await harness.executeCall(id)).status).toBe('unknown');
  });

  test('secrets in results are redacted, and NUL and lone surrogates are replaced', async () => {
    const harness = await createWriteHarness({ run: () => 'key=s3cret/value\0\ud83d' });
    await harness.secrets.set('test.token', 's3cret/value');
    expect(await harness.callForText('write', { to: null })).toBe('key=[secret]\ufffd\ufffd');
  });
});

test('the context of a finished call is garbage-collected, even if its tool left a listener on the signal', async () => {
  let contextRef: WeakRef<object> | undefined;
  const addAbortListener: Tool['run'] = (_, toolContext) => {
    contextRef = new WeakRef(toolContext);
    toolContext.signal.addEventListener('abort', () => toolContext);
    return 'ok';
  };
  const harness = await createToolHarness({
    plugins: [createTestPlugin('test', { listen: { run: addAbortListener } })],
  });
  await harness.callForText('listen');
  await collectGarbage();
  expect(contextRef).toBeDefined();
  expect(contextRef?.deref()).toBeUndefined();
});
