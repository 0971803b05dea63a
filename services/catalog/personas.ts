import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { z } from 'zod';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import { BUILT_IN_PERSONAS, type Persona } from '../../domain/routing/personas.ts';

/** Instructions are sent with messages, so their size adds to the token cost of every request. */
const MAX_FILE_BYTES = 16_000;

export interface LoadedPersonas {
  /** Built-in personas, then the home's. The array identity is stable until a file changes. */
  readonly all: readonly Persona[];
  /** One error message per skipped file. */
  readonly errors: readonly string[];
}

const stringListSchema = z
  .union([z.array(z.coerce.string()), z.string().transform((text) => text.split(','))])
  .transform((list) => list.map((item) => item.trim()).filter(Boolean));

const frontMatterSchema = z.strictObject({
  name: z.string().nullish(),
  role: z.string().nullish(),
  capabilities: stringListSchema.nullish(),
  focus: stringListSchema.nullish(),
});

let cache: { readonly version: string; readonly personas: Promise<LoadedPersonas> } | undefined;

/**
 * Loads `personas/*.md` in `homeDirectory`. A file named after a built-in persona overrides the fields that
 * it sets.
 */
export function loadPersonas(homeDirectory: string): Promise<LoadedPersonas> {
  const directory = join(homeDirectory, 'personas');
  const names = statSync(directory, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(directory) : [];
  const paths = names.filter((name) => /^[^.].*\.md$/i.test(name)).map((name) => join(directory, name));
  const version = paths.map((path) => `${path}:${statSync(path, { throwIfNoEntry: false })?.mtimeMs}`).join();
  if (cache?.version !== version) cache = { version, personas: readPersonaFiles(paths) };
  return cache.personas;
}

async function readPersonaFiles(paths: readonly string[]): Promise<LoadedPersonas> {
  const personasById = new Map(BUILT_IN_PERSONAS.map((persona) => [persona.id, persona]));
  const errors: string[] = [];
  for (const path of paths) {
    const id = basename(path, extname(path)).toLowerCase();
    try {
      personasById.set(id, await readPersona(path, id, personasById.get(id)));
    } catch (error) {
      errors.push(`${path} was set aside: ${toConductorError(error).message}`);
    }
  }
  return { all: [...personasById.values()], errors };
}

async function readPersona(path: string, id: string, base: Persona | undefined): Promise<Persona> {
  if (statSync(path).size > MAX_FILE_BYTES)
    throw new ConductorError('invalid', `It is over ${MAX_FILE_BYTES} bytes.`);
  const text = new TextDecoder().decode(readFileSync(path)).replace(/\r\n?/g, '\n').trim();
  if (/[\0\ufffd]/.test(text)) throw new ConductorError('invalid', 'It is not saved as UTF-8.');
  const [, frontMatter = '', body = text] = /^--- *\n(.*?\n)??--- *(?:\n(.*))?$/s.exec(`${text}\n`) ?? [];
  if (body === text && text.startsWith('---'))
    throw new ConductorError('invalid', 'Its front matter has no closing "---".');

  const { parse } = await import('yaml');
  const { data, error } = frontMatterSchema.safeParse(parse(frontMatter) ?? {});
  if (error) throw new ConductorError('invalid', z.prettifyError(error));
  const instructions = body.trim() || base?.instructions;
  if (!instructions) throw new ConductorError('invalid', 'It has no instructions below its front matter.');
  return {
    id,
    name: data.name ?? base?.name ?? id,
    role: data.role ?? base?.role ?? '',
    capabilities: data.capabilities ?? base?.capabilities ?? [],
    instructions,
    focus: data.focus ?? base?.focus ?? [],
  };
}
