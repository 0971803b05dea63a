import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const pages = readdirSync('docs', { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => join('docs', name));

const listLinks = (page: string) =>
  [...readFileSync(page, 'utf8').matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    file: path ? join(dirname(page), path) : page,
    anchor,
  }));

const listAnchors = (page: string) =>
  [...readFileSync(page, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link in the docs resolves to an existing file and heading', () => {
  const links = ['README.md', 'SECURITY.md', ...pages].flatMap(listLinks);
  const brokenLinks = links.filter(
    ({ file, anchor }) => !existsSync(file) || (anchor && !listAnchors(file).includes(anchor)),
  );
  expect(brokenLinks).toEqual([]);
});

test('the README links to every page', () => {
  const linkedFiles = listLinks('README.md').map(({ file }) => file);
  expect(pages.filter((page) => !linkedFiles.includes(page))).toEqual([]);
});
