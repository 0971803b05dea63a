import { existsSync } from 'node:fs';
import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, resolve, sep } from 'node:path';
import { z } from 'zod';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import type { Plugin, PluginLoadError, PluginLoader } from '../../domain/tools/plugin.ts';
import { defineTool } from '../../domain/tools/tool.ts';
import { listSkillFiles } from '../../infrastructure/files/home-files.ts';

const MAX_FILE_BYTES = 256 * 1024;
const MAX_DESCRIPTION_LENGTH = 1024;
const FRONT_MATTER_PATTERN = /^\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)/s;

interface Skill {
  readonly name: string;
  readonly description: string;
  readonly file: string;
}

/**
 * Exposes the home's skills as one plugin. The model receives their descriptions and loads a skill on demand.
 */
export function createSkillPluginSource(homeDirectory: string): PluginLoader {
  return async () => {
    const skills: Skill[] = [];
    const errors: PluginLoadError[] = [];
    for (const file of listSkillFiles(homeDirectory).filter((candidate) => existsSync(candidate))) {
      const name = basename(dirname(file));
      try {
        skills.push({ name, file, description: await parseDescription(await readSkillFile(file)) });
      } catch (error) {
        errors.push({
          plugin: 'skills',
          reason: `skills/${name}/SKILL.md: ${toConductorError(error).message}`,
        });
      }
    }
    return { plugins: skills.length > 0 ? [createSkillsPlugin(skills)] : [], errors };
  };
}

async function readSkillFile(file: string): Promise<string> {
  if ((await stat(file)).size > MAX_FILE_BYTES)
    throw new ConductorError('invalid', 'The file is over the limit of 256 KB.');
  const { legacyHookDecode } = await import('@exodus/bytes/encoding.js');
  return legacyHookDecode(await readFile(file), 'UTF-8').replace(/\r\n?/g, '\n');
}

async function parseDescription(text: string): Promise<string> {
  const { parseDocument } = await import('yaml');
  const frontMatter = FRONT_MATTER_PATTERN.exec(text)?.[1] ?? '';
  const yaml = parseDocument(frontMatter);
  // Fall back to a regex for common invalid YAML such as "description: Use when: ...".
  const description =
    yaml.errors.length > 0 ? /^description:(.*)$/m.exec(frontMatter)?.[1] : yaml.get('description');
  if (typeof description !== 'string' || !description.trim()) {
    throw new ConductorError(
      'invalid',
      'It must begin with a `description:` line between two lines of `---`.',
    );
  }
  return description.replace(/\s+/g, ' ').trim().slice(0, MAX_DESCRIPTION_LENGTH);
}

function createSkillsPlugin(skills: readonly Skill[]): Plugin {
  const skillList = skills.map(({ name, description }) => `- ${name}: ${description}`).join('\n');
  const loadTool = defineTool({
    name: 'skill_load',
    description: `Load the owner's instructions for a task, before doing it. The skills:\n${skillList}`,
    input: z.object({
      name: z.string(),
      file: z.string().optional().describe('A file that the skill refers to'),
    }),
    effect: 'read',
    runsAsLocalActivity: true,
    async run({ name, file }) {
      const skill = skills.find((candidate) => candidate.name === name);
      if (!skill) throw new ConductorError('not-found', `There is no such skill. The skills:\n${skillList}`);
      if (!file || file === 'SKILL.md')
        return (await readSkillFile(skill.file)).replace(FRONT_MATTER_PATTERN, '').trim();
      const skillDirectory = await realpath(dirname(skill.file));
      const path = await realpath(resolve(skillDirectory, file)).catch(() => '');
      if (!path.startsWith(skillDirectory + sep))
        throw new ConductorError('not-found', `The skill ${name} has no such file.`);
      return readSkillFile(path);
    },
  });
  return {
    name: 'skills',
    description: `The owner's instructions for: ${skills.map(({ name }) => name).join(', ')}`,
    hints: ['skill', ...skills.flatMap(({ name, description }) => [name.replaceAll('-', ' '), description])],
    access: 'granted',
    enabledByDefault: true,
    source: 'skills',
    tools: [loadTool],
  };
}
