import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseHostAndPort, parseWebUrl } from '../../../domain/http/url.ts';

test.each([
  [' example.com/a?b=c ', 'https://example.com/a?b=c'],
  ['example.com:8443', 'https://example.com:8443/'],
  ['HTTP://Example.com', 'http://example.com/'],
  ['<https://example.com/a|label>', 'https://example.com/a'],
])('%s is parsed as %s', (input, href) => {
  expect(parseWebUrl(input).href).toBe(href);
});

test.each(['file:///notes.txt', 'mailto:ann@example.com', 'https://ann:secret@example.com', 'two words'])(
  '%s is rejected',
  (input) => {
    expect(() => parseWebUrl(input)).toThrow(expect.objectContaining({ code: 'invalid' }));
  },
);

test('a host and its port are parsed identically from every notation', async () => {
  await fc.assert(
    fc.property(
      fc.oneof(
        fc.ipV4(),
        fc.ipV6().map((ip) => `[${ip}]`),
      ),
      fc.integer({ min: 1, max: 65_535 }),
      (name, port) => {
        const host = new URL(`http://${name}`).hostname.replace(/[[\]]/g, '');
        expect(parseHostAndPort(name.replace(/[[\]]/g, ''))).toEqual({ host, port: undefined });
        expect(parseHostAndPort(`${name}:${port}`)).toEqual({ host, port });
        expect(parseHostAndPort(`https://${name}:${port}/a:1`)).toEqual({ host, port });
      },
    ),
    { seed: 1 },
  );
});
