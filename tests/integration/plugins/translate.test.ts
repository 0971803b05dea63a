import { expect, test } from 'vitest';
import { findLanguage } from '../../../plugins/translate/find-language.ts';
import { type ScriptedResponse, startFakeModel } from '../../fakes/model.ts';
import { closeAfterTest, startTestServer } from '../../support/test-server.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

async function createFixture(modelResponse?: ScriptedResponse) {
  const service = await startTestServer(({ query }) => ({
    json:
      query.q === 'One too many'
        ? { responseStatus: '429', responseData: { translatedText: 'YOU USED ALL FREE TRANSLATIONS' } }
        : { responseStatus: 200, responseData: { translatedText: 'おはよう', detectedLanguage: 'en' } },
  }));
  const model = modelResponse && (await closeAfterTest(startFakeModel({ respond: () => modelResponse })));
  const harness = await createToolHarness({
    env: { CONDUCTOR_TRANSLATE_API_URL: service.url, ...model?.env },
  });
  return { service, model, harness };
}

// ISO 639-1.
test.each([
  ['German', 'de'],
  ['espanol', 'es'],
  ['日本語', 'ja'],
  ['HE', 'he'],
  ['Hebrew', 'he'],
  ['Indonesian', 'id'],
  ['Norwegian', 'no'],
  ['pt_br', 'pt-BR'],
  ['Chinese', 'zh-CN'],
  ['Klingon', undefined],
])('%s is %s', (name, code) => {
  expect(findLanguage(name)?.code).toBe(code);
});

test('short text goes to the free service, which detects its language', async () => {
  const { harness, service, model } = await createFixture({ text: 'unused' });
  const call = await harness.callTool('translate_text', { text: 'Good morning & all', to: 'Japanese' });
  expect(JSON.parse(call.result!)).toEqual({
    translation: 'おはよう',
    from: 'en',
    to: 'Japanese',
    by: 'MyMemory',
  });
  expect(call.untrusted).toBe(true);
  expect(service.requests[0]?.query).toEqual({ q: 'Good morning & all', langpair: 'autodetect|ja' });
  expect(model?.requests).toEqual([]);
});

test('private text, long text, and text with untrusted input go only to the model', async () => {
  const { harness, service, model } = await createFixture({ text: 'Bonjour' });
  const calls = [
    await harness.callForJson('translate_text', { text: 'My diagnosis', to: 'fr', private: true }),
    // 170 characters, but 510 bytes.
    await harness.callForJson('translate_text', { text: '雨'.repeat(170), to: 'fr' }),
    await harness.callForJson(
      'translate_text',
      { text: 'From a mail', to: 'fr' },
      { hasUntrustedInput: true },
    ),
  ];
  expect(calls.map(({ translation }) => translation)).toEqual(['Bonjour', 'Bonjour', 'Bonjour']);
  expect(JSON.stringify(model?.requests[0]?.body)).toMatch(/into French.*My diagnosis/);
  expect(service.requests).toEqual([]);
  expect((await harness.callForJson('translate_text', { text: 'One too many', to: 'fr' })).translation).toBe(
    'Bonjour',
  );
});

test('with no model, private text is rejected, and a quota error is not returned as a translation', async () => {
  const { harness, service } = await createFixture();
  const call = await harness.callTool('translate_text', { text: 'My diagnosis', to: 'fr', private: true });
  expect(call).toMatchObject({ status: 'failed', result: expect.stringContaining('no model is configured') });
  expect(service.requests).toEqual([]);
  expect((await harness.callTool('translate_text', { text: 'One too many', to: 'fr' })).status).toBe(
    'failed',
  );
});

test('a truncated translation is reported as truncated', async () => {
  const { harness } = await createFixture({ text: 'Bon', stop: 'length' });
  expect(
    (await harness.callTool('translate_text', { text: 'Hello', to: 'fr', private: true })).result,
  ).toContain('cut short');
});

test("the model's translations count against the budget", async () => {
  const { harness, model } = await createFixture({ text: 'Bonjour' });
  harness.config.set('ai.budget.person_tokens', 1);
  const translatePrivateText = () =>
    harness.callTool('translate_text', { text: 'Hello', to: 'fr', private: true });
  expect([(await translatePrivateText()).status, (await translatePrivateText()).status]).toEqual([
    'done',
    'failed',
  ]);
  expect(model?.requests).toHaveLength(1);
});
