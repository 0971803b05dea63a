import { readdir, readFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { BUILT_IN_MISSIONS } from '../../domain/missions/mission.ts';

/**
 * Resolves `input` to an objective. `name` or `name: details` selects the saved mission of that name; any
 * other input is itself the objective.
 */
export async function resolveMissionObjective(
  homeDirectory: string,
  input: string,
): Promise<{ readonly objective: string; readonly name?: string }> {
  const [, rawName = '', details] = /^([\p{L}\p{N}_-]+)(?::\s*(.*))?$/su.exec(input.trim()) ?? [];
  const name = rawName.toLowerCase();
  const directory = join(homeDirectory, 'missions');
  const file = (await readdir(directory).catch(() => [])).find(
    (entry) => /\.(md|txt)$/i.test(entry) && parse(entry).name.toLowerCase() === name,
  );
  const savedObjective = file
    ? new TextDecoder().decode(await readFile(join(directory, file))).trim()
    : BUILT_IN_MISSIONS.get(name);
  if (savedObjective === undefined) return { objective: input.trim() };
  return { name, objective: details ? `${savedObjective}\n\nThis time: ${details}` : savedObjective };
}
