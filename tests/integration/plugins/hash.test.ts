import { expect, test } from 'vitest';
import { createToolHarness } from '../../support/tool-harness.ts';

// The digests of "abc" from FIPS 180-4, FIPS 202 and RFC 1321.
test.each([
  [undefined, 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad'],
  ['SHA-1', 'a9993e364706816aba3e25717850c26c9cd0d89d'],
  ['sha3 256', '3a985da74fe225b2045c172d6bd390bd855f086e3e9d525b46bfe24511431532'],
  ['MD5', '900150983cd24fb0d6963f7d28e17f72'],
])('hashes with %s', async (algorithm, digest) => {
  const harness = await createToolHarness();
  expect(await harness.callForText('hash_text', { text: 'abc', algorithm })).toBe(digest);
});

test('the error for an unknown algorithm lists supported ones', async () => {
  const harness = await createToolHarness();
  const call = await harness.callTool('hash_text', { text: 'abc', algorithm: 'sha-999' });
  expect(call).toMatchObject({ status: 'failed', result: expect.stringContaining('sha256') });
});

test('Base64 follows RFC 4648, and decodes wrapped, unpadded and binary input', async () => {
  const harness = await createToolHarness();
  expect(await harness.callForText('base64_encode', { text: 'fooba' })).toBe('Zm9vYmE=');
  expect(await harness.callForText('base64_decode', { text: 'Zm9v\r\nYmE' })).toBe('fooba');
  expect(await harness.callForText('base64_decode', { text: '_-8=' })).toBe('Not text. As hex: ffef');
  expect((await harness.callTool('base64_decode', { text: 'not base64!' })).status).toBe('failed');
});

test('UUIDs are distinct and of version 4', async () => {
  const harness = await createToolHarness();
  const ids = (await harness.callForText('generate_uuid', { count: 3 })).split('\n');
  expect(new Set(ids).size).toBe(3);
  for (const id of ids)
    expect(id).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
});

test('a password has every requested character class', async () => {
  const harness = await createToolHarness();
  expect(await harness.callForText('generate_password', { length: 4 })).toMatch(
    /^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*\W).{4}$/,
  );
  expect(await harness.callForText('generate_password', { length: 48, symbols: false })).toMatch(
    /^[a-zA-Z\d]{48}$/,
  );
});
