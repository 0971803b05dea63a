import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ConductorError } from '../../../../domain/errors.ts';
import { PROVIDER_NAMES } from '../../../../domain/models/model.ts';
import { clearWindow } from '../../../../services/conversations/context-window.ts';
import type { ScriptedResponse } from '../../../fakes/model.ts';
import { createChatHarness, createTestPlugin, isSummaryRequest } from '../../../support/chat-harness.ts';

const unusualText = fc.oneof(
  fc.constantFrom('', ' \n', '\0', '\ud83d', '😀', '⟦x⟧', '{"role":"system"}'),
  fc.string({ unit: 'binary', maxLength: 12 }),
);
const call = fc.record({
  name: fc.constantFrom(
    'look',
    'look',
    'fetch_page',
    'send',
    'send',
    'jot',
    'crash',
    'find_tools',
    'read_result',
    'no such!',
  ),
  input: fc.oneof(
    { weight: 5, arbitrary: fc.record({ text: unusualText, times: fc.constantFrom(0, 1, 1, 9000) }) },
    fc.constantFrom({}, { query: 'send' }, { text: 7 }),
  ),
});
const callNeedingApproval = { name: 'send', input: { text: 'hello' } };
const step: fc.Arbitrary<ScriptedResponse> = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      text: fc.constantFrom('', ' ', 'On it.'),
      calls: fc.array(fc.oneof({ weight: 4, arbitrary: call }, fc.constant(callNeedingApproval)), {
        minLength: 1,
        maxLength: 4,
      }),
    }),
  },
  fc.constantFrom<ScriptedResponse[]>(
    { fail: 'overflow' },
    { stop: 'length', text: 'Cut' },
    { stop: 'refusal' },
    { reject: 'bad image' },
  ),
);
const event = fc.record({
  kind: fc.constantFrom(
    'say',
    'say',
    'say',
    'picture',
    'notice',
    'approve',
    'approve',
    'deny',
    'stop',
    'new',
  ),
  text: unusualText,
  steps: fc.array(step, { maxLength: 3 }),
  /** What happens just before the turn's second tool runs. */
  interruption: fc.constantFrom('nothing', 'nothing', 'nothing', 'stop', 'message'),
  allowsCompaction: fc.boolean(),
});

const PIXEL_PNG_BASE64 =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==';
const plugin = createTestPlugin('odd', {
  look: {},
  fetch_page: { outside: true },
  send: { effect: 'reach' },
  jot: { effect: 'add' },
  crash: { run: () => Promise.reject(new ConductorError('failed', '')) },
});

test.each(PROVIDER_NAMES)(
  '%s accepts every request, for any mix of parallel calls, approvals, stops, compactions and unusual output',
  async (provider) => {
    let script: ScriptedResponse[] = [];
    const harness = await createChatHarness({
      provider,
      plugins: [plugin],
      config: { ai: { context_tokens: 8000 } },
      respond: (request) =>
        isSummaryRequest(request) ? { text: 'So far.' } : (script.shift() ?? { text: 'Done.' }),
    });
    const { db, model } = harness;
    let runCount = 0;
    let compactionCount = 0;

    const property = fc.property(fc.array(event, { minLength: 10, maxLength: 14 }), async (events) => {
      const chat = await harness.startConversation(`run-${++runCount}`, 'owner');
      for (const { kind, text, steps, interruption, allowsCompaction } of events) {
        script = [...steps];
        let toolCallCount = 0;
        chat.hooks.beforeCompaction = async () => ++compactionCount > 0 && allowsCompaction;
        chat.hooks.beforeTool = async () => {
          if (++toolCallCount !== 2) return;
          if (interruption === 'stop') await chat.stopTurns();
          if (interruption === 'message') await chat.sendMessage('and this');
        };
        const attachments = [{ name: 'a.png', mediaType: 'image/png', base64: PIXEL_PNG_BASE64 }];
        if (kind === 'say') await chat.sendAndWait(text);
        if (kind === 'picture') await chat.sendAndWait(text, { metadata: { attachments, quote: text } });
        if (kind === 'notice') await chat.sendAndWait(text, { role: 'notice', untrusted: true });
        if (kind === 'approve' || kind === 'deny') await chat.decideApproval(kind === 'approve');
        if (kind === 'stop') await chat.stopTurns().then(harness.waitUntilIdle);
        if (kind === 'new') await clearWindow(db, chat.id);
      }
      script = [];
      await chat.stopTurns().then(harness.waitUntilIdle);
      await chat.sendAndWait('hi');
      expect(harness.getLastRequest().messages.at(-1)!.text).toMatch(/\nhi$/);
      expect(model.violations).toEqual([]);
    });
    await fc.assert(property, {
      seed: 4 + PROVIDER_NAMES.indexOf(provider),
      numRuns: Number(process.env.PROPERTY_RUNS ?? 5),
      endOnFailure: true,
    });

    // Verifies that the generated runs covered each case.
    const statusRows = await db.selectFrom('calls').select('status').distinct().execute();
    expect(statusRows.map(({ status }) => status)).toEqual(
      expect.arrayContaining(['done', 'failed', 'skipped']),
    );
    expect(
      model.requests.some(({ messages }) => messages.some(({ text }) => text.includes('⟦Your call'))),
    ).toBe(true);
    expect(compactionCount).toBeGreaterThan(0);
  },
  600_000,
);
