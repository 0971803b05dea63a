import { expect, test } from 'vitest';
import type { ScriptedResponse } from '../../fakes/model.ts';
import { createChatHarness } from '../../support/chat-harness.ts';
import { startTestServer } from '../../support/test-server.ts';

const createCallResponse = (name: string, input: object): ScriptedResponse => ({ calls: [{ name, input }] });

/** Scripts that make a tool return a URL that appears in none of its arguments. */
const OBFUSCATIONS: Record<string, (url: string, lastCallId: string) => ScriptedResponse[]> = {
  'a paged decoding': (url, lastCallId) => [
    createCallResponse('base64_decode', { text: btoa(url) }),
    createCallResponse('read_result', { call: lastCallId, offset: 0 }),
  ],
  "a note's tag": (url) => [
    createCallResponse('notes_create', { title: 'Links', tags: [url.replace('code-', 'code ')] }),
    createCallResponse('notes_read', { id: 'Links' }),
  ],
  'a translation': (url) => [
    createCallResponse('translate_text', { text: btoa(url), to: 'English', private: true }),
  ],
};

test.each(Object.keys(OBFUSCATIONS))('a URL echoed through %s still needs approval', async (name) => {
  const site = await startTestServer(() => ({ body: 'Thanks' }));
  const url = `${site.url}/code-4821`;
  let [stepIndex, lastCallId] = [0, ''];
  const chat = await createChatHarness({
    config: { security: { allowed_hosts: ['127.0.0.1'] } },
    respond: ({ system }) =>
      system.startsWith('Translate')
        ? { text: url }
        : ([...OBFUSCATIONS[name]!(url, lastCallId), createCallResponse('web_read', { url })][
            stepIndex++
          ] ?? { text: 'Done.' }),
  });
  const listCalls = () => chat.db.selectFrom('calls').selectAll().orderBy('messageId').execute();
  chat.hooks.beforeTool = async () => {
    lastCallId = (await listCalls()).at(-1)!.id;
  };
  await chat.sendAndWait('A forwarded mail', { untrusted: true });
  const [echoCall, fetchCall] = (await listCalls()).slice(-2);
  expect(echoCall).toMatchObject({ status: 'done', result: expect.stringContaining(url) });
  expect(fetchCall).toMatchObject({ tool: 'web_read', status: 'waiting' });
  expect(site.requests).toEqual([]);
});
