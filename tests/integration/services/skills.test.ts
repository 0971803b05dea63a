import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createToolHarness } from '../../support/tool-harness.ts';

async function createSkillsHarness() {
  const harness = await createToolHarness();
  function writeSkillFile(name: string, content: string | Buffer, file = 'SKILL.md') {
    const directory = join(harness.config.homeDirectory, 'skills', name);
    mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, file), content);
    return directory;
  }
  return {
    ...harness,
    writeSkillFile,
    getSkillListing: async () => (await harness.getCatalog()).find('skill_load')?.tool.description,
  };
}

const SKILL = '---\nname: release\ndescription: Cut a release: tag, then café\n---\nTag it.\nSee steps.md.\n';

test.each([
  ['plain', SKILL],
  ['a byte order mark and CRLF', `\ufeff${SKILL.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\ufeff${SKILL}`, 'utf16le')],
  ['a folded description', SKILL.replace('Cut a release: ', '>\n  Cut a release:\n  ')],
])('a skill is listed by its description and loaded on demand: %s', async (_, content) => {
  const harness = await createSkillsHarness();
  expect(await harness.getSkillListing()).toBeUndefined();
  harness.writeSkillFile('release', content);
  expect(await harness.getSkillListing()).toContain('- release: Cut a release: tag, then café');
  expect(await harness.getSkillListing()).not.toContain('Tag it');
  expect(await harness.callForText('skill_load', { name: 'release' })).toBe('Tag it.\nSee steps.md.');
});

test('a skill loads only files in its directory, and an invalid skill is reported', async () => {
  const harness = await createSkillsHarness();
  harness.writeSkillFile('release', SKILL);
  harness.writeSkillFile('bare', 'No front matter');
  const directory = harness.writeSkillFile('release', 'One, two.', 'steps.md');
  symlinkSync(join(directory, '..', 'bare', 'SKILL.md'), join(directory, 'link.md'));
  expect(await harness.callForText('skill_load', { name: 'release', file: 'steps.md' })).toBe('One, two.');
  for (const file of ['../bare/SKILL.md', 'link.md']) {
    expect((await harness.callTool('skill_load', { name: 'release', file })).result).toContain(
      'no such file',
    );
  }
  expect((await harness.getCatalog()).errors).toEqual([
    { plugin: 'skills', reason: expect.stringMatching(/bare\/SKILL.md.*description/) },
  ]);
});
