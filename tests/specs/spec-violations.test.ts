import { expect, test } from 'vitest';
import { type Exchange, findSpecViolations } from './spec-violations.ts';

const SPEC = 'open-meteo-forecast.openapi.yml';
const url = '/v1/forecast?latitude=1&longitude=2';
const validExchange: Exchange = {
  method: 'GET',
  url,
  headers: {},
  body: undefined,
  reply: { json: { latitude: 1 } },
};

test('a valid exchange has no violations', async () => {
  expect(await findSpecViolations(SPEC, [validExchange])).toEqual([]);
});

test.each<[string, Partial<Exchange>, RegExp]>([
  ['an unknown path', { url: '/v1/hindcast' }, /no such operation/],
  ['a wrong method', { method: 'DELETE' }, /no such operation/],
  ['a missing parameter', { url: '/v1/forecast?latitude=1' }, /request .*longitude/],
  ['an unknown parameter', { url: `${url}&colour=red` }, /request .*colour/],
  ['a value out of range', { url: `${url}&forecast_days=17` }, /request .*16/],
  ['a wrong item in a list', { url: `${url}&current=rain,frogs` }, /request .*allowed values/],
  ['a reply of the wrong type', { reply: { json: { latitude: 'north' } } }, /reply .*number/],
  ['an unlisted success', { reply: { status: 201, json: {} } }, /no 201 reply/],
])('%s is reported', async (_, overrides, expectedViolation) => {
  expect((await findSpecViolations(SPEC, [{ ...validExchange, ...overrides }])).join('\n')).toMatch(
    expectedViolation,
  );
});

test('a request body is validated', async () => {
  const issue = { method: 'POST', url: '/repos/a/b/issues', headers: { 'content-type': 'application/json' } };
  const violations = await findSpecViolations('github-subset.openapi.json', [
    { ...issue, body: { body: 'x' } },
  ]);
  expect(violations).toEqual([expect.stringMatching(/request .*title/)]);
});

test('validation fails with no exchanges or a missing spec file', async () => {
  expect(await findSpecViolations(SPEC, [])).toEqual(['no request was made']);
  await expect(findSpecViolations('absent.json', [validExchange])).rejects.toThrow('CONDUCTOR_SPECS');
});
