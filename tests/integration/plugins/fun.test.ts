import { expect, test } from 'vitest';
import { startTestServer } from '../../support/test-server.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

const QUESTION = {
  category: 'Art',
  question: 'Who%20painted%20%22Guernica%22%3F',
  correct_answer: 'Picasso',
  incorrect_answers: ['Dal%C3%AD', 'Titian'],
};

/** Each URL returns its entries of `responsesByUrl` in order, and then 503. */
async function createHarnessWithResponses(responsesByUrl: Record<string, unknown[]>) {
  const { url } = await startTestServer((request) => {
    const json = responsesByUrl[request.url]?.shift();
    return json ? { json } : { status: 503, body: 'Down for repair' };
  });
  const serviceNames = ['JOKE', 'CAT_FACT', 'TRIVIA', 'QUOTE'];
  return createToolHarness({
    env: Object.fromEntries(serviceNames.map((name) => [`CONDUCTOR_FUN_${name}_URL`, url])),
  });
}

test('returns one-part and two-part jokes, a fact and a quote', async () => {
  const harness = await createHarnessWithResponses({
    '/joke/Any?safe-mode': [
      { type: 'single', joke: 'One line.' },
      { type: 'twopart', setup: 'Why?', delivery: 'Because.' },
    ],
    '/fact': [{ fact: 'Cats purr.', length: 10 }],
    '/v1/zenquotes?mode=random': [[{ q: 'Know thyself.', a: 'Thales' }]],
  });
  expect(await harness.callForText('fun_joke')).toBe('One line.');
  expect(await harness.callForText('fun_joke')).toBe('Why?\nBecause.');
  expect(await harness.callForText('fun_cat_fact')).toBe('Cats purr.');
  expect(await harness.callForJson('fun_quote')).toMatchObject({ quote: 'Know thyself.', author: 'Thales' });
  expect(await harness.callTool('fun_joke')).toMatchObject({
    status: 'failed',
    result: expect.stringContaining('503'),
  });
});

test('trivia retries after a rate limit, and lists the answer among the choices', async () => {
  const harness = await createHarnessWithResponses({
    '/api.php?amount=1&encode=url3986&difficulty=easy': [
      { response_code: 5 },
      { response_code: 0, results: [QUESTION] },
    ],
  });
  expect(await harness.callForJson('fun_trivia', { difficulty: 'Easy' })).toMatchObject({
    question: 'Who painted "Guernica"?',
    choices: ['Dalí', 'Picasso', 'Titian'],
    answer: 'Picasso',
  });
  expect(harness.retriedErrors).toMatchObject([{ retryAfterMs: 5000 }]);
});

test('a random number includes both its bounds', async () => {
  const harness = await createToolHarness();
  expect(await harness.callForText('fun_random_number', { min: -7, max: -7 })).toBe('-7');
  expect(await harness.callForText('fun_random_number', { max: 6 })).toMatch(/^[1-6]$/);
  expect((await harness.callTool('fun_random_number', { min: 2, max: 1 })).result).toContain('more than max');
});
